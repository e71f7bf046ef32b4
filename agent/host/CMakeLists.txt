find_package(yaml-cpp REQUIRED)

memscout_library(host memscout_base yaml-cpp nlohmann_json::nlohmann_json)
