find_library(LIBCSV csv REQUIRED)

memscout_library(replay memscout_analysis nlohmann_json::nlohmann_json ZLIB::ZLIB ${LIBCSV})
