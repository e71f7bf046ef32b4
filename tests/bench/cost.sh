# shellcheck shell=bash
# The agent's CPU, memory and series beside cAdvisor's, with 250 cgroups. They run at once in one guest, each scraped
# every 15 s, and a second agent is the control.

source "$ROOT/tests/bench/figures.sh"
export LIMIT_S=1800 TCG_THREADS=multi # on one thread, each CPU's clock would count the other's turns
CADVISOR=$CACHE/cadvisor/usr/bin/cadvisor
MINUTES=5

prepare() {
  [[ ! -x $CADVISOR ]] || return 0
  mkdir -p "$CACHE/cadvisor"
  (cd "$CACHE/cadvisor" && "$ROOT/tests/lab/machines/debian-11" apt-get -qq download cadvisor && dpkg-deb --extract ./*.deb .)
}

fetch() { busybox wget -q -Y off -O "$OUT/$1.txt" "$2/metrics"; }
bpf_ms() { fdinfo_values "$1" run_time_ns | awk '{ sum += $1 } END { print sum / 1e6 }'; }
cgroup_cpu_ms() { awk '$1 == "usage_usec" { print $2 / 1000 }' "$(cgroup_folder "$1")/cpu.stat"; }
readings() { echo "$(cgroup_cpu_ms agent) $(cgroup_cpu_ms control) $(cgroup_cpu_ms cadvisor) $(bpf_ms "$agent")"; }
memory_ratio() { awk "BEGIN { printf \"%.3f\", ($(status_kib "$agent" "$1") + $(bpf_kib "$agent")) / $(status_kib "$cadvisor" "$1") }"; }

start_measured_agent() {
  spawn "$1" "$MEMSCOUT" run --web.listen-address "127.0.0.1:$2" --state.dir "/run/$1" --path.logs /run/log "${@:3}" 2> "$OUT/$1.log"
}

main() {
  local agent cadvisor minute quarter start
  echo 1 > /proc/sys/kernel/bpf_stats_enabled
  OUT=/run populate 250 2
  start_measured_agent agent 9477
  agent=$!
  start_measured_agent control 9478
  spawn cadvisor "$CADVISOR" -listen_ip 127.0.0.1 -port 8080 -housekeeping_interval 10s &> "$OUT/cadvisor.log"
  cadvisor=$!
  await 300 fetch cadvisor http://127.0.0.1:8080 2> /dev/null

  start=$SECONDS
  for ((minute = 0; minute <= MINUTES; minute++)); do # the first one warms up
    for quarter in 1 2 3 4; do
      fetch agent http://127.0.0.1:9477
      fetch control http://127.0.0.1:9478
      fetch cadvisor http://127.0.0.1:8080
      while ((SECONDS < start + 60 * minute + 15 * quarter)); do sleep 1; done
    done
    readings >> "$OUT/totals"
  done
  differences < "$OUT/totals" > "$OUT/minutes"

  # shellcheck disable=SC2016 # they are awk's
  {
    figure 'CPU ms a minute, agent' "$(spread "$OUT/minutes" '$1')"
    figure 'CPU ms a minute, cAdvisor' "$(spread "$OUT/minutes" '$3')"
    figure 'agent / cAdvisor' "$(spread "$OUT/minutes" '$1 / $3')"
    figure 'agent / agent' "$(spread "$OUT/minutes" '$1 / $2')"
    figure 'ms a minute in BPF programs' "$(spread "$OUT/minutes" '$4')"
  }
  figure 'KiB resident, agent' "$(status_kib "$agent" VmRSS) (peak $(status_kib "$agent" VmHWM), private $(status_kib "$agent" RssAnon))"
  figure 'KiB in BPF maps and programs' "$(bpf_kib "$agent")"
  figure 'KiB resident, cAdvisor' "$(status_kib "$cadvisor" VmRSS) (peak $(status_kib "$cadvisor" VmHWM), private $(status_kib "$cadvisor" RssAnon))"
  figure 'resident and BPF, agent / cAdvisor' "$(memory_ratio VmRSS)"
  figure 'private and BPF, agent / cAdvisor' "$(memory_ratio RssAnon)"

  start_measured_agent lean 9479 --metrics.level lean
  await 120 fetch lean http://127.0.0.1:9479 2> /dev/null
  figure 'series of a busy container, agent' "$(grep -c 'container="c0"' "$OUT/agent.txt")"
  figure 'series of a busy container, lean' "$(grep -c 'container="c0"' "$OUT/lean.txt")"
  figure 'series of a busy container, cAdvisor' "$(grep -c "/$(printf %064x 0)\"" "$OUT/cadvisor.txt")"
}
