package accesslog

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
)

const (
	keptProblems = 5
	excerptBytes = 120
	// judgedAfter lines, a log is refused as soon as most of it has been unreadable.
	judgedAfter = 1000
)

// ErrUnreadable is wrapped by the error that refuses a log, most of whose lines cannot be read.
var ErrUnreadable = errors.New("the log is mostly unreadable")

// Problem is one unreadable line.
type Problem struct {
	Line    int
	Cause   string
	Excerpt string
}

func (p Problem) String() string { return fmt.Sprintf("line %d: %s: %q", p.Line, p.Cause, p.Excerpt) }

// Stats counts what has been read so far.
type Stats struct {
	Lines       int // blank ones too
	Entries     int
	BadRequests int // sound lines about requests with no valid path, which reach no route
	Unreadable  int
	Problems    []Problem // the first few unreadable lines
}

// Reader reads one log. It is not safe for concurrent use.
type Reader struct {
	lines   *lines
	formats []format
	current int // the format of the last readable line
	fields  fields
	clock   clock
	stats   Stats
	err     error
}

// NewReader reads a log, plain or gzipped. The format is "combined", "common", "json", or an
// Nginx log_format: its string or the whole directive. If it is empty, each line may be in any of
// the first three, or in Apache's vhost_combined.
func NewReader(source io.Reader, format string) (*Reader, error) {
	formats, err := formatsFor(format)
	if err != nil {
		return nil, err
	}
	lines, err := newLines(source)
	if err != nil {
		return nil, err
	}
	return &Reader{lines: lines, formats: formats}, nil
}

// Entries yields the requests in the log's order. The Entry is reused: copy it to keep it.
// Check Err afterwards.
func (r *Reader) Entries() iter.Seq[*Entry] {
	return func(yield func(*Entry) bool) {
		var entry Entry
		for r.next(&entry) {
			if !yield(&entry) {
				return
			}
		}
	}
}

// Err says why reading stopped before the end, or that the log was refused.
func (r *Reader) Err() error { return r.err }

// Stats may be called while reading, to show progress.
func (r *Reader) Stats() Stats {
	stats := r.stats
	stats.Problems = slices.Clone(stats.Problems)
	return stats
}

func (r *Reader) next(entry *Entry) bool {
	for r.err == nil {
		line, err := r.lines.next()
		if err != nil && !errors.Is(err, errTooLong) {
			if errors.Is(err, io.EOF) {
				r.judge(0)
			} else {
				r.err = fmt.Errorf("reading stopped after line %d: %w", r.stats.Lines, err)
			}
			return false
		}
		r.stats.Lines++
		if err == nil {
			if line = strings.TrimSpace(line); line == "" {
				continue
			}
			err = r.parse(line, entry)
		}
		switch {
		case err == nil:
			r.stats.Entries++
			entry.Line = r.stats.Lines
			return true
		case errors.Is(err, errBadRequest):
			r.stats.BadRequests++
		default:
			r.noteUnreadable(line, err)
			r.judge(judgedAfter)
		}
	}
	return false
}

func (r *Reader) parse(line string, entry *Entry) error {
	cause := r.parseAs(r.current, line, entry)
	if cause == nil || errors.Is(cause, errBadRequest) {
		return cause
	}
	for i, format := range r.formats {
		err := r.parseAs(i, line, entry)
		if err == nil || errors.Is(err, errBadRequest) {
			r.current = i
			return err
		}
		if _, isJSON := format.(jsonLines); isJSON && line[0] == '{' {
			cause = err
		}
	}
	return cause
}

func (r *Reader) parseAs(format int, line string, entry *Entry) error {
	r.fields = fields{}
	if err := r.formats[format].split(line, &r.fields); err != nil {
		return err
	}
	return r.fields.build(entry, &r.clock)
}

func (r *Reader) noteUnreadable(line string, cause error) {
	if r.stats.Unreadable++; len(r.stats.Problems) < keptProblems {
		excerpt := strings.Clone(line[:min(len(line), excerptBytes)])
		r.stats.Problems = append(r.stats.Problems, Problem{r.stats.Lines, explain(line, cause).Error(), excerpt})
	}
}

// judge refuses the log if at least enough lines were seen and most were of no use.
func (r *Reader) judge(enough int) {
	s := &r.stats
	switch seen := s.Entries + s.BadRequests + s.Unreadable; {
	case seen >= enough && s.Unreadable*2 > seen:
		r.err = fmt.Errorf("%w (%d of %d lines); %s", ErrUnreadable, s.Unreadable, seen, s.Problems[len(s.Problems)/2])
	case enough == 0 && s.Entries == 0 && s.BadRequests > 0:
		r.err = fmt.Errorf("%w: no line holds a request like \"GET /path HTTP/1.1\"; check the format", ErrUnreadable)
	}
}
