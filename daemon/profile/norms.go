package profile

import (
	"maps"

	"github.com/tideweir/tideweir/daemon/event"
	"github.com/tideweir/tideweir/daemon/evict"
)

const (
	maxNorms = 20_000
	// So many devices, or samples, say something about a site.
	enough = 5
	// Usual counts are scaled down to this, so that they follow a site that changes.
	memory = 2000
	// A norm that nobody has met for so many milliseconds is dropped.
	normLife = 8 * 24 * 3600 * 1000
)

// usage counts calm devices' requests of one shape.
type usage struct{ requests, browsers, proven, errors float32 }

// Norm is how one shape of request is used.
type Norm struct {
	// The last two minutes are held apart, since an attack in them may not have been noticed yet.
	usual, waiting, latest usage
	people                 uint8
	page                   bool
	seen                   int64
}

// Known reports whether enough browsers have used the shape for its norm to mean something.
func (n *Norm) Known() bool { return n != nil && n.usual.browsers >= 2*enough }

// Peopled reports whether the shape is one that people use, more than programs do.
func (n *Norm) Peopled() bool {
	return n != nil && (n.people >= enough || n.Known()) && n.usual.browsers >= n.usual.requests/2
}

// Page reports whether people use the shape, and see it as a page.
func (n *Norm) Page() bool { return n.Peopled() && n.page }

// HasProof reports whether the browsers that use the shape are seen to fetch assets.
func (n *Norm) HasProof() bool { return n.usual.proven >= n.usual.browsers/4 }

// Fails reports whether a 403 or a 404 is a usual answer.
func (n *Norm) Fails() bool {
	return n != nil && n.usual.requests >= 10*enough && n.usual.errors > n.usual.requests/2 && n.usual.browsers < n.usual.requests/2
}

type sighting struct {
	count uint32
	seen  int64
}

// Norms is what the site's calm clients do. It is learned within minutes, and is not stored.
type Norms struct {
	shapes map[uint32]*Norm
	// people counts, by fingerprint, the devices that were seen to be browsers.
	people map[uint32]sighting
	// jumps counts steps from one route to another, and departures all those from a route.
	jumps      map[[2]uint32]float32
	departures map[uint32]float32
	// proven counts the devices that have shown themselves browsers, and served those that did so by an asset.
	devices, proven, served int
	// browsed counts the requests of browsers that have been here before, and referred those with a referer.
	browsed, referred int
}

// NewNorms returns the norms of a site about which nothing is known.
func NewNorms() *Norms {
	return &Norms{shapes: map[uint32]*Norm{}, people: map[uint32]sighting{}, jumps: map[[2]uint32]float32{}, departures: map[uint32]float32{}}
}

// Informed reports whether there have been others to compare a client with.
func (n *Norms) Informed() bool { return n.devices >= 2*enough || n.HasProof() }

// HasProof reports whether browsers can be told here by what their pages fetch.
func (n *Norms) HasProof() bool { return n.proven >= enough }

// HasAssets reports whether this Nginx serves browsers their assets.
func (n *Norms) HasAssets() bool { return n.served >= max(enough, n.proven/10) }

// HasReferers reports whether the site's pages let browsers say where they came from.
func (n *Norms) HasReferers() bool { return n.referred >= max(4*enough, n.browsed/4) }

// Of returns the norm of a shape, or nil.
func (n *Norms) Of(shape uint32) *Norm { return n.shapes[shape] }

// UsedByPeople reports whether real browsers have a fingerprint.
func (n *Norms) UsedByPeople(fingerprint uint32) bool { return n.people[fingerprint].count > 0 }

// Unusual reports whether hardly anyone steps from one route to another.
func (n *Norms) Unusual(from, to uint32) bool {
	return n.departures[from] >= 200 && n.jumps[[2]uint32{from, to}] < n.departures[from]/100
}

// Add takes in a dynamic request of a calm device, before the device's profile does.
func (n *Norms) Add(r *Request, p *Profile, norm *Norm) {
	if norm == nil {
		evict.MakeRoom(n.shapes, maxNorms, func(norm *Norm) int64 { return norm.seen + int64(norm.usual.requests)*60_000 })
		norm = &Norm{}
		n.shapes[r.Shape] = norm
	}
	norm.seen = r.Millis
	norm.latest.requests++
	if r.Error {
		norm.latest.errors++
	}
	if r.Is(event.Browser) {
		if norm.latest.browsers++; p.Proven {
			norm.prove()
		}
		norm.page = norm.page || r.Is(event.Page)
		if p.Made > 0 {
			if n.browsed++; r.Is(event.Referred) {
				n.referred++
			}
		}
	}
	if p.Made == 0 {
		n.devices++
	} else if from := p.Trail.Route; from != r.Route && len(n.jumps) < maxNorms {
		n.jumps[[2]uint32{from, r.Route}]++
		n.departures[from]++
	}
}

func (n *Norm) prove() {
	n.latest.proven++
	n.people = min(n.people+1, enough)
}

// Prove notes that a device has just shown itself a browser, after a request of a shape.
func (n *Norms) Prove(r *Request, shape uint32) {
	if n.proven++; !r.Call {
		n.served++
	}
	if norm := n.shapes[shape]; norm != nil {
		norm.prove()
	}
	evict.MakeRoom(n.people, maxNorms, func(s sighting) int64 { return s.seen + int64(s.count)*60_000 })
	n.people[r.Fingerprint] = sighting{n.people[r.Fingerprint].count + 1, r.Millis}
}

// Settle makes the minute before last a part of what is usual. A tainted minute drops both.
func (n *Norms) Settle(millis int64, tainted bool) {
	for shape, norm := range n.shapes {
		if u, l := &norm.usual, norm.waiting; !tainted && l.requests > 0 {
			keep := min(memory/(u.requests+l.requests), 1)
			*u = usage{(u.requests + l.requests) * keep, (u.browsers + l.browsers) * keep, (u.proven + l.proven) * keep, (u.errors + l.errors) * keep}
		}
		if norm.waiting, norm.latest = norm.latest, (usage{}); tainted {
			norm.waiting = usage{}
		}
		if idle := millis - norm.seen; idle > normLife || (idle > 3600_000 && norm.usual.requests < enough) {
			delete(n.shapes, shape)
		}
	}
	maps.DeleteFunc(n.people, func(_ uint32, s sighting) bool { return millis-s.seen > normLife })
}
