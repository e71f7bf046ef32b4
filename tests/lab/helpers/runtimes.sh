# shellcheck shell=bash
# Other container runtimes for a guest, and what the agent calls their containers.

source "$ROOT/tests/lab/machines/cluster.sh"

# debian_programs PACKAGE: unpacks it once, so that nothing is installed or started, and prints folders for PATH.
debian_programs() (
  folder=$CACHE/debian/$1
  if [[ ! -e $folder/unpacked ]]; then
    mkdir -p "$folder" && cd "$folder" || exit
    apt-get -qq -o APT::Sandbox::User=root download "$1" >&2 && dpkg-deb --extract ./*.deb . && rm ./*.deb || exit
    touch unpacked
  fi
  echo "$folder/usr/bin:$folder/usr/sbin"
)

# has_target LABEL=VALUE...
has_target() { holds 'x == 1' node_metric target_info "$@"; }

await_target() {
  await 180 has_target "$@"
  step "ok: there is a target with $*"
}

# A shell command that keeps another 512 KiB a few times a second, until it is killed.
# shellcheck disable=SC2016,SC2034 # the cases read it, and a container's shell expands it
LEAKING_SHELL='part=$(printf %524288s); while :; do eval "kept$((count += 1))=\$part"; sleep 0.2; done'
