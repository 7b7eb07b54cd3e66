-- The same rules for globals as `tideweir check --lua` (daemon/luavm/globals.go).
std = "lua51"
max_line_length = 120
codes = true
exclude_files = { "bin", "**/node_modules" }

stds.nginx = {
    read_globals = { ngx = stds.ngx_lua.read_globals.ngx, jit = { other_fields = true } },
}
stds.redis = {
    read_globals = { "redis", "KEYS", "ARGV", "cjson", "cmsgpack" },
}

files["lua/tideweir/init.lua"] = { std = "+nginx" }
files["lua/tideweir/edge"] = { std = "+nginx" }
files["**/redis/**/*.lua"] = { std = "+redis" }

-- Lua under test/ runs inside Nginx too.
files["test"] = { std = "+nginx" }
