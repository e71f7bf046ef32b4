# shellcheck shell=bash
# runs on: host
# With nobody asking, and every budget at its default, the agent names the line that adds to a Python service's holder,
# and never the busier one whose entries go again. Only the verdict is sped up. PROGRAMS lists other interpreters to try
# instead, and SHAPES other shapes.

source "$ROOT/tests/lab/helpers/scripted.sh"

EASED_BOUNDS=()
SERVICE=$ROOT/tests/workloads/adding_service.py

added_by() { report "$1" 'first(.profile.heaps[]?.holders[].added_by // empty) | map("\(.file):\(.line), in \(.function)")[]'; }

leaking_line() { grep -nE "# leaks:.* $1( |$)" "$SERVICE" | cut -d: -f1; }

# is_named SHAPE: the test fails if any other line is.
is_named() {
  local named wanted
  mapfile -t named < <(added_by "$1")
  ((${#named[@]} > 0)) || return 1
  wanted="adding_service.py:$(leaking_line "$1"), in remember"
  [[ ${named[0]} == "$wanted" && ${named[1]} == *'in serve' ]] || fail "$1: wanted $wanted, but got ${named[*]}"
  expect_no_secret "$1"
  expect_text "are added at $wanted, called from ${named[1]}" "$OUT/$1.shown"
  step "ok: $1 named $wanted after $(report "$1" '.profile.duration_seconds | round') s"
}

watchpoints() { find "/proc/$AGENT_PID/fd" -lname '*perf_event*' 2> /dev/null | wc -l; }

check_shapes() {
  local shapes shape batch
  read -r -a shapes <<< "${SHAPES:-dict list set deque front slow_dict threads extend queue}"
  step "$("$1" --version)"
  for ((batch = 0; batch < ${#shapes[@]}; batch += 2)); do
    start_agent --speedup 20
    for shape in "${shapes[@]:batch:2}"; do leak "$shape" "$1" "$SERVICE" "$shape" 400; done
    for shape in "${shapes[@]:batch:2}"; do await 180 is_named "$shape"; done
    sleep 1
    for _ in {1..20}; do
      holds 'x == 0' watchpoints || fail "it goes on watching after it has its answers"
      sleep 0.05
    done
    for shape in "${shapes[@]:batch:2}"; do remove_cgroups "$shape"; done
    stop_agent
    rm -rf "$STATE_DIR"
  done
}

# expect_no_line NAME: a profile names its holder, and no line.
expect_no_line() {
  profile "$1" 20
  expect_text __main__.texts <(found "$1" '.heaps[0].holders[0].path')
  expect_absent found "$1" '.heaps[].holders[].added_by // empty'
  ! grep -F "$SECRET" "$OUT/$1.json" || fail "$1: a name that was made at run time was shown"
  remove_cgroups "$1"
}

# In these a removed entry can pass for one that stays, so no line is as right as the leaking one.
check_ambiguous() {
  local shape line
  for shape in slow_list slow_set; do
    leak "$shape" "$1" "$SERVICE" "$shape" 90
    profile "$shape" 45
    line=$(found "$shape" '.heaps[0].holders[0].added_by[0].line // empty')
    [[ -z $line || $line == "$(leaking_line "$shape")" ]] || fail "$shape: it named line $line"
    remove_cgroups "$shape"
  done
}

check_refusals() {
  leak made_up "$1" "$SERVICE" made_up 60
  expect_no_line made_up
  leak debugged strace -e trace=none -e signal=none "$1" "$SERVICE" list 60
  expect_no_line debugged
  expect_note debugged 'a debugger is attached'
}

main() {
  local programs version program
  read -r -a programs <<< "${PROGRAMS:-}"
  if ((${#programs[@]} == 0)); then
    for version in 3.11 3.12 3.13 3.14 3.15; do
      programs+=("$(conda_programs "python-$version" "python=$version")/python")
    done
    programs+=(/usr/bin/python3)
  fi
  for program in "${programs[@]}"; do check_shapes "$program"; done
  [[ -z ${SHAPES:-} ]] || return 0
  check_ambiguous "${programs[0]}"
  check_refusals "${programs[0]}"
}
