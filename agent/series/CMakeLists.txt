find_library(LIBCSV csv REQUIRED)

memscout_library(series memscout_base nlohmann_json::nlohmann_json ZLIB::ZLIB ${LIBCSV})
