memscout_library(probes memscout_base PkgConfig::libbpf)
memscout_skeletons(memscout_probes allocations faults numa oom tasks threads)
