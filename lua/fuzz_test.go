package lua_test

import (
	"crypto/hmac"
	"crypto/sha1"
	"encoding/hex"
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	glua "github.com/yuin/gopher-lua"

	"github.com/tideweir/tideweir/daemon/luavm"
)

// script returns a Lua function of strings and numbers. Its source gets sign, an HMAC, as its argument.
func script(f *testing.F, source string) func(t *testing.T, args ...any) (string, string) {
	state := luavm.New(os.DirFS("."))
	f.Cleanup(state.Close)
	chunk, err := state.LoadString(source)
	require.NoError(f, err)
	require.NoError(f, state.CallByParam(glua.P{Fn: chunk, NRet: 1, Protect: true}, state.NewFunction(func(l *glua.LState) int {
		mac := hmac.New(sha1.New, []byte(l.CheckString(1)))
		mac.Write([]byte(l.CheckString(2)))
		l.Push(glua.LString(hex.EncodeToString(mac.Sum(nil))))
		return 1
	})))
	function := state.Get(-1)
	return func(t *testing.T, args ...any) (string, string) {
		values := make([]glua.LValue, len(args))
		for i, arg := range args {
			switch arg := arg.(type) {
			case string:
				values[i] = glua.LString(arg)
			case int:
				values[i] = glua.LNumber(arg)
			}
		}
		require.NoError(t, state.CallByParam(glua.P{Fn: function, NRet: 2, Protect: true}, values...))
		defer state.Pop(2)
		return glua.LVAsString(state.Get(-2)), glua.LVAsString(state.Get(-1))
	}
}

func FuzzAnyReplyPassesUnchangedAndIsChargedAlikeHoweverItIsCut(f *testing.F) {
	meter := script(f, `
local endpoints, meters = require("tideweir.llm.endpoints"), require("tideweir.llm.meter")
local replies = require("tideweir.llm.reply")
return function(path, format, text, size)
  local reply, passed = replies.new(endpoints.classify("POST", path, true, {}).api, format, false), {}
  for at = 1, #text, size do
    passed[#passed + 1] = replies.feed(reply, text:sub(at, at + size - 1), false)
  end
  passed[#passed + 1] = replies.feed(reply, "", true)
  local input, reported, estimated = reply.reported.input or 0, meters.output(reply)
  assert(input >= 0 and reported >= 0 and estimated >= 0 and input + reported + estimated < 2 ^ 53, "not a count")
  return table.concat(passed), table.concat({ input, reported, estimated }, " ")
end`)
	kinds := []struct{ path, format, seed string }{
		{"/chat/completions", "events", `data: {"choices":[{"delta":{"content":"a\"\u00e9"}}]}` + "\r\n\r\n" + `data: {"usage":{"prompt_tokens":5,"completion_tokens":3}}` + "\n\ndata: [DONE]\n\n"},
		{"/chat/completions", "json", `{"choices":[{"message":{"content":"\\"}}],"usage":{"prompt_tokens":-5,"completion_tokens":1e400}}`},
		{"/responses", "events", "event: response.completed\n" + `data: {"response":{"usage":{"input_tokens":5,"output_tokens":"3"}}}` + "\n\n"},
		{"/messages", "events", `data: {"message":{"usage":{"input_tokens":5}}}` + "\n\n" + `data: {"delta":{"text":"hi"},"usage":{"output_tokens":3}}`},
		{"/models/m:streamGenerateContent", "array", `[{"candidates":[{"text":"hi"}]},{"usageMetadata":{"promptTokenCount":5,"candidatesTokenCount":3}}]`},
		{"/api/chat", "lines", `{"message":{"content":"hi"},"done":false}` + "\n" + `{"done":true,"prompt_eval_count":5,"eval_count":3}` + "\n"},
	}
	for i, kind := range kinds {
		f.Add(uint8(i), kind.seed, uint8(i))
	}
	f.Fuzz(func(t *testing.T, choice uint8, text string, size uint8) {
		kind := kinds[int(choice)%len(kinds)]
		whole, charge := meter(t, kind.path, kind.format, text, len(text)+1)
		inPieces, chargeInPieces := meter(t, kind.path, kind.format, text, int(size)+1)
		require.Equal(t, text, whole)
		require.Equal(t, text, inPieces)
		require.Equal(t, charge, chargeInPieces)
	})
}

func FuzzAskingForUsageChangesNothingElseInABody(f *testing.F) {
	splice := script(f, `
local include_usage, json = require("tideweir.llm.include_usage"), require("tideweir.llm.json")
return function(body)
  local object = json.decode_request(body)
  if object and next(object) then
    return include_usage(body, object.stream_options ~= nil)
  end
end`)
	var plain []string
	for _, options := range []string{``, `,"stream_options":null`, `,"stream_options":{ }`, `,"stream_options":{"include_usage":false,"a":[{}]}`} {
		plain = append(plain, `{"stream":true,"text":"\"stream_options\":{"`+options+"} ")
		f.Add(plain[len(plain)-1])
	}
	// A name that comes twice would undo the splice, so the decoder must refuse it.
	f.Add(`{"stream_options":{"include_usage":false},"stream_options":{}}`)
	f.Add(`{"stream_options":{"include_usage":false},"stream_\u006fptions":{}}`)
	f.Add(`{"stream_options":{"include_usage":false,"include_\u0075sage":false}}`)
	f.Fuzz(func(t *testing.T, body string) {
		var before, after map[string]any
		head, tail := splice(t, body)
		if json.Unmarshal([]byte(body), &before) != nil || head == "" {
			require.NotContains(t, plain, body)
			return
		}
		require.NoError(t, json.Unmarshal([]byte(head+tail), &after), head+tail)
		options, _ := after["stream_options"].(map[string]any)
		require.Equal(t, true, options["include_usage"], head+tail)
		delete(before, "stream_options")
		delete(after, "stream_options")
		require.Equal(t, before, after)
	})
}

func FuzzOnlyTheCookieThatWasIssuedIsValid(f *testing.F) {
	check := script(f, `
local ticket, hashes, keys = require("tideweir.challenge.ticket"), { sign = ... }, { "new", "old" }
local issued = ticket.issue(hashes, keys, "device", "0123456789abcdef", 2000)
return function(at, dropped, inserted)
  local cookie = issued:sub(1, at) .. inserted .. issued:sub(at + dropped + 1)
  return tostring(cookie == issued), tostring(ticket.valid(hashes, keys, "device", cookie, 1000))
end`)
	f.Add(uint8(0), uint8(0), "")
	f.Add(uint8(0), uint8(8), "0x0007d0")
	f.Add(uint8(63), uint8(1), "\x00")
	f.Add(uint8(64), uint8(0), "; a=b")
	f.Fuzz(func(t *testing.T, at, dropped uint8, inserted string) {
		issued, valid := check(t, int(at), int(dropped), inserted)
		require.Equal(t, issued, valid)
	})
}

func FuzzAnAnswerToAChallengeLeadsToNoOtherSite(f *testing.F) {
	split := script(f, `
local request = require("tideweir.challenge.request")
return function(target)
  local answer, clean = request.answer(target)
  return answer and request.parts(answer).ticket, clean
end`)
	for _, path := range []string{"/a?b=c&", "//other.example?", "/\\other.example?", "/\t/other.example?", "https://other.example?", "?"} {
		f.Add(path + "_tideweir=0123.en")
	}
	asABrowserReads := strings.NewReplacer(`\`, "/", "\t", "", "\r", "", "\n", "")
	f.Fuzz(func(t *testing.T, target string) {
		ticket, clean := split(t, target)
		require.LessOrEqual(t, len(ticket), 64)
		if clean != "" {
			require.Regexp(t, `^/($|[^/])`, asABrowserReads.Replace(clean))
		}
	})
}

func FuzzAnAgentsBodyDeclaresNothingFromInsideAString(f *testing.F) {
	scan := script(f, `
local scan = require("tideweir.agent.scan")
local settings = { batch_modes = { batch = true }, fields = {} }
for name, kind in pairs({ hops = "depth", mode = "mode", call = "tool_call_id", messages = "history", role = "role" }) do
  settings.fields[name] = { [""] = kind }
end
return function(body) return (next(scan(body, settings))), "" end`)
	f.Add(`{"hops":3,"messages":[{"role":"tool","call":"c"}],"mode":"batch"}`)
	f.Add(`\","h\u006fps":9,"a":"\\`)
	f.Fuzz(func(t *testing.T, text string) {
		scan(t, text) // must not raise
		quoted, err := json.Marshal(map[string]string{"text": text})
		require.NoError(t, err)
		declared, _ := scan(t, string(quoted))
		require.Empty(t, declared)
	})
}
