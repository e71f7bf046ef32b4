# shellcheck shell=bash
# runs on: host
# What watching a healthy JVM's heap adds to the agent's cost. Three agents run at once: one over native programs with
# as many threads, one over the JVMs as root, and one over them with the chart's capabilities, which reads them by BPF.

source "$ROOT/tests/bench/figures.sh"
source "$ROOT/tests/lab/helpers/jvm.sh"
JVMS=8 THREADS=16 MINUTES=${MINUTES:-4}
declare -A agents urls

prepare() { compile_shop 17; }

# start_watching NAME CGROUP [WRAPPER...]
start_watching() {
  # shellcheck disable=SC2034 # start_agent reads it
  AGENT_WRAPPER=(enter_and_run "agents/$1" "${@:3}")
  WATCH=$SUBTREE/$2 STATE_DIR=$OUT/state-$1 start_agent
  agents[$1]=$AGENT_PID urls[$1]=$MEMSCOUT_AGENT
}

scrape_for_a_minute() {
  local _ url
  for _ in 1 2 3 4; do
    for url in "${urls[@]}"; do MEMSCOUT_AGENT=$url api /metrics > /dev/null; done
    sleep 15
  done
}

watched_heaps() { MEMSCOUT_AGENT=${urls[$1]} api /api/v1/targets | jq '[.targets[] | select(.verdicts.heap)] | length'; }

# shellcheck disable=SC2016 # they are awk's
main() {
  local i name
  for ((i = 0; i < JVMS; i++)); do
    mkdir -p "$OUT/java"
    shop_as_stranger "java/$i" 17 '-Xmx128m' none 10 1e6
    spawn "native/$i" "$WORKLOADS/pattern" tenant $THREADS 1
  done
  start_watching native native
  start_watching root java
  start_watching confined java setpriv --bounding-set -all,+bpf,+perfmon
  for name in root confined; do await 180 holds "x == $JVMS" watched_heaps $name; done

  scrape_for_a_minute
  for ((i = 0; i <= MINUTES; i++)); do
    ((i == 0)) || scrape_for_a_minute
    echo "$(cpu_ms "${agents[native]}") $(cpu_ms "${agents[root]}") $(cpu_ms "${agents[confined]}")"
  done | differences > "$OUT/minutes"
  figure 'CPU ms a minute, over native programs' "$(spread "$OUT/minutes" '$1')"
  figure 'more for each JVM, as root' "$(spread "$OUT/minutes" "(\$2 - \$1) / $JVMS")"
  figure 'more for each JVM, confined' "$(spread "$OUT/minutes" "(\$3 - \$1) / $JVMS")"
  for name in root confined; do
    figure "more private KiB for each JVM, $name" \
      $((($(status_kib "${agents[$name]}" RssAnon) - $(status_kib "${agents[native]}" RssAnon)) / JVMS))
  done
}
