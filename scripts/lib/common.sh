# shellcheck shell=bash
# Shared by the scripts: where things are, and how to install what is missing.

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
BUILD=${BUILD:-$ROOT/build}
# Kernels and test programs are large and the same for every checkout.
CACHE=${MEMSCOUT_CACHE:-${XDG_CACHE_HOME:-${HOME:-/root}/.cache}/memscout}
export ROOT BUILD CACHE PATH=$PATH:/usr/sbin:/sbin

die() {
  echo "${0##*/}: $*" >&2
  exit 1
}

# install_packages GROUP...: the Debian packages listed in scripts/packages/GROUP*.txt.
install_packages() {
  local group listed=()
  for group in "$@"; do mapfile -t -O "${#listed[@]}" listed < "$ROOT/scripts/packages/$group.txt"; done
  install_named_packages "${listed[@]}"
}

install_named_packages() {
  local package missing=()
  command -v dpkg-query > /dev/null || return 0 # elsewhere, CMake names what it lacks
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2> /dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || die "these packages are missing, so run this with sudo: ${missing[*]}"
  echo "Installing ${missing[*]}"
  apt-get -qq update
  without_starting_services apt-get -qq -o DPkg::Lock::Timeout=600 install -y --no-install-recommends "${missing[@]}" > /dev/null
}

# Debian starts a server as it installs it, but the tests only want the programs.
without_starting_services() (
  policy=/usr/sbin/policy-rc.d
  if [[ ! -e $policy ]]; then
    trap 'rm -f "$policy"' EXIT
    printf '#!/bin/sh\nexit 101\n' > "$policy" && chmod +x "$policy"
  fi
  DEBIAN_FRONTEND=noninteractive "$@"
)

# conda_programs NAME SPEC...: installs programs from conda-forge once, and prints the folder that holds them.
conda_programs() (
  prefix=$CACHE/conda/$1
  shift
  is_missing() { [[ $(cat "$prefix/.specs" 2> /dev/null) != "$*" ]]; }
  # Another test may be installing it just now.
  if is_missing "$@" && mkdir -p "$CACHE/conda" && exec 9> "$prefix.lock" && flock 9 && is_missing "$@"; then
    command -v micromamba > /dev/null || return 1
    rm -rf "$prefix"
    micromamba create -q -y -p "$prefix" -c conda-forge "$@" >&2 || return 1
    echo "$*" > "$prefix/.specs"
  fi
  echo "$prefix/bin"
)

# repeat_for_a_second COMMAND...: the run that is under way when the second ends is finished.
repeat_for_a_second() {
  local end=$((${EPOCHREALTIME/[.,]/} + 1000000))
  while ((${EPOCHREALTIME/[.,]/} < end)); do "$@"; done
}
