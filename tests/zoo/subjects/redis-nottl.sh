# shellcheck shell=bash disable=SC2034
# Redis has no maxmemory, and gets sessions' keys without a TTL.

LIMIT=256M CAUSE='^server$|StringObject|sds|processInlineBuffer' # its keys hang from that variable

install() { from_debian redis-server; }
serve() { exec redis-server --bind 127.0.0.1 --port "$PORT" --save ''; }
set_sessions() {
  local key
  for key in {1..64}; do printf "SET session:$1:$key %0$((400 + RANDOM % 600))d\r\n" "$RANDOM"; done
}
load() { send set_sessions; }
