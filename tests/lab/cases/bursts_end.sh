# shellcheck shell=bash
# runs on: host 5.10 6.1 6.12
# On each kernel, a burst of breakpoint hits ends: with its hits, or at its deadline. tests/tools/bursts.cpp counts them.

main() {
  [[ $(uname -m) == x86_64 ]] || skip "breakpoints are used only on x86-64"
  in_cgroup bursts "$BUILD/tests/bursts"
}
