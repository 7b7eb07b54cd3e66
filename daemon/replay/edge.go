package replay

import (
	_ "embed"
	"fmt"
	"maps"
	"net/netip"
	"time"

	gopher "github.com/yuin/gopher-lua"

	"github.com/tideweir/tideweir/daemon/client"
	"github.com/tideweir/tideweir/daemon/event"
	"github.com/tideweir/tideweir/daemon/luavm"
	"github.com/tideweir/tideweir/daemon/snapshot"
	"github.com/tideweir/tideweir/daemon/verdict"
	"github.com/tideweir/tideweir/lua"
)

//go:embed edge.lua
var edgeSource string

// edge runs the Lua that Nginx runs. That Lua is built in, so an error in it is a bug, and panics.
type edge struct {
	state    *gopher.LState
	module   gopher.LValue
	decision gopher.LValue
	revision string

	// counters stands for the shared dict; its times count from epoch.
	counters  map[string]*counter
	sweepSize int
	epoch     time.Time
	now       float64
}

type counter struct{ value, expires float64 }

func newEdge(epoch time.Time) (*edge, error) {
	e := &edge{state: luavm.New(lua.Modules), counters: map[string]*counter{}, epoch: epoch}
	chunk, err := e.state.LoadString(edgeSource)
	if err != nil {
		return nil, err
	}
	counters := e.state.SetFuncs(e.state.NewTable(), map[string]gopher.LGFunction{"incr": e.incr, "expire": e.expire})
	if err := e.state.CallByParam(gopher.P{Fn: chunk, NRet: 1, Protect: true}, counters); err != nil {
		return nil, err
	}
	e.module = e.state.Get(-1)
	e.decision = e.state.GetField(e.module, "decide")
	return e, nil
}

func (e *edge) live(key string) *counter {
	if c := e.counters[key]; c != nil && c.expires > e.now {
		return c
	}
	return nil
}

func (e *edge) incr(state *gopher.LState) int {
	key := state.CheckString(2)
	c := e.live(key)
	if c == nil {
		if state.GetTop() < 5 {
			return 0
		}
		if len(e.counters) >= e.sweepSize {
			maps.DeleteFunc(e.counters, func(_ string, c *counter) bool { return c.expires <= e.now })
			e.sweepSize = 2*len(e.counters) + 10_000
		}
		c = &counter{float64(state.CheckNumber(4)), e.now + float64(state.CheckNumber(5))}
		e.counters[key] = c
	}
	c.value += float64(state.CheckNumber(3))
	state.Push(gopher.LNumber(c.value))
	return 1
}

func (e *edge) expire(state *gopher.LState) int {
	if c := e.live(state.CheckString(2)); c != nil {
		c.expires = e.now + float64(state.CheckNumber(3))
	}
	return 0
}

func (e *edge) call(name string, args ...gopher.LValue) {
	e.state.Push(e.state.GetField(e.module, name))
	for _, arg := range args {
		e.state.Push(arg)
	}
	e.state.Call(len(args), 0)
}

func seconds(at time.Time) gopher.LNumber { return gopher.LNumber(float64(at.UnixMicro()) / 1e6) }

func (e *edge) load(s snapshot.Snapshot) {
	if s.Revision == e.revision {
		return
	}
	e.revision = s.Revision
	e.call("load", gopher.LString(s.Revision), e.state.NewFunction(func(state *gopher.LState) int {
		part, err := luavm.FromJSON(state, s.Parts[state.CheckString(1)])
		if err != nil {
			panic(fmt.Errorf("reading the snapshot: %w", err))
		}
		state.Push(part)
		return 1
	}))
}

func (e *edge) ban(target netip.Prefix, v verdict.Verdict) {
	e.call("verdict", gopher.LString(verdict.Subject(v.Kind, target)), gopher.LString(v.Terms()), seconds(v.Created))
}

// decide takes the route's index in the policy's AllRoutes.
func (e *edge) decide(route int, r Request, id client.ID, at time.Time) event.Outcome {
	e.now = at.Sub(e.epoch).Seconds()
	state := e.state
	state.Push(e.decision)
	state.Push(gopher.LNumber(route + 1))
	state.Push(gopher.LString(r.Address.Unmap().AsSlice()))
	state.Push(gopher.LString(id.Bytes()))
	state.Push(seconds(at))
	state.Push(gopher.LNumber(e.now))
	state.Push(gopher.LString(r.Method))
	state.Push(gopher.LString(r.Path))
	state.Call(7, 1)
	outcome := event.Outcome(state.ToInt(-1))
	state.Pop(1)
	return outcome
}
