# shellcheck shell=bash
# runs on: host
# Suspects with a million mappings: the profiler keeps to its budget, says so, and still names the code that leaks.

source "$ROOT/tests/lab/helpers/confined.sh"

says() { grep -q "$2" <(report "$1" '.profile | .notes[]?, .evidence[]?.stacks[0].blamed'); }

check_one_huge_suspect() {
  spawn node/huge "$program" 24 50000 "$file"
  start_confined_agent --speedup 100
  await 300 says node/huge 'budget of memory'
  await 120 says node/huge keep_pages
  expect 'x <= 128' peak_mib
  expect 'x == 1' log_count 'budget of memory'
  stop_agent
  remove_cgroups node/huge
}

check_eight_suspects_across_a_restart() {
  local each round
  for each in {1..8}; do spawn "node/$each" "$program" 4 30000 "$file"; done
  for round in first second; do
    step "the $round agent"
    start_confined_agent --speedup 100
    for each in {1..8}; do await 300 says "node/$each" keep_pages; done
    expect 'x >= 1' log_count 'budget of memory'
    expect 'x <= 128' peak_mib
    stop_agent
  done
}

main() {
  # The map writes the newline as an escape, which must not cost the program its names.
  local folder=$OUT/$'two\nlines'
  program=$folder/many_mappings
  file=$folder/$(printf 'x%.0s' {1..200})
  mkdir "$folder"
  cp "$WORKLOADS/many_mappings" "$program"
  head -c 4096 /dev/zero > "$file"
  check_one_huge_suspect
  check_eight_suspects_across_a_restart
}
