find_package(yaml-cpp REQUIRED)

memscout_library(daemon memscout_analysis memscout_host memscout_http memscout_profile yaml-cpp spdlog::spdlog)
target_compile_definitions(memscout_daemon PUBLIC "MEMSCOUT_VERSION=\"${PROJECT_VERSION}\"")
