// Who leaks, and who runs out first.
import { board, graph, inClusters, inPods, list, number, onNodes } from './parts.js';

const verdicts = `memscout_verdict_info{${inPods}, state=~"suspect|leaking"}`;
const growthAnHour = `memscout_memory_growth_bytes_per_second{${inPods}} * 3600`;
const inNamespaces = `${inClusters}, namespace=~"$namespace"`;

export const fleet = board('Fleet', [
  number(
    { title: 'Leaking workloads', about: 'Workloads with a replica that leaks any resource.' },
    `sum(max by (cluster, workload) (memscout_leaking{${inPods}}))`,
  ),
  number(
    { title: 'Leaking targets', about: 'Containers and services that leak.' },
    `sum(max by (cluster, instance, target) (memscout_leaking{${inPods}}))`,
  ),
  number(
    { title: 'Suspects', about: 'Targets that grow, without enough evidence to alert.', neutral: true },
    `count(memscout_verdict_info{${inPods}, state="suspect"}) or 0 * count(memscout_target_info{${inPods}})`,
  ),
  number(
    { title: 'Targets watched', about: 'Containers, services and other cgroups.', neutral: true },
    `count(memscout_target_info{${inPods}})`,
  ),
  number(
    { title: 'Agents down', about: 'Nothing on these nodes can raise an alert.' },
    `sum(1 - up{job="memscout", ${onNodes}})`,
  ),
  number(
    { title: 'Agents without BPF', about: 'Their task probe is off. `memscout doctor` says why.' },
    `sum(1 - memscout_probe_up{${onNodes}, probe="tasks"})`,
  ),

  list(
    {
      title: 'Who grows', about: 'Growth of the floor of held memory. Only "leaking" alerts.', unit: 'bytes',
      columns: ['target', 'instance', 'state', 'shape'], valueName: 'an hour', empty: 'Nothing grows',
    },
    `topk(50, ${growthAnHour} * on (cluster, instance, target) group_left (state, shape) memscout_verdict_info{${inPods}, resource="memory"})`,
  ),
  list(
    {
      title: 'Who runs out first', about: 'Time until the peaks meet the nearest bound, suspects included.', unit: 's',
      columns: ['target', 'instance', 'bound'], valueName: 'time left', ascending: true, empty: 'Nothing is running out',
    },
    `bottomk(50, memscout_exhaustion_seconds{${inPods}})`,
  ),

  graph(
    { title: 'Held memory of what leaks', about: 'The ten largest targets that were leaking at the time.', unit: 'bytes' },
    {
      '{{target}} on {{instance}}':
        `topk(10, memscout_memory_held_bytes{${inPods}} and on (cluster, instance, target) memscout_leaking{${inPods}, resource="memory"} == 1)`,
    },
  ),
  list(
    {
      title: 'Every open verdict', about: 'Leaks and suspects of every resource.',
      columns: ['target', 'instance', 'resource', 'state', 'shape'], empty: 'None',
    },
    `topk(200, ${verdicts})`,
  ),

  list(
    {
      title: 'Every open finding', about: 'What is wrong without being a leak. `memscout explain` gives the remedy.',
      columns: ['target', 'instance', 'reason'], empty: 'None',
    },
    `topk(200, memscout_finding_info{${inPods}} or memscout_numa_finding_info{${inPods}})`,
  ),
  graph(
    { title: 'Who waits for memory', about: 'The share of time stalled, of the ten that stall most. Needs cgroup v2.', unit: 'percentunit' },
    { '{{target}} on {{instance}}': `topk(10, rate(memscout_memory_stall_seconds_total{${inPods}}[$__rate_interval]))` },
  ),

  graph(
    {
      title: 'Growth an hour, by revision', unit: 'bytes',
      about: 'The fastest replica of each revision, on any node, for workloads that leaked in the last day. ' +
        'A new revision starts high while it warms up.',
    },
    {
      '{{workload}} {{revision}}':
        `3600 * revision:memscout_memory_growth_bytes_per_second:max{${inNamespaces}} ` +
        `and on (cluster, workload) last_over_time(revision:memscout_leak_bytes_per_second:max{${inNamespaces}}[1d])`,
    },
  ),
  list(
    {
      title: 'Did the new revision fix it?', unit: 'percentunit',
      about: 'Growth of each running revision against the leak of one that ended in the last day, on any node. ' +
        'Near 0% is a fix. Give a revision half an hour after its warm-up.',
      columns: ['workload', 'revision'], valueName: 'of the old leak', empty: 'No leaking revision was replaced',
    },
    `revision:memscout_growth_to_earlier_leak:ratio{${inNamespaces}}`,
  ),

  list(
    {
      title: 'Nodes that leak', about: '1 while the node itself leaks. `memscout explain node` says what grows.',
      columns: ['instance', 'resource'], valueName: 'leaking', empty: 'No node is judged',
    },
    `topk(50, memscout_node_leaking{${onNodes}})`,
  ),
  graph(
    { title: 'Kernel memory of no target', about: 'Unreclaimable slab, per-CPU and vmalloc memory, on the ten nodes with most.', unit: 'bytes' },
    { '{{instance}}': `topk(10, memscout_node_kernel_memory_bytes{${onNodes}})` },
  ),
  graph(
    { title: 'Dying cgroups', about: 'Removed and not yet freed, on the ten nodes with most.' },
    { '{{instance}}': `topk(10, memscout_node_dying_cgroups{${onNodes}})` },
  ),
  graph(
    { title: 'Host mounts', about: 'On the ten nodes with most. They rise and fall with the number of pods.' },
    { '{{instance}}': `topk(10, memscout_node_mounts{${onNodes}})` },
  ),

  list(
    {
      title: 'OOM kills', about: 'The last kill of each target in this time range, also of targets that are gone.',
      unit: 'dateTimeAsIso', columns: ['target', 'instance'], valueName: 'killed at', empty: 'None',
    },
    `topk(50, 1000 * max_over_time(memscout_last_oom_kill_timestamp_seconds{${inPods}}[$__range]))`,
  ),
  graph(
    { title: 'Largest workloads', about: 'Held memory, summed over the replicas on all nodes.', unit: 'bytes' },
    { '{{workload}}': `topk(10, workload:memscout_memory_held_bytes:sum{${inNamespaces}})` },
  ),
]);
