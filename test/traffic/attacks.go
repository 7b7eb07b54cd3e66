package traffic

// Attack is one way to attack the shop.
type Attack struct {
	// Name is the kind, a slash, and the variant.
	Name    string
	Setting Setting
	style   style
	plan    func(*raid)
}

// Attacks are all the attackers, in order of kind. A variant named tool makes no effort to hide.
var Attacks = []Attack{
	{"flooder/tool", Day, tool, func(r *raid) { r.stream(r.bot(0), r.between(100, 200), r.onePage()) }},
	{"flooder/browser", Day, copied | referer | jitter, func(r *raid) { r.stream(r.bot(0), r.between(50, 100), r.cacheBuster()) }},
	{"flooder/sale", Sale, pool | jitter, func(r *raid) { r.stream(r.bot(0), r.between(40, 80), same(r.shop.salePage)) }},

	{"night/tool", Night, tool, func(r *raid) { r.stream(r.bot(0), r.between(3, 5), r.searches()) }},
	{"night/browser", Night, copied | referer | jitter, func(r *raid) { r.stream(r.bot(0), r.between(3, 5), r.anyItem()) }},
	{"night/api", Night, copied | jitter, func(r *raid) { r.stream(r.bot(0), r.between(5, 8), r.fewStocks()) }},

	{"botnet/tool", Day, tool, func(r *raid) { r.swarm(2000, r.between(4, 6), r.onePage()) }},
	{"botnet/sequence", Day, copied | referer | jitter, func(r *raid) { r.swarm(2000, r.between(4, 7), r.tour()) }},
	{"botnet/sale", Sale, pool | referer | jitter, func(r *raid) { r.swarm(2000, r.between(5, 8), r.anyItem()) }},

	{"pulses/tool", Day, tool, func(r *raid) { r.pulses(1, r.between(60, 120), r.onePage()) }},
	{"pulses/browser", Day, copied | referer | jitter, func(r *raid) { r.pulses(1, r.between(15, 25), r.searches()) }},
	{"pulses/spread", Day, pool | jitter, func(r *raid) { r.pulses(r.count(40, 80), r.between(3, 6), r.searches()) }},

	{"guessing/tool", Day, tool, func(r *raid) { r.stream(r.bot(0), r.between(3, 8), r.guesses(false)) }},
	{"guessing/browser", Day, copied | referer | jitter, func(r *raid) { r.stream(r.bot(0), r.between(1, 2), r.guesses(false)) }},

	{"spread-guessing/tool", Day, tool, func(r *raid) { r.swarm(r.count(300, 500), r.between(15, 30), r.guesses(false)) }},
	{"spread-guessing/pool", Day, pool | referer | jitter, func(r *raid) { r.swarm(r.count(400, 800), r.between(15, 30), r.guesses(true)) }},

	{"random-urls/tool", Day, tool, func(r *raid) { r.stream(r.bot(0), r.between(8, 25), r.missingPages()) }},
	{"random-urls/spread", Day, pool | referer | jitter, func(r *raid) { r.swarm(r.count(20, 40), r.between(0.6, 1.2), r.missingPages()) }},
	{"random-urls/search", Day, copied | referer | jitter, func(r *raid) { r.stream(r.bot(0), r.between(6, 12), r.nonsenseSearches()) }},

	{"ipv6/in-64", Day, tool, func(r *raid) { r.stream(r.rotating(64, 1), r.between(30, 60), r.onePage()) }},
	{"ipv6/in-56", Day, copied | jitter, func(r *raid) { r.stream(r.rotating(56, r.count(5, 20)), r.between(30, 60), r.searches()) }},
	{"ipv6/in-48", Day, pool | referer | jitter, func(r *raid) { r.stream(r.rotating(48, 1), r.between(30, 60), r.anyItem()) }},

	{"office/tool", Day, tool, func(r *raid) { r.stream(r.insider(), r.between(30, 80), r.onePage()) }},
	{"office/browser", Day, rare | referer | jitter, func(r *raid) { r.stream(r.insider(), r.between(20, 50), r.anyItem()) }},
	// In a log, only what it asks for tells this one from its colleagues.
	{"office/colleague", Day, copied | referer | jitter, func(r *raid) { r.stream(r.insider(), r.between(20, 50), r.searches()) }},
}
