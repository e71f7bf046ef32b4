# shellcheck shell=bash
# runs on: 5.10
# The Debian package under a real systemd, from install to purge, on a kernel that still counts BPF maps as locked memory.
source "$ROOT/tests/lab/helpers/release.sh"
export GUEST_INIT=$ROOT/tests/lab/machines/systemd-init MEMSCOUT_AGENT=http://127.0.0.1:9477

prepare() { build_release; }

agent_status() { echo "/proc/$(systemctl show --value -p MainPID memscout)/status"; }

main() {
  rm -f /usr/sbin/policy-rc.d # it would keep the service from starting
  # A database that knows what is installed, without the file lists that would take most of the time to read.
  export DPKG_ADMINDIR=/run/dpkg
  mkdir -p "$DPKG_ADMINDIR"/{info,updates}
  cp /var/lib/dpkg/status "$DPKG_ADMINDIR"
  echo 1 > "$DPKG_ADMINDIR/info/format"
  cd /
  dpkg --install "$RELEASE"/memscout_*.deb &> "$OUT/dpkg.log"
  await 180 api /readyz
  [[ $(systemctl is-enabled memscout) == enabled ]] || fail "the unit is not enabled"
  expect_text $'CapEff:\t000000c000000000' "$(agent_status)" # BPF and PERFMON
  expect_text $'Seccomp:\t2' "$(agent_status)"
  expect 'x > 0' stat -c %u "$(agent_status)"
  systemd-analyze security --no-pager --threshold=20 memscout | tail -n 1

  await 120 holds 'x >= 1' node_metric threads target=lab.service
  api /metrics | grep '^memscout_probe_up' | tee "$OUT/probes"
  if grep -q ' 0$' "$OUT/probes"; then fail "the unit keeps a probe from loading"; fi
  /usr/bin/memscout explain lab.service

  step "the profiling drop-in"
  install -D -m 644 /usr/share/memscout/profiling.conf /etc/systemd/system/memscout.service.d/profiling.conf
  systemctl daemon-reload
  systemctl restart memscout
  await 180 api /readyz
  expect_text $'CapEff:\t000000c000880004' "$(agent_status)" # and SYS_PTRACE, DAC_READ_SEARCH and SYS_NICE

  step "removing keeps the history, and purging deletes it"
  dpkg --remove memscout &>> "$OUT/dpkg.log"
  if systemctl is-active --quiet memscout; then fail "it still runs"; fi
  [[ $(find /var/lib/memscout/ -type f -size +0) ]] || fail "no history was saved"
  dpkg --purge memscout &>> "$OUT/dpkg.log"
  [[ ! -e /var/lib/private/memscout && ! -e /etc/memscout ]] || fail "the purge left files"
}
