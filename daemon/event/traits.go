package event

import "cmp"

// Traits is what a request looked like. It holds hashes only, since a URL or a cookie may be a secret.
type Traits struct {
	// Fingerprint stands for the User-Agent, the languages and the TLS handshake.
	Fingerprint uint32
	// Cookie is our device cookie or the route's session; 0 when there is none.
	Cookie uint32
	// Query is 0 when there is none.
	Path, Query uint32
	// Shape is the path without the parts that name one thing among many, and Params the query without its values.
	Shape  uint32
	Params uint16
	Marks  Mark
}

// Mark is a set of facts about a request. The bits are those of lua/tideweir/mark.lua.
type Mark uint16

const (
	// Browser says that it is one, and Crawler names its home page.
	Browser Mark = 1 << iota
	Crawler
	// Posing is a Browser that lacks a header which all browsers send.
	Posing
	Page
	Asset
	// Icon is an Asset that a browser fetches whatever the page holds.
	Icon
	Referred
	Write
	// LoggedOut lacks the session that its route names.
	LoggedOut
	WrongAnswer
	// Direct came through no proxy that Nginx knows of; only then is NewConnection ever set.
	Direct
	NewConnection
	// Relayed has a forwarded header that Nginx was not told to trust.
	Relayed
)

// Is reports whether the request has any of some marks.
func (t *Traits) Is(marks Mark) bool { return t.Marks&marks != 0 }

// Device tells apart the users of one address. It is never 0.
func (t *Traits) Device() uint32 { return cmp.Or(t.Cookie, t.Fingerprint, 1) }
