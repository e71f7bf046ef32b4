memscout_library(probes PkgConfig::libbpf)
memscout_skeletons(memscout_probes allocations faults numa oom tasks threads)
