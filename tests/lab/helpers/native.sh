# shellcheck shell=bash
# For the cases that watch the order_service workloads, whose leak and garbage share one heap.

source "$ROOT/tests/lab/helpers/profile.sh"

# build_order_services: the stripped C++ one, and those in Rust and Go.
build_order_services() {
  strip -o "$OUT/stripped" "$WORKLOADS/order_service"
  rustc -O -o "$OUT/in_rust" "$ROOT/tests/workloads/order_service.rs"
  build_go_service "$OUT/in_go"
}

build_go_service() {
  GOCACHE=$CACHE/go-build CGO_ENABLED=0 "${GO:-go}" build -ldflags '-s -w' -o "$1" "$ROOT/tests/workloads/order_service.go"
}

# has_evidence NAME KIND SECONDS: the agent's profile has that kind, over at least that long. It is kept as NAME.json.
has_evidence() {
  report "$1" '.profile // {}' > "$OUT/$1.json"
  holds "x >= $3" found "$1" "[.evidence[]? | select(.kind == \"$2\") | .duration_seconds] | max // 0"
}

# expect_code NAME FUNCTION [SECONDS]
expect_code() {
  await 180 has_evidence "$1" survivors "${3:-10}"
  expect_blame "$1" survivors "$2"
}

# expect_type NAME TYPE [SECONDS]
expect_type() {
  await 180 has_evidence "$1" objects "${3:-10}"
  jq '.evidence |= map(select(.kind == "objects"))' "$OUT/$1.json" > "$OUT/$1-types.json"
  cp "$OUT/$1.truth" "$OUT/$1-types.truth"
  expect_blame "$1-types" objects "$2"
}

expect_no_alarm() {
  expect 'x == 0' metric "$1" leaking
  expect_absent report "$1" '.findings[]?.reason, (.profile.evidence[]? | select(.kind == "survivors") | .stacks[0].blamed)'
}

end_workloads() {
  local name
  for name in "$@"; do remove_cgroups "$name"; done
}
