package policy

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// Model gives the price of the models that match its name, and what to reserve for them.
type Model struct {
	Name          Glob        `json:"name"`
	Price         *ModelPrice `json:"price,omitzero"`
	DefaultOutput Count       `json:"default_output,omitzero"`
	Media         Media       `json:"media,omitzero"`
}

// ModelPrice is the price of a million tokens. The others default to Input.
type ModelPrice struct {
	Input       *Price `json:"input,omitzero"`
	CachedInput *Price `json:"cached_input,omitzero"`
	CacheWrite  *Price `json:"cache_write,omitzero"`
	Output      *Price `json:"output,omitzero"`
}

// Media says how many input tokens to reserve for what is not text.
type Media struct {
	Image      Count `json:"image,omitzero"`
	ImageLow   Count `json:"image_low,omitzero"`
	AudioPerMB Count `json:"audio_per_mb,omitzero"`
	FilePerMB  Count `json:"file_per_mb,omitzero"`
	// Reference is for input that the edge cannot see, such as a file id or an earlier response.
	Reference Count `json:"reference,omitzero"`
}

// DefaultMedia is what is reserved where the policy is silent.
var DefaultMedia = Media{Image: 1600, ImageLow: 85, AudioPerMB: 2000, FilePerMB: 10_000, Reference: 2000}

// Over returns base with every value that m sets replaced.
func (m Media) Over(base Media) Media {
	return Media{
		cmp.Or(m.Image, base.Image), cmp.Or(m.ImageLow, base.ImageLow), cmp.Or(m.AudioPerMB, base.AudioPerMB),
		cmp.Or(m.FilePerMB, base.FilePerMB), cmp.Or(m.Reference, base.Reference),
	}
}

// CurrencyCode returns the currency of prices, budgets and costs.
func (p *Policy) CurrencyCode() string { return strings.ToUpper(cmp.Or(p.Currency, "USD")) }

// RouteLLM holds the llm guard's settings for one route.
type RouteLLM struct {
	MaxBody         Size        `json:"max_body,omitzero"`
	MaxInputTokens  Count       `json:"max_input_tokens,omitzero"`
	IncludeUsage    *bool       `json:"include_usage,omitzero"`
	ForwardKey      bool        `json:"forward_key,omitzero"`
	UnknownKeysPlan string      `json:"unknown_keys_plan,omitzero"`
	FlatCharges     FlatCharges `json:"flat_charges,omitzero"`
}

// FlatCharges opens the endpoints that spend money without reporting tokens, at a set charge per call.
type FlatCharges struct {
	Assistants *FlatCharge `json:"assistants,omitzero"`
	Audio      *FlatCharge `json:"audio,omitzero"`
	Background *FlatCharge `json:"background,omitzero"`
	Batches    *FlatCharge `json:"batches,omitzero"`
	FineTuning *FlatCharge `json:"fine_tuning,omitzero"`
	Images     *FlatCharge `json:"images,omitzero"`
	Realtime   *FlatCharge `json:"realtime,omitzero"`
	Storage    *FlatCharge `json:"storage,omitzero"`
	Video      *FlatCharge `json:"video,omitzero"`
}

// FlatCharge is what one call counts as. With no Cost, keys under a money budget cannot make it.
type FlatCharge struct {
	Tokens Count  `json:"tokens,omitzero"`
	Cost   *Price `json:"cost,omitzero"`
}

// Size is a number of bytes, written as Nginx does: 512k, 32m.
type Size int64

var sizeText = regexp.MustCompile(`^(\d{1,9}) ?([km]?)(?:i?b)?$`)

func (s *Size) parse(text string) error {
	if parts := sizeText.FindStringSubmatch(strings.ToLower(text)); parts != nil {
		count, _ := strconv.ParseInt(parts[1], 10, 64)
		if *s = Size(count << map[string]int{"k": 10, "m": 20}[parts[2]]); *s > 0 && *s <= 256<<20 {
			return nil
		}
	}
	return fmt.Errorf("%q is not a size up to 256MB, such as 512KB or 32MB", text)
}

// Glob matches model names in any letter case; * stands for any text.
type Glob string

func (g *Glob) parse(text string) error {
	// Two stars keep the edge's backtracking match cheap on any name that a caller sends.
	if text == "" || len(text) > 200 || strings.Count(text, "*") > 2 {
		return fmt.Errorf("%q is not a model name of up to 200 bytes with at most two *", text)
	}
	*g = Glob(LowerASCII(text))
	return nil
}

var luaMagic = regexp.MustCompile(`[$%()+.?[\]^-]`)

// LuaPattern returns the glob as a pattern for string.find on a name in lower case.
func (g Glob) LuaPattern() string {
	return "^" + strings.ReplaceAll(luaMagic.ReplaceAllString(string(g), "%$0"), "*", ".*") + "$"
}

func (r *reader) checkGlob(at string, glob Glob, taken map[Glob]bool) {
	if glob == "" {
		r.fail(at, "is required")
	} else if taken[glob] {
		r.fail(at, "%q is listed twice", glob)
	}
	taken[glob] = true
}

var currencyCode = regexp.MustCompile(`^[A-Z]{3}$`)

func (r *reader) checkModels(p *Policy) {
	if !currencyCode.MatchString(p.CurrencyCode()) {
		r.fail("currency", "%q is not a three-letter code such as USD", p.Currency)
	}
	globs := map[Glob]bool{}
	for i, model := range p.Models {
		at := fmt.Sprintf("models[%d]", i)
		r.checkGlob(at+".name", model.Name, globs)
		if model.Price != nil && model.Price.Input == nil {
			r.fail(at+".price.input", "is required; write 0 if input is free")
		}
	}
}

func (r *reader) checkRouteLLM(at string, p *Policy, route Route) {
	if route.LLM != (RouteLLM{}) && !route.Has(LLMGuard) {
		r.fail(at, "has no effect without guards: [llm]")
	}
	if plan := route.LLM.UnknownKeysPlan; plan != "" {
		r.checkPlanExists(at+".unknown_keys_plan", p, plan)
	}
}
