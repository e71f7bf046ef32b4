# shellcheck shell=bash
# runs on: host
# Leaks on every version of CRuby: alone, with jemalloc and in forked workers, beside healthy twins. PROGRAMS lists other
# interpreters to try instead, and SHAPES is a pattern that narrows the shapes.

source "$ROOT/tests/lab/helpers/scripted.sh"

LEAKS+=(
  [rb.strings]='String|Shop::SESSIONS'
  [rb.strings.jemalloc]='String|Shop::SESSIONS'
  [rb.strings.forked]='String|Shop::SESSIONS'
  [rb.large]='String|Shop::SESSIONS'
  [rb.instances]='Shop::Order|Shop::Order.@@all'
  [rb.shared]='String|Shop.@audit.@records'
  [rb.records]='String|Shop.@audit.@records'
  [rb.chain]='String|Shop.@audit.@newest'
  [rb.queue]='String|Shop.@jobs'
  [rb.buffer]='String|Shop::LOG'
  [rb.listeners]="String|\$listeners"
  [rb.closure]='String|FILTER.<closure>.known'
  [rb.local]='String|backlog in sessions.rb'
  [rb.running]='String|@replies of Worker'
  [rb.thread]='String|trail'
  [rb.keyed]='String|Shop::TENANTS[*]'
)

prepare() {
  local version folder
  JEMALLOC=$(compgen -G '/usr/lib/*/libjemalloc.so.2') || skip "it needs Debian's libjemalloc2"
  read -r -a RUBIES <<< "${PROGRAMS:-}"
  ((${#RUBIES[@]} == 0)) || return 0
  [[ -x /usr/bin/ruby ]] || skip "it needs Debian's ruby"
  RUBIES=(/usr/bin/ruby)
  for version in 3.2 3.3 3.4 4.0; do
    folder=$(conda_programs "ruby-$version" "ruby=$version") || skip "it needs micromamba, for Ruby"
    RUBIES+=("$folder/ruby")
  done
}

# serve_ruby PROGRAM rb.SHAPE[.VARIANT] [ENTRIES]: in a cgroup of that name.
serve_ruby() {
  local shape variant settings=()
  IFS=. read -r _ shape variant _ <<< "$2"
  [[ $variant != jemalloc ]] || settings=("LD_PRELOAD=$JEMALLOC")
  [[ $variant != forked ]] || settings=(WORKERS=2)
  [[ $variant != quiet ]] || settings=(GARBAGE_FACTOR=0)
  leak "$2" env "${settings[@]}" "$1" "$ROOT/tests/workloads/sessions.rb" "$shape" "$LEAK_KIB" 3600 "${@:3}"
}

try_ruby() {
  local names name batch twins=(rb.strings.twin rb.strings.jemalloc.twin)
  step "$("$1" --version)"
  LEAKS[rb.set]="String|\$seen$("$1" -e 'print ".@hash" if RUBY_VERSION < "4"')" # Set is written in C from 4.0
  mapfile -t names < <(printf '%s\n' "${!LEAKS[@]}" | grep -E "^rb\.(${SHAPES:-.*})$" | sort)
  # The twins fill first: on a busy machine that takes long enough to be a leak by the sped-up clock.
  for name in "${twins[@]}"; do serve_ruby "$1" "$name" 50000; done
  start_agent --speedup 100 --profiling.census-cpu 0.1
  for ((batch = 0; batch < ${#names[@]}; batch += 3)); do
    for name in "${names[@]:batch:3}"; do serve_ruby "$1" "$name"; done
    for name in "${names[@]:batch:3}"; do
      expect_leak_named "$name"
      remove_cgroups "$name"
    done
  done
  for name in "${twins[@]}"; do
    expect_healthy "$name"
    remove_cgroups "$name"
  done
  stop_agent
  rm -rf "$STATE_DIR"
}

# Its heap is large and nothing hurries the collector, so what it drops waits long for a major collection. Only censuses
# show that to be garbage, and they are not sped up, so it runs alone and more slowly.
try_quiet_twin() {
  local name=rb.instances.quiet.twin
  start_agent --speedup 30 --profiling.census-cpu 0.1
  serve_ruby "$1" "$name" 400000
  sleep 120
  expect_healthy "$name"
  remove_cgroups "$name"
  stop_agent
}

main() {
  local program
  for program in "${RUBIES[@]}"; do try_ruby "$program"; done
  try_quiet_twin "${RUBIES[-1]}"
}
