package policy

type (
	Risk      struct{}
	RouteRisk struct{}
	Device    struct{}
)

func (r *reader) checkRisk(*Policy) {}
