pkg_check_modules(libdw REQUIRED IMPORTED_TARGET libdw libelf)
find_library(LIBIBERTY iberty REQUIRED)

memscout_library(profile memscout_host PkgConfig::libbpf PkgConfig::libdw ${LIBIBERTY} Threads::Threads)
memscout_skeletons(memscout_profile fault_stacks thread_stacks malloc_stacks)
# The skeletons are C, and clang knows no _Bool in strict C++.
target_compile_definitions(memscout_profile PRIVATE _Bool=bool)
