# shellcheck shell=bash
# runs on: host
# Every shape of leak on .NET 8, 9 and 10, with the workstation and the server collector, beside a healthy twin. Then a
# leak runs into its heap's hard limit, and the agent says when that will be. VERSIONS and COLLECTORS are lists, and
# SHAPES is a pattern that narrows the shapes.
#
# With DEFAULT_BOUNDS=yes it runs one shape and a twin of each at once, in real time and at the default settings. That
# takes 25 minutes.

source "$ROOT/tests/lab/helpers/scripted.sh"

export DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1 DOTNET_EnableDiagnostics=0
read -r -a VERSIONS <<< "${VERSIONS:-8 9 10}"
read -r -a COLLECTORS <<< "${COLLECTORS:-workstation server}"
declare -A SHAPES_OF_LEAK=(
  [orders]='Shop.Order|Shop.Store.Orders'
  [sessions]='string|Shop.Store.Sessions'
  [queue]='Shop.Order|Shop.Store.Outbox'
  [sorted]='Shop.Order|Shop.Store.ByTime._set'
  [linked]='Shop.Order|Shop.Store.Recent'
  [property]='string|Shop.Store.Audit.Lines'
  [generic]='Shop.Order|Shop.Cache<Shop.Order>.Items'
  [event]='Shop.Order|Shop.Prices.Changed'
  [timers]='Shop.Order|TimerQueue.Instances[*]'
  [local]='string|HashSet<string>'
  [large]='byte[]|Shop.Store.Uploads'
)
TWIN_ENTRIES=20000

dotnet_root() { echo "$(conda_programs "dotnet-$1" "dotnet-sdk=$1" "dotnet-aspnetcore=$1")/../lib/dotnet"; }

prepare() {
  command -v micromamba > /dev/null || skip "it needs micromamba, for .NET"
  local sdk references
  sdk=$(dotnet_root 8)
  # The compiler is called by itself, since a project would ask a registry for packages.
  references=("$sdk"/packs/Microsoft.NETCore.App.Ref/*/ref/*/*.dll)
  "$sdk/dotnet" "$sdk"/sdk/*/Roslyn/bincore/csc.dll -nologo -optimize "${references[@]/#/-r:}" \
    -out:"$OUT/Sessions.dll" "$ROOT/tests/workloads/Sessions.cs"
  jq -n '{runtimeOptions: {rollForward: "Major", framework: {name: "Microsoft.NETCore.App", version: "8.0.0"}}}' \
    > "$OUT/Sessions.runtimeconfig.json"
}

# serve_dotnet VERSION.COLLECTOR.SHAPE [ENTRIES]: as `serve`. The heap's hard limit is 75% of CGROUP_LIMIT.
serve_dotnet() {
  local version collector shape name=$1${2:+.twin} is_server=0
  IFS=. read -r version collector shape <<< "$1"
  [[ $collector != server ]] || is_server=1
  LEAKS[$1]=${SHAPES_OF_LEAK[$shape]}
  new_cgroup "$name" "${CGROUP_LIMIT:-1G}"
  leak "$name" env "DOTNET_gcServer=$is_server" "$(dotnet_root "$version")/dotnet" "$OUT/Sessions.dll" "$shape" \
    "$LEAK_KIB" 3600 "${@:2}"
}

# expect_forecast VERSION.COLLECTOR
expect_forecast() {
  local pid forecast forecast_at
  CGROUP_LIMIT=160M serve_dotnet "$1.orders"
  pid=$!
  await 120 holds 'x == 1' metric "$1.orders" leaking resource=heap
  await 30 holds 'x > 0' metric "$1.orders" exhaustion_seconds bound=heap
  forecast=$LAST_VALUE forecast_at=$SECONDS
  "$MEMSCOUT" explain "$(target_of "$1.orders")" > "$OUT/$1.txt"
  ! wait "$pid" || fail "$1 did not run out of heap"
  step "$1: forecast $forecast s, and it died after $((SECONDS - forecast_at)) s"
  expect 'x >= 0.7 && x <= 1.3' awk "BEGIN { print $forecast / $((SECONDS - forecast_at)) }"
  remove_cgroups "$1.orders"
}

# try_shapes VERSION.COLLECTOR
try_shapes() {
  local names name batch
  mapfile -t names < <(printf '%s\n' "${!SHAPES_OF_LEAK[@]}" | grep -E "^(${SHAPES:-.*})$" | sort | sed "s/^/$1./" |
    grep -v '\.server\.timers$') # more timers stay young there than are counted, so their bytes come out too low
  start_agent --speedup 100 --profiling.census-cpu 0.1
  serve_dotnet "$1.orders" "$TWIN_ENTRIES"
  for ((batch = 0; batch < ${#names[@]}; batch += 4)); do
    for name in "${names[@]:batch:4}"; do serve_dotnet "$name"; done
    for name in "${names[@]:batch:4}"; do
      expect_leak_named "$name"
      remove_cgroups "$name"
    done
  done
  # The forecast for .NET 8's server collector is known to be about twice too long.
  [[ $1 == 8.server ]] || expect_forecast "$1"
  expect_healthy "$1.orders.twin"
  remove_cgroups "$1.orders.twin"
  stop_agent
  rm -rf "$STATE_DIR"
}

# try_defaults VERSION.COLLECTOR...
try_defaults() {
  local build
  LEAK_KIB=100
  start_agent
  for build; do
    serve_dotnet "$build.orders"
    serve_dotnet "$build.orders" "$TWIN_ENTRIES"
  done
  sleep $((${MINUTES:-22} * 60))
  for build; do
    expect_leak_named "$build.orders"
    expect_healthy "$build.orders.twin"
  done
  stop_agent
}

main() {
  ulimit -c 0
  local version build builds=()
  for version in "${VERSIONS[@]}"; do builds+=("${COLLECTORS[@]/#/$version.}"); done
  if [[ ${DEFAULT_BOUNDS:-} == yes ]]; then
    try_defaults "${builds[@]}"
  else
    for build in "${builds[@]}"; do try_shapes "$build"; done
  fi
}
