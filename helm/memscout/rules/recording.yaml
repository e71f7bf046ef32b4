# Rolls targets up into workloads, for the alerts and the dashboards. docs/kubernetes.md lists these series.
# A target is identified by (cluster, instance, target): every node has its own kubelet.service, and two clusters may
# have nodes of one name. Every grouping and every join names `cluster`, which does no harm where there is no such label.
groups:
  - name: memscout.workloads
    rules:
      - record: workload:memscout_targets:count
        expr: count by (cluster, namespace, workload) (memscout_target_info)

      - record: workload:memscout_leaking:sum
        expr: sum by (cluster, namespace, workload, resource) (memscout_leaking)

      - record: workload:memscout_memory_held_bytes:sum
        expr: |
          sum by (cluster, namespace, workload) (
            memscout_memory_held_bytes * on (cluster, instance, target) group_left (workload)
            group by (cluster, instance, target, workload) (memscout_target_info)
          )

  # One series for each target that has a problem. Its value ranks the replicas of a workload.
  - name: memscout.problems
    rules:
      # Bytes a second. A crash loop may have no rate, and ranks last.
      - record: target:memscout_problem:score
        labels: {problem: memory}
        expr: |
          max without (resource) (
            (memscout_leaking{resource="memory"} == 1) * on (cluster, instance, target) group_left ()
            max by (cluster, instance, target) (memscout_memory_growth_bytes_per_second)
            or (memscout_leaking{resource="memory"} == 1) * 0
          )

      # Live threads.
      - record: target:memscout_problem:score
        labels: {problem: threads}
        expr: |
          max without (resource) (
            (memscout_leaking{resource="threads"} == 1) * on (cluster, instance, target) group_left ()
            max by (cluster, instance, target) (memscout_threads)
            or (memscout_leaking{resource="threads"} == 1) * 0
          )

      # Always 1: any replica will do.
      - record: target:memscout_problem:score
        labels: {problem: processes}
        expr: max without (resource) (memscout_leaking{resource="processes"} == 1)

      # The share of its limit that is used.
      - record: target:memscout_problem:score
        expr: |
          max without (resource) (label_replace(
            (memscout_leaking{resource=~"heap|descriptors|mappings|mounts|huge_pages"} == 1) * on (cluster, instance, target, resource) group_left ()
            max by (cluster, instance, target, resource) (memscout_resource_used / memscout_resource_limit)
            or (memscout_leaking{resource=~"heap|descriptors|mappings|mounts|huge_pages"} == 1) * 0,
            "problem", "$1", "resource", "(.*)"
          ))

      # The forecasts of verdicts that are leaking. Any resource can use up memory; other bounds have their own.
      - record: target:memscout_leak_exhaustion_seconds:min
        expr: |
          memscout_exhaustion_seconds{bound!~"pids|heap|metaspace|direct_memory|descriptors|mappings|mounts|huge_pages"}
          * on (cluster, instance, target) group_left (workload) group by (cluster, instance, target, workload) (memscout_leaking == 1)
          or
          memscout_exhaustion_seconds{bound="pids"} * on (cluster, instance, target) group_left (workload)
          group by (cluster, instance, target, workload) (memscout_leaking{resource=~"threads|processes"} == 1)
          or
          memscout_exhaustion_seconds{bound=~"heap|metaspace|direct_memory"} * on (cluster, instance, target) group_left (workload)
          group by (cluster, instance, target, workload) (memscout_leaking{resource="heap"} == 1)
          or
          memscout_exhaustion_seconds{bound=~"descriptors|mappings|mounts|huge_pages"} * on (cluster, instance, target, bound) group_left (workload)
          group by (cluster, instance, target, workload, bound) (label_replace(memscout_leaking == 1, "bound", "$1", "resource", "(.*)"))

      # Seconds left. It takes less to stay than to begin, so a forecast that wavers about the line is one alert.
      - record: target:memscout_problem:score
        labels: {problem: exhaustion}
        expr: |
          target:memscout_leak_exhaustion_seconds:min < 2 * 3600
          or target:memscout_leak_exhaustion_seconds:min < 3 * 3600
          and on (cluster, instance, target) last_over_time(target:memscout_problem:score{problem="exhaustion"}[5m])

      # The same for a suspect. With more than half an hour left, there is time to wait for the verdict.
      - record: target:memscout_problem:score
        labels: {problem: possible_exhaustion}
        expr: |
          (
            memscout_exhaustion_seconds < 1800
            or memscout_exhaustion_seconds < 3600
            and on (cluster, instance, target) last_over_time(target:memscout_problem:score{problem="possible_exhaustion"}[5m])
          )
          * on (cluster, instance, target) group_left (workload) group by (cluster, instance, target, workload) (memscout_leaking)
          unless on (cluster, instance, target, bound) target:memscout_leak_exhaustion_seconds:min

      # The time of the kill. A counter's first kill cannot be seen as an increase; its time can.
      - record: target:memscout_problem:score
        labels: {problem: oom_kill}
        expr: memscout_last_oom_kill_timestamp_seconds > time() - 600

      # The remote share. Remote memory is only a fault where placement was asked for.
      - record: target:memscout_problem:score
        labels: {problem: remote}
        expr: |
          group by (cluster, instance, node, namespace, pod, container, target, workload) (memscout_target_info)
          * on (cluster, instance, target) group_left () max by (cluster, instance, target) (memscout_numa_away_ratio)
          and on (cluster, instance, target) memscout_numa_finding_info{reason="remote", pinned="true"}

      # Always 1, like the next four.
      - record: target:memscout_problem:score
        labels: {problem: outside_promise}
        expr: |
          group by (cluster, instance, node, namespace, pod, container, target, workload) (memscout_target_info)
          and on (cluster, instance, target) memscout_numa_finding_info{reason="outside_promise"}

      - record: target:memscout_problem:score
        labels: {problem: node_pressure}
        expr: |
          group by (cluster, instance, node, namespace, pod, container, target, workload) (memscout_target_info)
          and on (cluster, instance, target) memscout_numa_finding_info{reason="node_pressure"}

      - record: target:memscout_problem:score
        labels: {problem: node_thrashing}
        expr: |
          group by (cluster, instance, node, namespace, pod, container, target, workload) (memscout_target_info)
          and on (cluster, instance, target) memscout_numa_finding_info{reason="node_thrashing"}

      - record: target:memscout_problem:score
        labels: {problem: far_device}
        expr: |
          group by (cluster, instance, node, namespace, pod, container, target, workload) (memscout_target_info)
          and on (cluster, instance, target) memscout_numa_finding_info{reason="far_device"}

      - record: target:memscout_problem:score
        labels: {problem: migration_storm}
        expr: |
          group by (cluster, instance, node, namespace, pod, container, target, workload) (memscout_target_info)
          and on (cluster, instance, target) memscout_numa_finding_info{reason="migration_storm"}

      # The worst replica. It is kept for 10 minutes after the last one has gone, so that neither a container that
      # waits to be restarted nor an upgrade of the agents resolves an alert and fires it anew.
      # A countdown ends with its forecast, and is kept only through 5 minutes in which its agent says nothing at all.
      - record: workload:memscout_problem:worst
        expr: |
          topk by (cluster, workload, problem) (1,
            target:memscout_problem:score{problem!~".*exhaustion"}
            or on (cluster, workload, problem) last_over_time(target:memscout_problem:score{problem!~".*exhaustion"}[10m])
          )
          or
          bottomk by (cluster, workload, problem) (1,
            target:memscout_problem:score{problem=~".*exhaustion"}
            or on (cluster, workload, problem) (
              last_over_time(target:memscout_problem:score{problem=~".*exhaustion"}[5m])
              and on (cluster, instance) (last_over_time(memscout_targets[5m]) unless on (cluster, instance) memscout_targets)
            )
          )

      - record: workload:memscout_problem:count
        expr: count by (cluster, namespace, workload, problem) (target:memscout_problem:score)

  # An agent can only call a leak fixed if the new pod lands on its node. These compare revisions across nodes.
  - name: memscout.revisions
    rules:
      # The fastest replica of each revision, by the agent's estimate where it has one and else by the slope of half
      # an hour. A Deployment's revision is the hash in its pods' names. Other pods' names hold none, so theirs is the
      # image, if kube-state-metrics tells it.
      - record: revision:memscout_memory_growth_bytes_per_second:max
        expr: |
          max by (cluster, namespace, workload, revision) (
            (
              max by (cluster, instance, target) (memscout_memory_growth_bytes_per_second)
              or max by (cluster, instance, target) (clamp_min(deriv(memscout_memory_held_bytes{pod!=""}[30m]), 0))
            )
            * on (cluster, instance, target) group_right ()
            topk by (cluster, instance, target) (1,
              label_replace(
                memscout_target_info{pod=~".+-[bcdfghjklmnpqrstvwxz2456789]{6,10}-[a-z0-9]{5}"},
                "revision", "$1", "pod", ".+-([a-z0-9]+)-[a-z0-9]{5}"
              )
              or on (cluster, instance, target)
              memscout_target_info{pod!=""} * on (cluster, namespace, pod, container) group_left (revision)
              topk by (cluster, namespace, pod, container) (1,
                label_replace(kube_pod_container_info, "revision", "$1", "image", "(.+)")
              )
            )
          )

      - record: revision:memscout_leak_bytes_per_second:max
        expr: |
          revision:memscout_memory_growth_bytes_per_second:max > 0
          and on (cluster, workload) workload:memscout_problem:count{problem="memory"}

      # Each running revision against the fastest leak among those that ended in the last day: near 0 is a fix.
      - record: revision:memscout_growth_to_earlier_leak:ratio
        expr: |
          revision:memscout_memory_growth_bytes_per_second:max / on (cluster, workload) group_left ()
          max by (cluster, workload) (
            last_over_time(revision:memscout_leak_bytes_per_second:max[1d])
            unless on (cluster, workload, revision) revision:memscout_memory_growth_bytes_per_second:max
          )

  # Which of the two ways to check a checkpoint each node's kubelet has, where kube-state-metrics or the kubelet tells.
  - name: memscout.kubelets
    rules:
      - record: node:memscout_kubelet:info
        labels: {kubelet: before_1_32}
        expr: |
          group by (cluster, node) (
            kube_node_info{kubelet_version=~"v1\\.([12]?[0-9]|3[01])\\..*"}
            or kubernetes_build_info{job="kubelet", node!="", git_version=~"v1\\.([12]?[0-9]|3[01])\\..*"}
          )

      - record: node:memscout_kubelet:info
        labels: {kubelet: since_1_32}
        expr: |
          group by (cluster, node) (
            kube_node_info{kubelet_version=~"v1\\.(3[2-9]|[4-9][0-9])\\..*"}
            or kubernetes_build_info{job="kubelet", node!="", git_version=~"v1\\.(3[2-9]|[4-9][0-9])\\..*"}
          )
