package main

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tideweir/tideweir/daemon/api"
	"github.com/tideweir/tideweir/daemon/promo"
)

func (s session) describeThresholds(thresholds []api.RouteThreshold) {
	table(s, "ROUTE MODE LIMIT", thresholds, func(t api.RouteThreshold) []any { return []any{t.Name, t.Mode, t.Why} })
}

func thresholdsCommand() *cobra.Command {
	return clientCommand("thresholds [TIME]", "Explain every route's limit, now or at an RFC 3339 time", func(s session, args []string) error {
		return show(s, http.MethodGet, "/thresholds?at="+url.QueryEscape(args[0]), nil, func(t api.Thresholds) { s.describeThresholds(t.Routes) })
	})
}

func promosCommand() *cobra.Command {
	var p promo.Promo
	put := clientCommand("add ID", "Announce a promo, or replace the one with this id", func(s session, args []string) error {
		return show(s, http.MethodPut, "/promos/"+url.PathEscape(args[0]), p, func(effect api.PromoEffect) {
			s.printf("From %s:\n", text(effect.At))
			s.describeThresholds(effect.Limits)
		})
	})
	flags := put.Flags()
	flags.TextVar(&p.Start, "start", p.Start, "RFC 3339 `time`, with an offset")
	flags.TextVar(&p.End, "end", p.End, "RFC 3339 `time`, with an offset")
	flags.Lookup("start").DefValue, flags.Lookup("end").DefValue = "", ""
	flags.Float64Var(&p.Multiplier, "multiplier", 0, "expected total traffic, as a multiple of the usual")
	flags.Float64Var(&p.ClientMultiplier, "client-multiplier", 0, "rise of one client's limit (default: the multiplier, at most 3)")
	flags.StringSliceVar(&p.Routes, "routes", nil, "the routes that it raises (default: all but sensitive ones)")
	flags.StringVar(&p.Cron, "cron", "", `makes it recur, such as "0 20 * * FRI", in the policy's zone; --start and --end then bound it`)
	flags.StringVar(&p.Duration, "duration", "", "of each run of a recurring promo")
	flags.StringVar(&p.LeadIn, "lead-in", "", "time before the start over which limits rise")
	flags.StringVar(&p.CoolDown, "cool-down", "", "time after the end over which limits fall")
	cobra.CheckErr(put.MarkFlagRequired("multiplier"))

	return group("promos",
		lister("List the promos", "/promos", "ID START END CRON MULTIPLIER ROUTES",
			func(p promo.Promo) []any {
				return []any{p.ID, p.Start, p.End, p.Cron, p.Multiplier, strings.Join(p.Routes, ",")}
			}),
		put,
		clientCommand("remove ID", "Cancel a promo", func(s session, args []string) error {
			return s.remove("/promos/"+url.PathEscape(args[0]), "Cancelled.")
		}),
	)
}
