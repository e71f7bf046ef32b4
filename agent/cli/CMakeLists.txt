find_package(CLI11 REQUIRED)
find_package(yaml-cpp REQUIRED)

memscout_library(cli CLI11::CLI11 yaml-cpp spdlog::spdlog nlohmann_json::nlohmann_json Threads::Threads)
foreach(folder history analysis probes host replay profile output)
  target_link_libraries(memscout_cli PUBLIC memscout_${folder})
endforeach()
target_compile_definitions(memscout_cli PUBLIC "MEMSCOUT_VERSION=\"${PROJECT_VERSION}\"")

add_executable(memscout main.cpp)
target_link_libraries(memscout PRIVATE memscout_cli)
memscout_defaults(memscout)
set_target_properties(memscout PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
install(TARGETS memscout)
