package usage

import (
	"time"

	"github.com/tideweir/tideweir/daemon/money"
)

// Call is the settlement of one LLM call.
type Call struct {
	ID                string       `json:"id"`
	Time              time.Time    `json:"time"`
	Key               string       `json:"key"`
	Route             string       `json:"route"`
	Model             string       `json:"model"`
	Status            int          `json:"status" doc:"0 when the call's lease ran out before it was settled"`
	RequestID         string       `json:"request_id,omitempty" doc:"The provider's own id of the call"`
	InputEstimate     int64        `json:"input_estimate" doc:"The input tokens that were reserved"`
	InputTokens       int64        `json:"input_tokens"`
	CachedInputTokens int64        `json:"cached_input_tokens"`
	OutputTokens      int64        `json:"output_tokens"`
	Estimated         bool         `json:"estimated" doc:"Some of the tokens were not reported by the provider"`
	Cost              money.Amount `json:"cost"`
	Currency          string       `json:"currency"`
	// TextEstimate is the estimate before correction. It is 0 unless the input was all text and the
	// provider counted it, which is when a correction can be learned.
	TextEstimate int64 `json:"-"`
}

// BudgetNotice says that a day's or month's budget has reached 80% or 100%.
type BudgetNotice struct {
	// Owner is a key's id, or "group:" and a group's name.
	Owner   string
	Model   string
	Period  string
	Percent int
	Spent   money.Amount
	Limit   money.Amount
	Ends    time.Time
}

// Standing is how much of one window is used now, reservations included. A limit of zero is no limit.
type Standing struct {
	Owner        string       `json:"owner"`
	Model        string       `json:"model,omitempty"`
	Window       string       `json:"window"`
	Requests     int64        `json:"requests"`
	RequestLimit int64        `json:"request_limit"`
	Tokens       int64        `json:"tokens" doc:"With output weighted"`
	TokenLimit   int64        `json:"token_limit"`
	Spent        money.Amount `json:"spent"`
	Budget       money.Amount `json:"budget"`
}
