# shellcheck shell=bash
# runs on: 5.10
# What the agent still does with few privileges, none, a hook missing, or a map that is full.

PATTERN=$WORKLOADS/pattern

with_capabilities() { AGENT_WRAPPER=(setpriv --bounding-set "-all$1"); }

check_no_privileges() {
  with_capabilities ''
  start_agent --speedup 10
  expect_text 'lacks CAP_BPF and CAP_PERFMON' "$OUT/agent.log"
  expect 'x == "heaps profiler"' jq -r '[.probes | to_entries[] | select(.value.up).key] | sort | join(" ")' <(api /api/v1/targets)
  await 60 holds 'x > 15 * 1024 * 1024' metric steady memory_held_bytes
  expect 'x == 1' metric steady threads
  expect_absent metric steady threads_started_total
  new_cgroup killed 16M
  spawn killed sleep infinity
  await 60 holds 'x == 0' metric killed oom_kills_total
  if in_cgroup killed "$PATTERN" hold 64; then fail "the victim lived"; fi 2> /dev/null
  await 60 holds 'x == 1' metric killed oom_kills_total
  stop_agent
  if "${AGENT_WRAPPER[@]}" "$MEMSCOUT" doctor > "$OUT/doctor.txt"; then fail "doctor found no fault"; fi
  expect_text CAP_BPF "$OUT/doctor.txt"
}

check_locked_memory_advice() {
  setpriv --bounding-set -all,+bpf,+perfmon prlimit --memlock=65536 "$MEMSCOUT" doctor > "$OUT/doctor.txt" || true
  expect_text CAP_SYS_RESOURCE "$OUT/doctor.txt"
}

# With the tracepoint renamed in the kernel's BTF, as if it had no such hook.
check_missing_hook_and_full_map() {
  LC_ALL=C sed 's/btf_trace_page_fault_user/btf_trace_page_fault_xxxx/' /sys/kernel/btf/vmlinux > /run/btf
  mount --bind /run/btf /sys/kernel/btf/vmlinux
  with_capabilities ,+bpf,+perfmon,+sys_resource
  start_agent --speedup 10 --probes.duty 1 --probes.max-cgroups 8
  expect 'x == 0' node_metric probe_up probe=faults
  expect 'x == 1' grep -c '^memscout_probe_up.* 0$' <(api /metrics)
  expect_text 'no page_fault_user tracepoint' "$OUT/agent.log"
  expect_absent metric steady user_faults_total
  expect 'x >= 0' metric steady allocated_bytes_total

  # Far more cgroups than entries pass through, a few at a time, and none is dropped.
  local i
  for i in {1..24}; do
    in_cgroup "brief-$i" "$PATTERN" threads 1
    remove_cgroups "brief-$i"
    ((i % 3)) || await_pass
  done
  expect 'x == 0' node_metric dropped_total
  for i in {1..20}; do in_cgroup "lasting-$i" "$PATTERN" threads 1; done
  await 60 holds 'x > 0' node_metric dropped_total probe=threads reason=map_full
  stop_agent
}

main() {
  spawn steady "$PATTERN" hold 16
  check_no_privileges
  check_locked_memory_advice
  check_missing_hook_and_full_map
}
