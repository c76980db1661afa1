# shellcheck shell=bash disable=SC2034
# For the scripts that try an installed sinew. They work in a temporary folder, and name its prefix there.
root=$(dirname "$(dirname "$(realpath "$0")")")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
prefix=installed

sinew() {
    XDG_CACHE_HOME=$work/cache "$prefix/bin/sinew" "$@"
}

quietly() {
    "$@" >"$work/log" 2>&1 || { cat "$work/log" && return 1; }
}

try_plugin() {
    quietly sinew new module Leash
    quietly sinew run Leash.yaml --plugin Leash.c
    quietly sinew run Leash.yaml --plugin Leash.c --native
}
