memscout_library(probes memscout_base PkgConfig::libbpf)
memscout_skeletons(memscout_probes allocations cgroup_changes exits faults limits numa oom piles slabs tasks threads
                   jvm_counters devices hint_faults stalls)
