# shellcheck shell=bash
# runs on: host
# Every shape of leak on every version of CPython. PROGRAMS lists other interpreters to try instead, and SHAPES is a
# pattern that narrows the shapes.

source "$ROOT/tests/lab/helpers/scripted.sh"

# with_jemalloc PROGRAM: prints a command that runs it with all of its objects in Debian's jemalloc.
with_jemalloc() {
  printf '#!/bin/sh\nLD_PRELOAD=libjemalloc.so.2 PYTHONMALLOC=malloc exec "%s" "$@"\n' "$1" > "$OUT/python-jemalloc"
  chmod +x "$OUT/python-jemalloc"
  [[ -z $("$OUT/python-jemalloc" -c '' 2>&1) ]] || fail "it needs libjemalloc2"
  echo "$OUT/python-jemalloc"
}

main() {
  local programs version program
  read -r -a programs <<< "${PROGRAMS:-}"
  if ((${#programs[@]} == 0)); then
    for version in 3.9 3.10 3.11 3.12 3.13 3.14 3.15; do
      programs+=("$(conda_programs "python-$version" "python=$version")/python")
    done
    programs+=(/usr/bin/python3)
  fi
  for program in "${programs[@]}"; do try_build "$program" py; done
  if [[ -z ${PROGRAMS:-} ]]; then SHAPES='strings|attribute' try_build "$(with_jemalloc "${programs[-2]}")" py; fi
}
