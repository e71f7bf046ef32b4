# shellcheck shell=bash disable=SC2034
# Healthy: memcached fills its 96 MB in about half an hour, and then evicts.

LIMIT=128M

install() { from_debian memcached; }
serve() { exec memcached -u nobody -l 127.0.0.1 -p "$PORT" -m 96; }
set_pages() {
  local key
  for key in {1..44}; do printf "set page:$1:$key 0 0 1000 noreply\r\n%01000d\r\n" "$RANDOM"; done
}
load() { send set_pages; }
