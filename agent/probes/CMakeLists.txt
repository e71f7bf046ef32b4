memscout_library(probes memscout_base PkgConfig::libbpf)
memscout_skeletons(memscout_probes allocations exits faults limits numa oom piles slabs tasks threads jvm_counters)
