package doctor

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tideweir/tideweir/daemon/nginxconf"
)

func examineConf(conf *nginxconf.Directive) []Finding {
	http := conf.Find("http")
	if http == nil || !slices.ContainsFunc(http.Block, isOurDict) {
		return []Finding{checkIncludes.found(Fault, "the http block does not include Tideweir").fix(
			"run tideweir bundle --out /etc/nginx/tideweir, and add `include /etc/nginx/tideweir/http.conf;` to the http block")}
	}
	var includes, streams []Finding
	for _, phase := range []string{"init", "init_worker", "log"} {
		if own := handler(http, phase); own == nil || isForeign(own) {
			includes = append(includes, checkIncludes.found(Fault, "the http block has no %s_by_lua handler that calls Tideweir", phase).fix(
				`include http.conf instead of shared.conf, or call require("tideweir").%s() from your own`, phase))
		}
	}
	guarded := false
	for block := range http.Blocks("http", "server", "location") {
		access := inheritedHandler(block, "access")
		guarded = guarded || access != nil && !isForeign(access)
		includes = append(includes, examineHandlers(block)...)
		streams = append(streams, examineStreams(block)...)
	}
	if !guarded {
		includes = append(includes, checkIncludes.found(Fault, "no server or location is guarded").fix("include guard.conf in each server to guard"))
	}
	return slices.Concat(
		[]Finding{checkLua.found(OK, "Nginx has the Lua module")},
		checkIncludes.orElse(includes, "the include files are in their places"),
		checkStreams.orElse(streams, "no LLM location buffers its replies"),
	)
}

func examineHandlers(block *nginxconf.Directive) (found []Finding) {
	access := handler(block, "access")
	if isForeign(access) && isOurs(inheritedHandler(block.Parent, "access")) {
		found = append(found, checkIncludes.found(Warning, "%s has an access handler of its own, which replaces the guard", block).fix(
			`end that handler with require("tideweir").access()`))
	}
	if isOurs(access) && block.Find("return") != nil {
		found = append(found, checkIncludes.found(Warning, "%s answers with `return`, before its guard runs", block).fix(
			"include guard.conf where requests are proxied or served"))
	}
	if block.Name != "http" && isForeign(handler(block, "log")) && hasGuard(block) {
		found = append(found, checkIncludes.found(Fault, "%s has a log handler of its own, so its requests earn no bans and settle no LLM calls", block).fix(
			`call require("tideweir").log() from that handler`))
	}
	if block.Name != "location" && isOurs(handler(block, "body_filter")) {
		found = append(found, checkIncludes.found(Warning, "%s includes llm.conf, so every reply in it goes through the LLM meter", block).fix(
			"include guard.conf there, and llm.conf in the locations that proxy to an LLM"))
	}
	return found
}

func examineStreams(block *nginxconf.Directive) []Finding {
	if block.Find("proxy_pass") == nil || !isOurs(inheritedHandler(block, "body_filter")) {
		return nil
	}
	if buffering := block.Inherited("proxy_buffering"); buffering != nil && strings.EqualFold(buffering.Args[0], "off") {
		return nil
	}
	return []Finding{checkStreams.found(Fault, "%s buffers replies, so a stream can be held back until it ends", block).fix(
		"include llm-proxy.conf beside llm.conf, or set `proxy_buffering off;`")}
}

func hasGuard(block *nginxconf.Directive) bool {
	for inner := range block.Blocks("server", "location") {
		if isOurs(inheritedHandler(inner, "access")) {
			return true
		}
	}
	return false
}

func isOurDict(d *nginxconf.Directive) bool {
	return d.Name == "lua_shared_dict" && d.Args[0] == "tideweir_state"
}

func handlerNames(phase string) []string {
	return []string{phase + "_by_lua_block", phase + "_by_lua", phase + "_by_lua_file"}
}

func handler(block *nginxconf.Directive, phase string) *nginxconf.Directive {
	return block.Find(handlerNames(phase)...)
}

func inheritedHandler(block *nginxconf.Directive, phase string) *nginxconf.Directive {
	return block.Inherited(handlerNames(phase)...)
}

var loadsTideweir = regexp.MustCompile(`loaded\.tideweir\b|["']tideweir\\?["']`)

func isOurs(handler *nginxconf.Directive) bool {
	return handler != nil && !strings.HasSuffix(handler.Name, "_file") && loadsTideweir.MatchString(strings.Join(handler.Args, " "))
}

// isForeign gives a handler in a file the benefit of the doubt.
func isForeign(handler *nginxconf.Directive) bool {
	return handler != nil && !strings.HasSuffix(handler.Name, "_file") && !isOurs(handler)
}
