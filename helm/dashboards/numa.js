// Where memory is, against where it is used and where it was promised.
import { board, byteRate, graph, inPods, list, onNodes, timeline } from './parts.js';

export const numa = board('NUMA', [
  list(
    {
      title: 'Findings', about: 'Each has an alert, but remote memory only where it is pinned.',
      columns: ['target', 'instance', 'reason', 'pinned'], empty: 'None',
    },
    `topk(200, memscout_numa_finding_info{${inPods}})`,
  ),
  list(
    {
      title: 'Most remote memory', unit: 'bytes',
      about: 'Anonymous memory and huge pages away from the target\'s threads, weighted by distance. Unpinned targets too.',
      columns: ['target', 'instance'], valueName: 'remote', empty: 'No machine with several NUMA nodes',
    },
    `topk(50, memscout_numa_remote_ratio{${inPods}} * on (cluster, instance, target) group_left () ` +
      `sum by (cluster, instance, target) (memscout_numa_memory_bytes{${inPods}, type=~"anon|huge_pages"}))`,
  ),

  graph(
    { title: 'Remote share of imbalanced targets', about: 'The ten worst, while their finding lasts.', unit: 'percentunit' },
    {
      '{{target}} on {{instance}}':
        `topk(10, memscout_numa_away_ratio{${inPods}})`,
    },
  ).max(1),
  graph(
    { title: 'Remote allocations', about: 'Pages that landed on another NUMA node than the CPU that asked.', unit: byteRate },
    {
      '{{target}} on {{instance}}':
        `topk(10, rate(memscout_allocated_bytes_total{${inPods}, locality="remote"}[$__rate_interval]))`,
    },
  ),

  graph(
    {
      title: 'Time in reclaim and compaction', unit: 'percentunit',
      about: 'The ten highest, apart from reclaim at a limit. Direct and node reclaim mean that NUMA nodes are full.',
    },
    {
      '{{cause}}, {{target}} on {{instance}}':
        `topk(10, rate(memscout_reclaim_seconds_total{${inPods}, cause!="limit"}[$__rate_interval]))`,
    },
  ),
  graph(
    { title: 'Pages moved by balancing, a second', about: 'The ten highest. Balancing that works settles near 0.' },
    { '{{target}} on {{instance}}': `topk(10, rate(memscout_numa_pages_migrated_total{${inPods}}[$__rate_interval]))` },
  ),

  graph(
    { title: 'Skew', about: 'How unevenly the NUMA nodes are filled, for the ten worst machines.', unit: 'percentunit' },
    { '{{instance}}': `topk(10, memscout_numa_skew_ratio{${onNodes}})` },
  ),
  graph(
    { title: 'Used memory by NUMA node', about: 'The twenty fullest. Choose a node to see all of its own.', unit: 'bytes' },
    { 'NUMA node {{numa_node}} on {{instance}}': `topk(20, memscout_numa_node_memory_bytes{${onNodes}, type="used"})` },
  ),

  graph(
    {
      title: 'Free memory, and what the kubelet believes', unit: 'bytes',
      about: 'The ten lowest. The kubelet\'s figure needs kubeletCheckpoints.enabled and the Static memory manager.',
    },
    {
      'free or reclaimable, NUMA node {{numa_node}} on {{instance}}':
        `bottomk(10, sum by (cluster, instance, numa_node) (memscout_numa_node_memory_bytes{${onNodes}, type=~"free|reclaimable"}))`,
      'kubelet, NUMA node {{numa_node}} on {{instance}}':
        `bottomk(10, memscout_kubelet_free_bytes{${onNodes}, resource="memory"})`,
    },
  ),
  timeline(
    {
      title: 'Would the kubelet restart?',
      about: 'For twenty nodes, blocked ones first. Needs kubeletCheckpoints.enabled and the Static memory manager.',
    },
    { '{{kubelet}} on {{instance}}': `topk by (cluster, kubelet) (20, memscout_kubelet_restart_blocked{${onNodes}})` },
    [['starts', 'green'], ['may fail', 'red']],
  ),
]);
