package instance

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/tideweir/tideweir/daemon/api"
	"github.com/tideweir/tideweir/daemon/control"
	"github.com/tideweir/tideweir/daemon/lead"
	"github.com/tideweir/tideweir/daemon/store"
)

const (
	campaignInterval = 100 * time.Millisecond
	// After Redis has been away, the last leader goes first: it has the journal, and knows the clients.
	headStart = 2 * time.Second
)

// role is what the daemon is doing: leading, with a control; standing by, for a leader; or neither, for some trouble.
type role struct {
	control *control.Control
	leader  *store.Daemon
	trouble error
	handler http.Handler
}

// office moves the daemon between its roles.
type office struct {
	candidate lead.Candidate
	dir       dataDir
	control   control.Options
	api       api.Options
	standby   *standby

	role atomic.Pointer[role]
	// term and stopLeading are set while it leads.
	term        *lead.Term
	stopLeading func()
	stoodBy     bool
	waitUntil   time.Time
}

func (o *office) run(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(campaignInterval):
		}
		restore := o.dir.pendingRestore()
		if restore == "" && ((o.term != nil && !o.term.Over()) || time.Now().Before(o.waitUntil)) {
			continue
		}
		o.resign()
		if err := o.campaign(ctx, lead.Bid{Restore: restore}); err != nil && ctx.Err() == nil {
			o.pause(err)
		}
	}
}

func (o *office) pause(cause error) {
	if before := o.role.Load().trouble; before == nil || errors.Is(before, errChanging) || errors.Is(cause, lead.ErrDataLost) != errors.Is(before, lead.ErrDataLost) {
		o.candidate.Log.Error("pausing; the edges go on with what they have", "cause", cause)
	}
	o.role.Store(&role{trouble: cause})
	if o.waitUntil = time.Now().Add(5 * campaignInterval); o.stoodBy {
		o.waitUntil = time.Now().Add(headStart)
	}
}

var errChanging = errors.New("the leader is changing; try again in a moment")

func (o *office) campaign(ctx context.Context, bid lead.Bid) error {
	known := o.candidate.Installation
	term, leader, err := o.candidate.Campaign(ctx, bid)
	if term != nil {
		err = o.lead(ctx, term)
	}
	if bid.Restore != "" && ctx.Err() == nil && (term != nil || err != nil) {
		err = errors.Join(err, o.dir.endRestore(err))
	}
	switch before := o.role.Load(); {
	case errors.Is(err, lead.ErrDataLost):
		return fmt.Errorf("%w. Start the daemon that led last, or run `tideweir restore FILE`; or delete %s to start again with no keys, bans or policy",
			err, o.dir.path(installationFile))
	case err != nil:
		return err
	case leader != nil && (before.leader == nil || before.leader.Process != leader.Process):
		o.candidate.Log.Info("standing by", "leader", leader.URL, "host", leader.Host)
		o.role.Store(&role{leader: leader, handler: o.standby.forwardTo(leader)})
		o.stoodBy = true
	}
	if known == o.candidate.Installation {
		return nil
	}
	return o.dir.write(installationFile, []byte(o.candidate.Installation+"\n"))
}

func (o *office) lead(ctx context.Context, term *lead.Term) error {
	c, err := control.Open(ctx, term, o.control)
	if err != nil {
		term.End()
		return err
	}
	o.term, o.stopLeading, o.stoodBy = term, runInBackground(c.Run), false
	o.role.Store(&role{control: c, handler: api.New(c, o.api)})
	o.candidate.Log.Info("leading")
	return nil
}

func (o *office) resign() {
	if o.term != nil {
		o.role.Store(&role{trouble: errChanging})
		o.stopLeading()
		o.term.End()
		o.term = nil
	}
}

// ServeHTTP answers as the leader, or as a standby.
func (o *office) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	now := o.role.Load()
	switch meantFor := r.Header.Get(leaderHeader); {
	case meantFor != "" && meantFor != o.candidate.Self.Process:
		unavailable(w, errors.New("the leader's address leads to another daemon; give each its own advertise_url"))
	case now.control != nil:
		now.handler.ServeHTTP(w, r)
	case meantFor != "":
		unavailable(w, errChanging)
	default:
		o.standby.serve(w, r, now)
	}
}
