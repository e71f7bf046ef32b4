pkg_check_modules(libdw REQUIRED IMPORTED_TARGET libdw libelf)

memscout_library(profile memscout_heaps PkgConfig::libbpf PkgConfig::libdw)
memscout_skeletons(memscout_profile descriptor_stacks fault_stacks thread_stacks malloc_stacks breakpoint_hits)
