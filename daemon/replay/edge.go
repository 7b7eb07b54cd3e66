package replay

import (
	_ "embed"
	"fmt"
	"maps"
	"net/netip"
	"time"

	gopher "github.com/yuin/gopher-lua"

	"github.com/tideweir/tideweir/daemon/event"
	"github.com/tideweir/tideweir/daemon/luavm"
	"github.com/tideweir/tideweir/daemon/rung"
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

	// traits are those of the request that is being decided.
	traits *event.Traits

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
	request := e.state.SetFuncs(e.state.NewTable(), map[string]gopher.LGFunction{"is_page": e.isPage, "device": e.device, "target": e.target})
	if err := e.state.CallByParam(gopher.P{Fn: chunk, NRet: 1, Protect: true}, counters, request); err != nil {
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

func push(state *gopher.LState, values ...gopher.LValue) int {
	for _, value := range values {
		state.Push(value)
	}
	return len(values)
}

func (e *edge) isPage(state *gopher.LState) int {
	return push(state, gopher.LBool(!e.traits.Is(event.Write|event.Asset)))
}

func (e *edge) device(state *gopher.LState) int {
	return push(state, gopher.LNumber(e.traits.Fingerprint), gopher.LNumber(e.traits.Cookie))
}

func (e *edge) target(state *gopher.LState) int {
	t := e.traits
	return push(state, gopher.LNumber(t.Shape), gopher.LNumber(t.Params), gopher.LBool(t.Query != 0), gopher.LBool(t.Is(event.Referred)), gopher.LBool(t.Is(event.Asset)))
}

func (e *edge) call(name string, args ...gopher.LValue) {
	e.state.Push(e.state.GetField(e.module, name))
	e.state.Call(push(e.state, args...), 0)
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

func (e *edge) ban(v verdict.Verdict) {
	e.call("verdict", gopher.LString(v.Subject()), gopher.LString(v.Terms()), seconds(v.Created))
}

func (e *edge) changeRungs(changes []rung.Change, now time.Time) {
	entries := e.state.CreateTable(2*len(changes), 0)
	for _, change := range changes {
		entries.Append(gopher.LString(change.Subject))
		entries.Append(gopher.LString(change.Encode()))
	}
	e.call("rungs", entries, seconds(now))
}

// decide takes the route's index in the policy's AllRoutes.
func (e *edge) decide(route int, address netip.Addr, request *event.Event) event.Outcome {
	e.now, e.traits = request.Time.Sub(e.epoch).Seconds(), &request.Traits
	state := e.state
	state.Push(e.decision)
	state.Call(push(state,
		gopher.LNumber(route+1), gopher.LString(address.Unmap().AsSlice()), gopher.LString(request.Client.Bytes()), seconds(request.Time), gopher.LNumber(e.now),
	), 1)
	outcome := event.Outcome(state.ToInt(-1))
	state.Pop(1)
	return outcome
}
