// Package demo is the site and the LLM that `tideweir up` guards when it is given no upstream.
package demo

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"
)

// Policy guards the demo.
//
//go:embed policy.yaml
var Policy []byte

const page = `<!doctype html><meta charset="utf-8"><title>Tideweir demo</title>
<h1>Tideweir demo site</h1>
<p>This stand-in site is behind Tideweir. Reload <a href="/login">/login</a> a few times to meet a limit.</p>
`

const answer = "This is the Tideweir demo. No model is behind it: the text is fixed, and each word counts as one token."

// Handler serves the demo site and its chat completions.
func Handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, page) })
	mux.HandleFunc("/v1/", http.NotFound)
	mux.HandleFunc("POST /v1/chat/completions", chat)
	return mux
}

type object = map[string]any

func chat(w http.ResponseWriter, r *http.Request) {
	var request struct {
		Model    string
		Messages []struct{ Content any }
		Stream   bool
		Options  struct {
			Usage bool `json:"include_usage"`
		} `json:"stream_options"`
	}
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	input, words := 0, strings.SplitAfter(answer, " ")
	for _, message := range request.Messages {
		input += len(strings.Fields(fmt.Sprint(message.Content)))
	}
	usage := object{"prompt_tokens": input, "completion_tokens": len(words), "total_tokens": input + len(words)}
	document := func(kind string, usage object, choices ...object) []byte {
		encoded, _ := json.Marshal(object{
			"id": "chatcmpl-demo", "object": kind, "created": time.Now().Unix(), "model": request.Model,
			"choices": append([]object{}, choices...), "usage": usage,
		})
		return encoded
	}

	if !request.Stream {
		w.Header().Set("Content-Type", "application/json")
		message := object{"role": "assistant", "content": answer}
		fmt.Fprintf(w, "%s\n", document("chat.completion", usage, object{"index": 0, "message": message, "finish_reason": "stop"}))
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	send := func(usage object, choices ...object) {
		fmt.Fprintf(w, "data: %s\n\n", document("chat.completion.chunk", usage, choices...))
		_ = http.NewResponseController(w).Flush()
	}
	for _, word := range words {
		send(nil, object{"index": 0, "delta": object{"role": "assistant", "content": word}})
	}
	send(nil, object{"index": 0, "delta": object{}, "finish_reason": "stop"})
	if request.Options.Usage {
		send(usage)
	}
	fmt.Fprint(w, "data: [DONE]\n\n")
}
