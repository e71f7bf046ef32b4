pkg_check_modules(libdw REQUIRED IMPORTED_TARGET libdw libelf)
find_library(LIBIBERTY iberty REQUIRED)

memscout_library(profile memscout_probes PkgConfig::libbpf PkgConfig::libdw ${LIBIBERTY} Threads::Threads)
memscout_skeletons(memscout_profile descriptor_stacks fault_stacks thread_stacks malloc_stacks breakpoint_hits)

# The heap readers need no BPF, so they are a library of their own: their tests, fuzzers and tool link little.
file(GLOB_RECURSE heap_sources CONFIGURE_DEPENDS heap/*.cpp)
list(APPEND heap_sources "${CMAKE_CURRENT_SOURCE_DIR}/symbols/symbol_table.cpp")
add_library(memscout_heap STATIC ${heap_sources})
target_link_libraries(memscout_heap PUBLIC memscout_process ${LIBIBERTY})
memscout_defaults(memscout_heap)

get_target_property(profile_sources memscout_profile SOURCES)
list(REMOVE_ITEM profile_sources ${heap_sources})
set_target_properties(memscout_profile PROPERTIES SOURCES "${profile_sources}")
target_link_libraries(memscout_profile PUBLIC memscout_heap)
