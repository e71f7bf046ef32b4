# shellcheck shell=bash
# runs on: 5.10
# `doctor` names each way in which a real node can deny BPF to a confined agent.
export GUEST_INIT=$ROOT/tests/lab/machines/systemd-init

# doctor_says TEXT [UNIT_PROPERTY...]: run by systemd with those properties, it fails and says that.
doctor_says() {
  local unit=doctor-$((++RUNS)) properties=("${@:2}")
  systemd-run --quiet --service-type=oneshot --unit="$unit" "${properties[@]/#/--property=}" "$MEMSCOUT" doctor 2> /dev/null || true
  expect_text "$1" "$OUT/$unit.log"
  expect 'x == 1' systemctl show --value --property=ExecMainStatus "$unit"
}

# load_profile NAME RULE: an AppArmor profile that allows all but what RULE denies.
load_profile() {
  apparmor_parser --skip-cache <<< "profile $1 flags=(attach_disconnected) { file, capability, network, signal, ptrace, unix, $2, }"
}

main() {
  RUNS=0
  mount -t securityfs securityfs /sys/kernel/security
  load_profile no-bpf 'deny capability bpf sys_admin'
  load_profile no-perfmon 'deny capability perfmon sys_admin'

  doctor_says 'lacks CAP_PERFMON' CapabilityBoundingSet=CAP_BPF
  doctor_says 'grant CAP_SYS_RESOURCE' 'CapabilityBoundingSet=CAP_BPF CAP_PERFMON' LimitMEMLOCK=64K
  doctor_says 'seccomp profile blocks bpf()' 'SystemCallFilter=~bpf' SystemCallErrorNumber=EPERM
  doctor_says 'AppArmor profile no-bpf' AppArmorProfile=no-bpf
  doctor_says 'AppArmor profile no-perfmon' AppArmorProfile=no-perfmon
  # A profile that is not at fault, as a runtime's default one, must not take the blame.
  load_profile harmless 'deny mount'
  doctor_says 'grant CAP_SYS_RESOURCE' AppArmorProfile=harmless 'CapabilityBoundingSet=CAP_BPF CAP_PERFMON' LimitMEMLOCK=64K
}
