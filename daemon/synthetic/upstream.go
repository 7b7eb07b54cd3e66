package synthetic

import (
	"encoding/json"
	"fmt"
	"net/http"
	"time"
)

// Upstream serves the shop and its LLM.
func Upstream() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Cache-Control", "private, no-cache")
		fmt.Fprintln(w, `<!doctype html><meta charset="utf-8"><title>Tideweir demo</title><h1>A made-up shop</h1>`)
	})
	mux.HandleFunc("/assets/", func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Cache-Control", "public, max-age=60") })
	mux.HandleFunc("POST /login", func(w http.ResponseWriter, r *http.Request) {
		if r.PostFormValue("password") != shopPassword {
			w.WriteHeader(http.StatusUnauthorized)
		}
	})
	mux.HandleFunc("POST /api/parse", func(w http.ResponseWriter, r *http.Request) {
		sleep(r.Context(), time.Duration(about(600, 0.3))*time.Millisecond)
		fmt.Fprintln(w, `{"parsed": true}`)
	})
	mux.HandleFunc("POST /v1/chat/completions", complete)
	return mux
}

// complete counts a token for each 4.6 bytes, as prose about has, and makes up the size of the answer.
func complete(w http.ResponseWriter, r *http.Request) {
	input := max(float64(r.ContentLength)/4.6, 1)
	sleep(r.Context(), time.Duration(about(900, 0.6))*time.Millisecond)
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(object{
		"id": "chatcmpl-demo", "object": "chat.completion",
		"choices": []object{{"index": 0, "finish_reason": "stop", "message": object{"role": "assistant", "content": "No model is behind this demo."}}},
		"usage":   object{"prompt_tokens": int(about(input, 0.05)), "completion_tokens": int(about(input/4, 0.5))},
	})
}
