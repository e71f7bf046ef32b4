# shellcheck shell=bash
# runs on: host
# Every shape of leak on every version of Node. PROGRAMS lists other builds to try instead, and SHAPES is a pattern
# that narrows the shapes.

source "$ROOT/tests/lab/helpers/scripted.sh"

main() {
  local programs version program
  read -r -a programs <<< "${PROGRAMS:-}"
  if ((${#programs[@]} == 0)); then
    for version in 20 22 24 26; do programs+=("$(conda_programs "node-$version" "nodejs=$version")/node"); done
  fi
  for program in "${programs[@]}"; do try_build "$program" js; done
}
