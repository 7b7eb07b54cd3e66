# shellcheck shell=bash
# Sourced by the scripts: sets $root, and finds or installs the programs that they need.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)

# An ordinary user's PATH on Debian leaves out the folder that holds nginx.
PATH=$PATH:/usr/local/sbin:/usr/sbin:/sbin

say() { printf 'tideweir: %s\n' "$*" >&2; }

die() {
    say "$@"
    exit 1
}

have() { command -v "$1" >/dev/null; }

on_debian() { have apt-get && have dpkg-query; }

dpkg_has() { [[ $(dpkg-query --show --showformat='${db:Status-Status}\n' "$1" 2>/dev/null) == installed* ]]; }

# Whether a Debian package is installed, or its program is there by other means.
present() {
    case $1 in
    chromium | gcc | luajit | npm | redis-server | shellcheck | valgrind) have "$1" ;;
    luajit2) have luajit ;;
    nodejs) have node ;;
    lua-check) have luacheck ;;
    *)
        if on_debian; then
            dpkg_has "$1"
        elif [[ $1 == *nginx* || $1 == lua-cjson ]]; then
            # Modules have no command to look for. Nginx names one that it cannot load.
            have nginx || have openresty
        else
            [[ $1 == lib* ]] || have "$1"
        fi
        ;;
    esac
}

# need_packages NAME... installs the Debian packages that are missing, or says what to install by hand.
need_packages() {
    local package missing=() as_root=()
    for package; do
        present "$package" || missing+=("$package")
    done
    ((${#missing[@]})) || return 0

    on_debian || die "install your system's equivalents of these Debian packages, then try again: ${missing[*]}"
    if ((EUID != 0)); then
        have sudo || die "sudo is not installed. As root, run: $root/scripts/lib/apt-install ${missing[*]}"
        as_root=(sudo)
    fi
    say "installing with ${as_root[*]:+sudo }apt-get: ${missing[*]}"
    "${as_root[@]}" "$root/scripts/lib/apt-install" "${missing[@]}" >&2
}

need_go() {
    have go || die "install Go $(sed -n 's/^go //p' "$root/go.mod") or later, and put it on PATH"
}

need_runtime() {
    need_packages nginx libnginx-mod-http-lua lua-cjson lua-nginx-redis lua-nginx-string redis-server
}

# Call after need_runtime. Debian has two LuaJITs whose libraries conflict: take the one that Nginx is linked to.
need_luajit() {
    if on_debian && dpkg_has libluajit2-5.1-2; then
        need_packages luajit2
    else
        need_packages luajit
    fi
}

# Valkey stays off PATH, because its package has a redis-server too. Without it, its tests skip.
want_valkey() {
    local version=9.1.0
    local folder=${XDG_CACHE_HOME:-$HOME/.cache}/tideweir/valkey-$version
    if [[ -n ${TIDEWEIR_VALKEY-} ]] || have valkey-server; then return; fi
    if [[ ! -x $folder/bin/valkey-server ]] && have micromamba; then
        say "installing Valkey $version into $folder"
        micromamba create -y -q -p "$folder" --override-channels -c conda-forge "valkey-server=$version" >&2 ||
            say "Valkey could not be installed, so its tests will skip"
    fi
    export TIDEWEIR_VALKEY=$folder/bin/valkey-server
}
