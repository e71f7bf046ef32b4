memscout_library(host memscout_base nlohmann_json::nlohmann_json)
