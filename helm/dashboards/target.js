// One container or service. A host service has the same name on every node, so each legend says which.
import { board, byteRate, choice, graph, inPods, onNodes, timeline } from './parts.js';

const it = `${onNodes}, target="$target"`;
const held = `memscout_memory_held_bytes{${it}}`;
const limit = `memscout_memory_limit_bytes{${it}}`;
const growth = `memscout_memory_growth_bytes_per_second{${it}}`;

/** @param {string} counter */
const rate = (counter) => `rate(memscout_${counter}{${it}}[$__rate_interval])`;

/** @type {[string, string][]} */
const states = [['learning', 'blue'], ['stable', 'green'], ['suspect', 'orange'], ['leaking', 'red']];
const stateIndex = states.map(([state], index) => `${index} * memscout_verdict_info{${it}, state="${state}"}`).join(' or ');

export const target = board('Target', [
  timeline(
    { title: 'Verdict', about: 'Only "leaking" alerts.' },
    { '{{resource}} on {{instance}}': `max by (cluster, instance, resource) (${stateIndex})` },
    states,
  ).height(6),
  timeline(
    { title: 'Shape', about: 'Why memory had that verdict.' },
    { '{{shape}} on {{instance}}': `0 * group by (cluster, instance, shape) (memscout_verdict_info{${it}, resource="memory"})` },
    [[' ', 'purple']],
  ).height(6),

  graph(
    { title: 'Held memory, cache and limit', about: 'Held is what reclaim cannot drop. Cache never makes a leak.', unit: 'bytes' },
    {
      'held on {{instance}}': held,
      'cache on {{instance}}': `memscout_memory_bytes{${it}, type="cache"}`,
      'limit on {{instance}}': limit,
    },
  ).overrideByQuery('C', [
    { id: 'color', value: { mode: 'fixed', fixedColor: 'red' } },
    { id: 'custom.lineStyle', value: { fill: 'dash', dash: [10, 10] } },
  ]),
  graph(
    { title: 'Held memory by type', about: 'Heaps are anon; tmpfs and memfd are shmem.', unit: 'bytes' },
    { '{{type}} on {{instance}}': `memscout_memory_bytes{${it}, type!="cache"}`, 'huge pages on {{instance}}': `memscout_hugetlb_bytes{${it}}` },
  ),

  graph(
    { title: 'Forecast: time left', about: 'Until the peaks meet the nearest bound. Empty while nothing grows.', unit: 's' },
    { '{{bound}} on {{instance}}': `memscout_exhaustion_seconds{${it}}` },
  ),
  graph(
    { title: 'Forecast: growth an hour', about: 'Of the floor of held memory. Empty while nothing grows.', unit: 'bytes' },
    { '{{instance}}': `3600 * ${growth}` },
  ),

  graph(
    {
      title: 'Share of each limit in use', unit: 'percentunit', span: 24,
      about: 'Held memory; and a runtime heap, huge pages, descriptors, mappings and mounts while they are suspect or leaking.',
    },
    {
      '{{resource}} on {{instance}}':
        `memscout_resource_used{${it}} / memscout_resource_limit{${it}} or label_replace(${held} / ${limit}, "resource", "memory", "", "")`,
    },
  ),

  timeline(
    { title: 'Findings', about: 'What is wrong without being a leak. `memscout explain` gives the remedy.' },
    {
      '{{reason}} on {{instance}}':
        `group by (cluster, instance, reason) (memscout_finding_info{${it}} or memscout_numa_finding_info{${it}}) or on (cluster, instance) ` +
        `0 * group by (cluster, instance, reason) (label_replace(memscout_target_info{${it}}, "reason", "none", "", ""))`,
    },
    [[' ', 'green'], ['raised', 'orange']],
  ),
  graph(
    { title: 'Waiting for memory', about: 'The share of time that it stalls. Needs cgroup v2.', unit: 'percentunit' },
    { '{{instance}}': rate('memory_stall_seconds_total') },
  ),

  graph(
    {
      title: 'Cost of faults and threads', unit: 'percentunit',
      about: 'Relative to its own CPU time, while it has such a finding. For a pool, it is the wait for a CPU.',
    },
    { '{{reason}} on {{instance}}': `memscout_finding_cost_ratio{${it}}` },
  ),
  graph(
    { title: 'Time in reclaim and compaction', about: 'By cause, over all its threads. Empty while that is next to none.', unit: 'percentunit' },
    { '{{cause}} on {{instance}}': rate('reclaim_seconds_total') },
  ),

  graph(
    { title: 'Page allocations', about: 'By whether the page came from the NUMA node that asked. Churn is no leak.', unit: byteRate },
    { '{{locality}} on {{instance}}': rate('allocated_bytes_total') },
  ),
  graph(
    { title: 'Page faults a second', about: 'Minor and major are the kernel\'s counts; user mode is traced.' },
    { '{{type}} on {{instance}}': rate('page_faults_total'), 'user mode on {{instance}}': rate('user_faults_total') },
  ),

  graph(
    { title: 'Threads', about: 'Idle threads have not run for minutes.' },
    { 'live on {{instance}}': `memscout_threads{${it}}`, 'idle on {{instance}}': `memscout_threads_idle{${it}}` },
  ),
  graph(
    { title: 'Threads started and ended a second', about: 'A lasting gap between the two is a thread leak.' },
    { 'started on {{instance}}': rate('threads_started_total'), 'ended on {{instance}}': rate('threads_exited_total') },
  ),

  graph(
    { title: 'OOM kills and other deaths', about: 'A running count of kills, and 1 for 5 minutes after a leak ended it in another way.' },
    {
      'OOM kills on {{instance}}': `memscout_oom_kills_total{${it}}`,
      'died of a leak on {{instance}}': `time() - memscout_last_leak_death_timestamp_seconds{${it}} < bool 300`,
    },
  ),
  graph(
    { title: 'Memory by NUMA node', about: 'Page cache on another node is normal.', unit: 'bytes' },
    { '{{type}}, NUMA node {{numa_node}} on {{instance}}': `memscout_numa_memory_bytes{${it}}` },
  ),
], [choice('target', inPods)]);
