# shellcheck shell=bash
# runs on: host
# Every shape of leak on every version of CPython. PROGRAMS lists other interpreters to try instead, and SHAPES is a
# pattern that narrows the shapes.

source "$ROOT/tests/lab/helpers/scripted.sh"

main() {
  local programs version program
  read -r -a programs <<< "${PROGRAMS:-}"
  if ((${#programs[@]} == 0)); then
    for version in 3.9 3.10 3.11 3.12 3.13 3.14; do
      programs+=("$(conda_programs "python-$version" "python=$version")/python")
    done
    programs+=(/usr/bin/python3)
  fi
  for program in "${programs[@]}"; do try_build "$program" py; done
}
