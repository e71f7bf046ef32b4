# One leak makes one notification: the gravest alert about a workload or a node mutes those that follow from it.
# Add these to Alertmanager's configuration. docs/kubernetes.md has a route to go with them.
inhibit_rules:
  # Running out says it all. What is wrong with NUMA placement has another cause.
  - source_matchers: ['alertname = "MemscoutExhaustionSoon"']
    target_matchers: ['alertname =~ "Memscout.+"', 'alertname !~ "MemscoutExhaustionSoon|MemscoutNuma.+"', 'workload =~ ".+"']
    equal: [cluster, workload]

  # A leak is the cause of its symptoms. One that is critical itself is not muted by a warning.
  - source_matchers: ['alertname =~ "Memscout.+Leak"']
    target_matchers: ['alertname =~ "Memscout.+"', 'alertname !~ "Memscout.+Leak|MemscoutExhaustionSoon|MemscoutNuma.+"', 'severity != "critical"', 'workload =~ ".+"']
    equal: [cluster, workload]

  # A heap, threads, processes and open files all take memory, and say more about where to look.
  - source_matchers: ['alertname =~ "Memscout(Heap|Task|Resource)Leak"']
    target_matchers: ['alertname = "MemscoutMemoryLeak"']
    equal: [cluster, workload]

  # Each process is a thread too.
  - source_matchers: ['alertname = "MemscoutTaskLeak"', 'problem = "processes"']
    target_matchers: ['alertname = "MemscoutTaskLeak"', 'problem = "threads"']
    equal: [cluster, workload]

  # Kills by bursts are kills.
  - source_matchers: ['alertname = "MemscoutSpikes"']
    target_matchers: ['alertname = "MemscoutOOMKill"']
    equal: [cluster, workload]

  - source_matchers: ['alertname = "MemscoutNodeExhaustionSoon"']
    target_matchers: ['alertname = "MemscoutNodeLeak"']
    equal: [cluster, instance]

  # Dying cgroups and mounts are made of kernel memory.
  - source_matchers: ['alertname = "MemscoutNodeLeak"', 'resource != "kernel_memory"']
    target_matchers: ['alertname = "MemscoutNodeLeak"', 'resource = "kernel_memory"']
    equal: [cluster, instance]
