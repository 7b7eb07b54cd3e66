package accesslog

import (
	"errors"
	"net"
	"strings"

	"github.com/tidwall/gjson"
)

var (
	errNotJSON     = errors.New("the line is not a whole JSON object")
	errJSONAddr    = errors.New(`the JSON has no client address, such as "remote_addr"`)
	errJSONRequest = errors.New(`the JSON has no request, such as "request" or "request_uri"`)
)

// jsonField knows the usual names in Nginx, Caddy, Traefik and Logstash logs. Where a line has
// two names for one field, the higher rank wins.
func jsonField(name string) (f field, rank uint8) {
	switch name {
	case "remote_addr", "client_ip", "ClientHost":
		return addrField, 2
	case "remote_ip", "clientip", "ip", "client", "remote_host", "remoteAddr", "remoteIp", "remoteIP", "clientIp", "addr":
		return addrField, 1
	case "msec", "ts", "StartUTC":
		return timeField, 3
	case "time_iso8601", "time_local", "@timestamp":
		return timeField, 2
	case "time", "timestamp", "datetime":
		return timeField, 1
	case "request":
		return requestField, 1
	case "request_method", "method", "verb", "http_method", "RequestMethod", "requestMethod":
		return methodField, 1
	case "request_uri", "RequestPath":
		return targetField, 2
	case "url", "request_url", "requestUrl":
		return targetField, 1
	case "uri", "path", "request_path":
		return pathField, 1
	case "args", "query_string", "query":
		return queryField, 1
	case "http_host", "vhost", "RequestHost":
		return hostField, 3
	case "host":
		return hostField, 2
	case "server_name":
		return hostField, 1
	case "status", "status_code", "response", "response_code", "DownstreamStatus":
		return statusField, 1
	case "request_time":
		return durationField, 2
	case "duration":
		return durationField, 1
	case "http_user_agent", "user_agent", "userAgent", "useragent", "agent", "ua", "User-Agent", "request_User-Agent":
		return agentField, 1
	case "http_referer", "http_referrer", "referer", "referrer", "Referer", "request_Referer":
		return refererField, 1
	}
	return ignored, 0
}

// jsonLines splits lines that each hold one JSON object.
type jsonLines struct{}

func (jsonLines) split(line string, f *fields) error {
	if line = strings.TrimSpace(line); !strings.HasPrefix(line, "{") || !strings.HasSuffix(line, "}") {
		return errNotJSON
	}
	var ranks [fieldCount]uint8
	gather(gjson.Parse(line), f, &ranks, 0)
	switch {
	case ranks[addrField] == 0:
		return errJSONAddr
	case ranks[requestField]+ranks[targetField]+ranks[pathField] == 0:
		return errJSONRequest
	}
	if addr := f[addrField]; strings.Count(addr, ":") == 1 || strings.HasPrefix(addr, "[") {
		f[addrField], _, _ = net.SplitHostPort(addr)
	}
	f[queryField] = strings.TrimPrefix(f[queryField], "?") // Apache's %q
	// "uri" is decoded in one log and as sent in the next. If it reads as a target, it is one.
	if f[targetField] == "" && f[requestField] == "" {
		if _, path, _ := splitTarget(f[pathField]); path != "" {
			f[targetField] = f[pathField]
		}
	}
	return nil
}

func gather(object gjson.Result, f *fields, ranks *[fieldCount]uint8, depth int) {
	object.ForEach(func(key, value gjson.Result) bool {
		if value.Type == gjson.JSON {
			if !value.IsArray() {
				if depth < 2 && (key.Str == "request" || key.Str == "httpRequest" || key.Str == "headers") {
					gather(value, f, ranks, depth+1)
				}
				return true
			}
			value = value.Get("0")
		}
		if name, rank := jsonField(key.Str); rank > ranks[name] {
			ranks[name], f[name] = rank, value.Str
			if value.Type == gjson.Number {
				f[name] = value.Raw
			}
		}
		return true
	})
}
