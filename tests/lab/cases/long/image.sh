# shellcheck shell=bash
# runs on: host
# The Dockerfile builds from a clone, and its image holds the agent that `cmake --install` put there, and no other program.
source "$ROOT/tests/lab/helpers/release.sh"

main() {
  build_release
  local unpacked=$OUT/image layer
  mkdir "$unpacked"
  for layer in $(tar -xOf "$RELEASE/image.tar" manifest.json | jq -r '.[0].Layers[]'); do
    tar -xOf "$RELEASE/image.tar" "$layer" | tar -x -C "$unpacked"
  done

  diff <(cd "$unpacked" && find . -type f -executable ! -name '*.so*') - <<< ./usr/bin/memscout || fail "it holds other programs"
  expect 'x < 36' du_mib "$unpacked" # half of it is libcurl and what that loads
  [[ -s $unpacked/var/lib/dpkg/status.d/libbpf1 && -s $unpacked/usr/share/doc/libbpf1/copyright ]] || fail "libbpf is not on record"

  # Nothing but the image's own files is there to load.
  seq 0 60 14400 | awk 'BEGIN { print "time,bytes" } { print $1 "," 1e8 + $1 * 1e5 }' > "$unpacked/leak.csv"
  chroot "$unpacked" /usr/bin/memscout analyze /leak.csv --output json | jq -e '.series[0].state == "leaking"'
  # libcurl is loaded only for a request. Nothing can listen on port 0.
  chroot "$unpacked" /usr/bin/memscout top --once --agent http://127.0.0.1:0 2> "$OUT/refusal" && fail "an agent answered"
  grep -q 'no agent answers' "$OUT/refusal" || fail "it could not ask: $(< "$OUT/refusal")"
}

du_mib() { du -sm "$1" | cut -f 1; }
