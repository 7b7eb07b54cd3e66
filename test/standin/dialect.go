package standin

import (
	"bytes"
	"encoding/json"
	"net/http"
	"strings"
)

// A dialect is one endpoint's wire format. Replies are written from templates, not structs, so that the order of
// fields and the white space are under control: a gateway that searches the bytes depends on both.
type dialect struct {
	plain  func(*call) string  // nil if the endpoint always streams
	stream func(*call) *stream // nil if it never does
	// failure gets its message as a JSON string.
	failure  func(status int, message string) string
	idHeader string

	streamsByDefault   bool
	takesStreamOptions bool
	embeds             bool
}

type stream struct {
	status      int
	contentType string
	opening     []string
	events      int
	event       func(i int) string
	closing     []string
}

const (
	eventStream = "text/event-stream; charset=utf-8"
	vector      = "[0.25,-0.5,0.75]"
)

var unmetered = &dialect{failure: openAIFailure}

// The first matching suffix wins. Matching on the end of the path also serves Azure and any proxy's prefix.
var endpoints = []struct {
	suffix string
	speaks *dialect
}{
	{"/chat/completions", openAIChat},
	{"/completions", openAICompletions},
	{"/embeddings", openAIEmbeddings},
	{"/responses", openAIResponses},
	{"/v1/messages", anthropicMessages},
	{":generateContent", geminiGenerate},
	{":streamGenerateContent", geminiStreamGenerate},
	{":embedContent", geminiEmbed},
	{":batchEmbedContents", geminiBatchEmbed},
	{"/api/chat", ollamaChat},
	{"/api/generate", ollamaGenerate},
	{"/api/embed", ollamaEmbed},
}

func dialectOf(r *http.Request) *dialect {
	for _, endpoint := range endpoints {
		if r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, endpoint.suffix) {
			return endpoint.speaks
		}
	}
	return unmetered
}

func always(event string) func(int) string {
	return func(int) string { return event }
}

func namedEvent(name, fields string) string {
	return "event: " + name + "\ndata: " + `{"type":"` + name + `"` + fields + "}\n\n"
}

// list joins n items with commas.
func list(n int, item func(i int) string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = item(i)
	}
	return strings.Join(items, ",")
}

// indent lays a document out over several lines, as OpenAI and Google do outside server-sent events.
func indent(document string) string {
	var out bytes.Buffer
	if err := json.Indent(&out, []byte(document), "", "  "); err != nil {
		panic("standin: a template made invalid JSON: " + document)
	}
	return out.String()
}
