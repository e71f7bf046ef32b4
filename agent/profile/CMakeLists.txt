pkg_check_modules(libdw REQUIRED IMPORTED_TARGET libdw libelf)
find_library(LIBIBERTY iberty REQUIRED)

memscout_library(profile memscout_probes PkgConfig::libbpf PkgConfig::libdw ${LIBIBERTY} Threads::Threads)
memscout_skeletons(memscout_profile fault_stacks thread_stacks malloc_stacks)
