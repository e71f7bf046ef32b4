find_package(GTest REQUIRED)
find_library(RAPIDCHECK rapidcheck REQUIRED)
include(GoogleTest)

# Small programs whose true behaviour is known: tests/workloads/NAME.cpp becomes workloads/NAME in the build folder.
file(GLOB workloads CONFIGURE_DEPENDS workloads/*.cpp)
add_custom_target(workloads)
foreach(source ${workloads})
  cmake_path(GET source STEM name)
  add_executable(workload_${name} "${source}")
  add_dependencies(workloads workload_${name})
  target_link_libraries(workload_${name} PRIVATE Threads::Threads)
  target_compile_options(workload_${name} PRIVATE -fno-sanitize=all) # a sanitizer would change its counts
  target_link_options(workload_${name} PRIVATE -fno-sanitize=all)
  if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
    target_compile_options(workload_${name} PRIVATE -mbranch-protection=standard) # as newer distributions build
  endif()
  memscout_defaults(workload_${name})
  set_target_properties(workload_${name} PROPERTIES OUTPUT_NAME ${name} UNITY_BUILD OFF
                                                    RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/workloads")
endforeach()

add_executable(hook_cost bench/hook_cost.cpp)
target_link_libraries(hook_cost PRIVATE memscout_probes memscout_host Threads::Threads)
target_include_directories(hook_cost SYSTEM PRIVATE "${PROJECT_BINARY_DIR}/agent/probes/skeletons"
                                                    "${PROJECT_BINARY_DIR}/agent/profile/skeletons")
add_dependencies(hook_cost memscout_profile)
target_compile_definitions(hook_cost PRIVATE _Bool=bool)
memscout_defaults(hook_cost)

add_executable(scrape_cost bench/scrape_cost.cpp)
target_link_libraries(scrape_cost PRIVATE memscout_output)
memscout_defaults(scrape_cost)

add_executable(latency_client bench/latency_client.cpp)
target_link_libraries(latency_client PRIVATE memscout_base)
memscout_defaults(latency_client)

add_executable(census tools/census.cpp)
target_link_libraries(census PRIVATE memscout_runtimes)
memscout_defaults(census)

add_executable(bursts tools/bursts.cpp)
target_link_libraries(bursts PRIVATE memscout_profile GTest::gtest_main)
memscout_defaults(bursts)

# One test program for each folder of agent/.
foreach(folder ${MEMSCOUT_FOLDERS})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*_test.cpp)
  if(sources)
    add_executable(${folder}_test ${sources})
    target_link_libraries(${folder}_test PRIVATE memscout_${folder} GTest::gmock GTest::gtest_main ${RAPIDCHECK})
    target_compile_definitions(${folder}_test PRIVATE "MEMSCOUT_TESTS_DIR=\"${CMAKE_CURRENT_SOURCE_DIR}\""
                                                      "MEMSCOUT_BUILD_DIR=\"${PROJECT_BINARY_DIR}\"")
    target_compile_options(${folder}_test PRIVATE -O0) # these take far longer to optimise than to run
    memscout_defaults(${folder}_test)
    gtest_discover_tests(${folder}_test TEST_PREFIX ${folder}. DISCOVERY_MODE PRE_TEST PROPERTIES LABELS unit)
  endif()
endforeach()

add_dependencies(cli_test memscout)
add_dependencies(runtimes_test workloads)
add_dependencies(heaps_test workloads)
add_dependencies(process_test workloads)

# Each script under tests/lab/cases says where it runs in a line such as "# runs on: host 5.10 6.12".
file(GLOB cases CONFIGURE_DEPENDS lab/cases/*.sh)
foreach(script ${cases})
  cmake_path(GET script STEM name)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${script}")
  file(STRINGS "${script}" places REGEX "^# runs on: ")
  string(REGEX MATCHALL "host|[0-9]+\\.[0-9]+" places "${places}")
  if(NOT places)
    message(FATAL_ERROR "${script} has no '# runs on:' line")
  endif()
  foreach(place ${places})
    add_test(NAME lab.${name}.${place} COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/lab/run" ${place} ${name})
    set_tests_properties(lab.${name}.${place} PROPERTIES ENVIRONMENT "BUILD=${PROJECT_BINARY_DIR}" SKIP_RETURN_CODE 77)
    if(place STREQUAL host)
      set_tests_properties(lab.${name}.${place} PROPERTIES LABELS host COST 200)
    else()
      set_tests_properties(lab.${name}.${place} PROPERTIES LABELS guest COST 100)
    endif()
  endforeach()
endforeach()

add_subdirectory(fuzz)
