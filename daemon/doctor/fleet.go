package doctor

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/tideweir/tideweir/daemon/api"
	"github.com/tideweir/tideweir/daemon/control"
	"github.com/tideweir/tideweir/daemon/remote"
)

const (
	fullPercent = 80
	maxSkew     = 2 * time.Second
)

// lossWhenFull names the dicts that cannot make room by dropping idle entries.
var lossWhenFull = map[string]string{
	"tideweir_verdicts": "new bans are not enforced",
	"tideweir_state":    "a new policy is not taken",
	"tideweir_spool":    "LLM calls are charged by estimate",
}

// NoDaemon is the finding for a daemon that could not be asked.
func NoDaemon(err error) []Finding {
	return []Finding{checkDaemon.found(Fault, "nodes, dicts, realip and the clock were not checked: %v", err).fix(
		"see that the daemon and its Redis run; on another machine, set TIDEWEIR_URL, and TIDEWEIR_TOKEN to a read-only token")}
}

// ExamineFleet checks what the daemon knows of the nodes.
func ExamineFleet(ctx context.Context, daemon remote.Daemon) []Finding {
	asked := time.Now()
	overview, err := remote.JSON[struct{ Now time.Time }](ctx, daemon, http.MethodGet, "/overview", nil)
	if err != nil {
		return NoDaemon(err)
	}
	clock := examineClock("the daemon's", overview.Now, asked, time.Now())
	nodes, err := listAll[api.NodeState](ctx, daemon, "/nodes?")
	if err != nil {
		return NoDaemon(err)
	}
	relays, err := listAll[api.AlertState](ctx, daemon, "/alerts?open=true&kind=realip_missing&")
	if err != nil {
		return NoDaemon(err)
	}
	return slices.Concat(
		[]Finding{checkDaemon.found(OK, "the daemon answers at %s", daemon.URL)},
		examineNodes(nodes), examineDicts(nodes), examineRelays(relays), []Finding{clock},
	)
}

func listAll[T any](ctx context.Context, daemon remote.Daemon, query string) (all []T, err error) {
	for {
		page, err := remote.JSON[api.List[T]](ctx, daemon, http.MethodGet, fmt.Sprint(query, "limit=1000&offset=", len(all)), nil)
		if all = append(all, page.Items...); err != nil || len(page.Items) == 0 || len(all) >= page.Total {
			return all, err
		}
	}
}

func nameOf(node api.NodeState) string { return fmt.Sprintf("node %s on %s", node.ID, node.Host) }

func examineNodes(nodes []api.NodeState) []Finding {
	if len(nodes) == 0 {
		return []Finding{checkNodes.found(Fault, "no Nginx has reported in the last day").fix(
			"fetch the bundle, include it and reload Nginx; if you have, its error log says what it lacks or why it cannot reach Redis")}
	}
	var found []Finding
	for _, node := range nodes {
		name := nameOf(node)
		switch node.Health {
		case control.Silent:
			found = append(found, checkNodes.found(Fault, "%s has been silent for %s", name, time.Duration(node.Silence)*time.Second).fix(
				"see that its Nginx runs and reaches Redis; if it is out of service, run tideweir nodes forget %s", node.ID))
			continue
		case control.Behind:
			found = append(found, checkNodes.found(Fault, "%s has failed for %d s to take the latest policy or bans", name, node.Lag).fix(
				"its error log says why"))
		case control.Off:
			found = append(found, checkNodes.found(Warning, "%s is switched off, and neither limits nor bans", name).fix(
				"remove the file `off` from its bundle's folder"))
		}
		if node.Outdated {
			found = append(found, checkNodes.found(Fault, "%s has a bundle of version %s, which is not the daemon's", name, node.Version).fix(
				"run tideweir bundle there again, and reload Nginx"))
		}
		if node.LastError != "" {
			found = append(found, checkNodes.found(Warning, "%s has had errors in the past hour, the last being: %s", name, node.LastError).fix(
				"its error log has them all"))
		}
	}
	return checkNodes.orElse(found, fmt.Sprintf("%d reporting, all up to date", len(nodes)))
}

func examineDicts(nodes []api.NodeState) []Finding {
	reporting := slices.DeleteFunc(slices.Clone(nodes), func(node api.NodeState) bool { return node.Health == control.Silent })
	if len(reporting) == 0 {
		return []Finding{checkDicts.found(Skipped, "no node is reporting")}
	}
	var found []Finding
	for _, node := range reporting {
		for _, dict := range node.Dicts {
			percent := 100 * dict.Used / max(dict.Capacity, 1)
			if percent < fullPercent {
				continue
			}
			level, loss := Warning, "its idlest entries are dropped early"
			if grave, ok := lossWhenFull[dict.Name]; ok {
				level, loss = Fault, grave
			}
			found = append(found, checkDicts.found(level, "%s of %s is %d%% full; once it is full, %s", dict.Name, nameOf(node), percent, loss).fix(
				"set `lua_shared_dict %s %dm;` or more in its sizes.conf, and reload Nginx", dict.Name, max(2*dict.Capacity>>20, 1)))
		}
	}
	return checkDicts.orElse(found, fmt.Sprintf("every shared dict is under %d%% full", fullPercent))
}

func examineRelays(relays []api.AlertState) []Finding {
	var found []Finding
	for _, relay := range relays {
		found = append(found, checkRealIP.found(Fault, "%s is a proxy, but Nginx does not name the clients behind it", relay.Subject).fix(
			"add `set_real_ip_from %s; real_ip_header X-Forwarded-For;` to Nginx, and list it under proxies in the policy", relay.Subject))
	}
	return checkRealIP.orElse(found, "no proxy has hidden its clients in the last 10 minutes")
}

// examineClock judges a time that was read between two moments here, so that a slow answer is not taken for skew.
func examineClock(whose string, theirs, asked, answered time.Time) Finding {
	skew, direction := theirs.Sub(answered), "ahead of"
	if theirs.Before(asked) {
		skew, direction = asked.Sub(theirs), "behind"
	}
	if skew <= maxSkew {
		return checkClock.found(OK, "%s clock is within %s of this machine's", whose, maxSkew)
	}
	return checkClock.found(Warning, "%s clock is %s %s this machine's", whose, skew.Round(time.Second), direction).fix(
		"run NTP on both (timedatectl set-ntp true); periods, promos, bans and quotas follow the daemon's clock")
}
