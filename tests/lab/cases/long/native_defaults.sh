# shellcheck shell=bash
# runs on: host
# How long it takes to name the code in the native and Go rows of docs/accuracy.md, with every budget at its default.
# Only the verdict is sped up. Each leak has an agent of its own, and the time runs from the start of its profile.

source "$ROOT/tests/lab/helpers/native.sh"

PATIENCE=580 # the workloads end after ten minutes
declare -A FUNCTIONS AGENTS

prepare() {
  local programs
  programs=$(conda_programs go-1.26 go-nocgo=1.26) || skip "it needs micromamba, for a recent Go"
  build_order_services
  GO=$programs/go build_go_service "$OUT/in_new_go"
}

# watch NAME FUNCTION COMMAND...
watch() {
  new_cgroup "$1/app"
  spawn agents "$MEMSCOUT" run --web.listen-address 127.0.0.1:0 --cgroup.subtree "$SUBTREE/$1" \
    --speedup 20 --state.dir "$OUT/$1.state" &> "$OUT/$1.log"
  spawn "$1/app" "${@:3}" > "$OUT/$1.truth"
  await 60 grep -q url= "$OUT/$1.log"
  FUNCTIONS[$1]=$2 AGENTS[$1]=$(grep -om 1 'http://[0-9.:]*' "$OUT/$1.log")
}

# is_named NAME: the test fails if any other function is.
is_named() {
  local named seconds
  # shellcheck disable=SC2016 # it is jq's
  read -r seconds named < <(MEMSCOUT_AGENT=${AGENTS[$1]} report "$1/app" '.profile | values | .duration_seconds as $taken
    | .evidence[] | select(.kind == "survivors" and (.doubt | not)) | "\($taken | round) \(.stacks[0].blamed)"') || return 1
  [[ $named == "${FUNCTIONS[$1]}" ]] || fail "$1: it named $named"
  step "ok: $1 named $named after $seconds s"
  remove_cgroups "$1/app"
}

all_are_named() {
  local name
  for name in "${!FUNCTIONS[@]}"; do
    if is_named "$name"; then unset "FUNCTIONS[$name]"; fi
  done
  sleep 10
  ((${#FUNCTIONS[@]} == 0))
}

main() {
  local service=$WORKLOADS/order_service name
  for name in objects twins strings mapped threads batches; do watch "$name" shop::remember_order "$service" "$name" 300; done
  watch sometimes shop::check_order "$service" sometimes 300
  watch rust order_service::Shop::remember_order "$OUT/in_rust" leaks 300
  for name in objects twins small; do watch "go_$name" 'main.(*shop).rememberOrder' "$OUT/in_new_go" "$name" 300; done
  await "$PATIENCE" all_are_named
}
