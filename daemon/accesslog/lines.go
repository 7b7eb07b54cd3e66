package accesslog

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxLineLength is the limit on a line, in bytes with its ending. Longer lines are unreadable.
const MaxLineLength = 64 << 10

var errTooLong = fmt.Errorf("the line is longer than %d bytes", MaxLineLength)

// lines cuts a stream into lines. It makes one string of each block it reads and hands out
// pieces of that, so lines cost no allocation and yet stay valid.
type lines struct {
	source io.Reader
	buffer []byte
	rest   string
	err    error
}

func newLines(source io.Reader) (*lines, error) {
	buffered := bufio.NewReaderSize(source, MaxLineLength)
	source = buffered
	magic, err := buffered.Peek(2)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if bytes.Equal(magic, []byte{0x1f, 0x8b}) {
		if source, err = gzip.NewReader(buffered); err != nil {
			return nil, fmt.Errorf("damaged gzip: %w", err)
		}
	}
	return &lines{source: transform.NewReader(source, unicode.BOMOverride(transform.Nop)), buffer: make([]byte, MaxLineLength)}, nil
}

// next returns a line without its ending, the start of one with errTooLong, or the source's error.
func (l *lines) next() (string, error) {
	var overlong string
	for {
		end := strings.IndexByte(l.rest, '\n')
		switch {
		case end >= 0:
		case len(l.rest) == MaxLineLength:
			overlong, l.rest = cmp.Or(overlong, l.rest), ""
			continue
		case l.err == nil:
			l.fill()
			continue
		case l.rest == "" && overlong == "" || !errors.Is(l.err, io.EOF):
			return "", l.err
		default:
			end = len(l.rest)
		}
		line := l.rest[:end]
		l.rest = l.rest[min(end+1, len(l.rest)):]
		if overlong != "" {
			return overlong, errTooLong
		}
		return strings.TrimSuffix(line, "\r"), nil
	}
}

func (l *lines) fill() {
	size := copy(l.buffer, l.rest)
	// Unlike io.ReadFull, this keeps a cut gzip's ErrUnexpectedEOF apart from a plain end.
	for size < len(l.buffer) && l.err == nil {
		var n int
		n, l.err = l.source.Read(l.buffer[size:])
		size += n
	}
	l.rest = string(l.buffer[:size])
	// Servers escape a carriage return inside a line, so in a block with no line feed it is the line end.
	if !strings.Contains(l.rest, "\n") {
		l.rest = strings.ReplaceAll(l.rest, "\r", "\n")
	}
}
