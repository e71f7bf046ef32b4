# shellcheck shell=bash
# runs on: host
# Ruby and .NET leak, and their heaps cannot be read. The agent says so, blames nothing, and gives their own next step.

source "$ROOT/tests/lab/helpers/profile.sh"
source "$ROOT/tests/lab/helpers/verdicts.sh"

prepare() {
  RUBY=$(conda_programs ruby ruby)/ruby || skip "it needs micromamba, for Ruby"
  DOTNET_ROOT=$(conda_programs dotnet dotnet-sdk=8)/../lib/dotnet || skip "it needs micromamba, for .NET"
  export DOTNET_ROOT DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1 DOTNET_EnableDiagnostics=0
  # The compiler is called by itself, since a project would ask a registry for packages.
  local references=("$DOTNET_ROOT"/packs/Microsoft.NETCore.App.Ref/*/ref/*/*.dll)
  "$DOTNET_ROOT/dotnet" "$DOTNET_ROOT"/sdk/*/Roslyn/bincore/csc.dll -nologo "${references[@]/#/-r:}" \
    -out:"$OUT/Sessions.dll" "$ROOT/tests/workloads/Sessions.cs"
  jq -n '{runtimeOptions: {framework: {name: "Microsoft.NETCore.App", version: "8.0.0"}}}' > "$OUT/Sessions.runtimeconfig.json"
}

# expect_unseen NAME RUNTIME NEXT_STEP
expect_unseen() {
  await_verdict "$1" memory leaking
  await 60 holds 'x >= 10' report "$1" '.profile.duration_seconds // 0'
  report "$1" '.explanation[]' | tee "$OUT/$1.txt"
  expect_text "runs $2, whose heap is not read" "$OUT/$1.txt"
  expect_text "$3" "$OUT/$1.txt"
  expect_absent report "$1" '.profile.evidence[] | select(.doubt == null).stacks[0].blamed'
}

main() {
  start_agent --speedup 100
  leak ruby "$RUBY" "$ROOT/tests/workloads/sessions.rb"
  leak dotnet "$DOTNET_ROOT/dotnet" "$OUT/Sessions.dll"
  expect_unseen ruby Ruby ObjectSpace.dump_all
  expect_unseen dotnet .NET dotnet-gcdump
  stop_agent
}
