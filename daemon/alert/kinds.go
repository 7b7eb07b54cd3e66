package alert

// Kind describes a kind of alert, for people who choose what a channel gets.
type Kind struct {
	Kind        string `json:"kind"`
	Description string `json:"description"`
	OneOff      bool   `json:"one_off" doc:"A notice: it is not listed, and goes only to the channels that name it"`
}

// Kinds is all that the daemon raises.
var Kinds = []Kind{
	{"defence", "A route is in defence", false},
	{"botnet", "Many clients act as one, and are being held back", false},
	{"realip_missing", "Nginx does not name the clients behind a proxy", false},
	{"key_anomaly", "A key's hourly use has jumped, and waits to be confirmed or cleared", false},
	{"key_spike", "A key or group is under a live limit", false},
	{"near_limit", "A key keeps running near its plan's limits", false},
	{"budget_80", "A key or group has spent 80% of a budget", false},
	{"budget_100", "A key or group has used up a budget", false},
	{"tool_call_loop", "An agent keeps repeating one tool call", false},
	{"data_restored", "Redis had lost data, which has been put back; or an admin has restored a backup", false},
	{"backup_failed", "The last backup failed", false},
	{"scale_out", "A route needs more replicas", true},
	{"scale_in", "A route needs fewer replicas", true},
}
