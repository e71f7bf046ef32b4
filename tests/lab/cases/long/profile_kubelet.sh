# shellcheck shell=bash
# runs on: 6.12
# Compares our reading of a real kubelet's heap with its own /debug/pprof/heap, while it starts pods.

source "$ROOT/tests/lab/machines/cluster.sh"
source "$ROOT/tests/lab/helpers/profile.sh"
export NODE_MB=1536 LIMIT_S=900

prepare() { kubelet_programs 1.34 > /dev/null; }

own_heap() { curl -fsSk 'https://127.0.0.1:10250/debug/pprof/heap?gc=1' > "$OUT/$1.pprof"; }

main() {
  start_containerd
  # With collections only on request, both readings are of the same two moments. Finer sampling gives more to compare.
  GOGC=off GODEBUG=memprofilerate=16384 start_kubelet 1.34
  cluster_wait 300 kubelet_is_healthy
  own_heap before
  "$MEMSCOUT" explain kubelet.service --agent "$NO_AGENT" --profile 90s --output json | jq .profile > "$OUT/kubelet.json" &
  local profiler=$! pod
  sleep 15
  for pod in 1 2 3; do
    jq -n --arg name "pod-$pod" --arg image "$BUSYBOX_IMAGE" '{apiVersion: "v1", kind: "Pod", metadata: {$name},
      spec: {hostNetwork: true, containers: [{name: "app", $image}]}}' > "$STATIC_PODS/$pod.json"
  done
  sleep 10
  own_heap after
  kill -0 "$profiler" || fail "the guest is too slow: the profile ended before the second collection"
  wait "$profiler"

  # Bytes by the innermost function outside the runtime, which is how pprof shows them.
  go tool pprof -symbolize=none -top -unit=B -nodefraction=0 -base "$OUT/before.pprof" "$OUT/after.pprof" |
    awk '$1 ~ /^[0-9.]+B$/ { print int($1), $6 }' | sort -rn > "$OUT/theirs.txt"
  jq -r '.evidence[] | select(.kind == "go_heap") | .stacks
    | map({held, name: (first(.frames[].function | select(test("^(internal/)?runtime[./]") | not)) // .frames[0].function)})
    | group_by(.name)[] | "\(map(.held) | add) \(.[0].name)"' "$OUT/kubelet.json" | sort -rn > "$OUT/ours.txt"
  step "its own ten largest, and our bytes for each"
  head "$OUT/theirs.txt" | awk 'NR == FNR { ours[$2] = $1; next } { print $1, ours[$2] + 0, $2 }' "$OUT/ours.txt" - |
    tee "$OUT/compared.txt"
  # shellcheck disable=SC2016
  expect 'x >= 4' awk 'NR <= 5 && $2 > 0.7 * $1 && $2 < 1.3 * $1 { ++agreed } END { print agreed + 0 }' "$OUT/compared.txt"
}
