memscout_library(host nlohmann_json::nlohmann_json)
