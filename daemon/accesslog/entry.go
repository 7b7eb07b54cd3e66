// Package accesslog reads the access logs of web servers as a stream, in constant memory.
package accesslog

import (
	"errors"
	"math"
	"net/netip"
	"strconv"
	"strings"
	"time"
)

// Entry is one logged request. What the log does not hold is empty. Its strings are cut from a
// 64 kB block of the log, which they keep alive: use strings.Clone on any that are kept for long.
type Entry struct {
	Line         int       // from 1
	Time         time.Time // as logged, in UTC; Nginx logs the end of a request
	WholeSeconds bool      // the log gave no fraction of a second
	Addr         netip.Addr
	Method       string
	Host         string // lower case, with no port
	Path         string // decoded and normalised, as Nginx's $uri is
	Query        string // as sent, with no "?"
	Status       int
	Duration     time.Duration
	HasDuration  bool
	UserAgent    string
	Referer      string
}

// field names a part of a line that an Entry is built from.
type field uint8

const (
	ignored field = iota
	addrField
	timeField
	requestField // method, target and protocol
	methodField
	targetField // path and query, as sent
	pathField   // already decoded
	queryField
	hostField
	statusField
	durationField
	agentField
	refererField
	fieldCount
)

// fields holds a line's parts, with the log's own escapes undone.
type fields [fieldCount]string

var (
	errAddr   = errors.New("the client is not an IP address")
	errTime   = errors.New("the time is missing or in an unknown format")
	errStatus = errors.New("the status is not a number")
	// errBadRequest marks a sound line about a request that was not HTTP or had no valid path.
	errBadRequest = errors.New("bad request")
)

func (f *fields) build(e *Entry, clock *clock) error {
	addr, err := netip.ParseAddr(f[addrField])
	if err != nil {
		return errAddr
	}
	e.Addr = addr.Unmap()
	var ok bool
	if e.Time, e.WholeSeconds, ok = clock.parse(f[timeField]); !ok {
		return errTime
	}
	e.Status = 0
	if text := logged(f[statusField]); text != "" {
		// A log that has been through a data frame has 200.0.
		if e.Status, err = strconv.Atoi(strings.TrimSuffix(text, ".0")); err != nil {
			return errStatus
		}
	}
	e.Duration, e.HasDuration = parseSeconds(logged(f[durationField]))
	e.UserAgent, e.Referer = logged(f[agentField]), logged(f[refererField])
	return f.buildRequest(e)
}

func (f *fields) buildRequest(e *Entry) error {
	method, target, host := logged(f[methodField]), f[targetField], logged(f[hostField])
	if request := f[requestField]; request != "" && target == "" {
		if request[0] == '/' { // Logstash's "request" is the target alone
			target = request
		} else if method, target, _ = strings.Cut(request, " "); !isMethod(method) {
			return errBadRequest
		}
		target = strings.TrimLeft(target, " ")
		if end := strings.IndexByte(target, ' '); end >= 0 {
			target = target[:end]
		}
	}
	if target == "" && f[pathField] != "" {
		e.Path, e.Query = f[pathField], ""
	} else {
		var authority string
		if authority, e.Path, e.Query = splitTarget(target); authority != "" {
			host = authority
		}
	}
	if e.Path == "" || e.Path[0] != '/' {
		return errBadRequest
	}
	if e.Query == "" {
		e.Query = logged(f[queryField])
	}
	e.Method, e.Host = method, hostName(host)
	return nil
}

// logged undoes the dash that stands for an absent value.
func logged(text string) string {
	if text == "-" {
		return ""
	}
	return text
}

func isMethod(text string) bool {
	for i := range len(text) {
		if c := text[i]; (c < 'A' || c > 'Z') && c != '-' && c != '_' {
			return false
		}
	}
	return text != ""
}

func hostName(host string) string {
	if colon := strings.LastIndexByte(host, ':'); colon >= 0 && !strings.HasSuffix(host, "]") {
		host = host[:colon]
	}
	return strings.ToLower(strings.TrimSuffix(host, "."))
}

func parseSeconds(text string) (time.Duration, bool) {
	const longest = 1e9
	if text == "" {
		return 0, false
	}
	seconds, err := strconv.ParseFloat(text, 64)
	if err != nil || !(seconds >= 0 && seconds < longest) {
		return 0, false
	}
	return time.Duration(math.Round(seconds * 1e9)), true
}
