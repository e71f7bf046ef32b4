find_library(LIBCSV csv REQUIRED)
find_library(LIBCCTZ cctz REQUIRED)

memscout_library(series memscout_base nlohmann_json::nlohmann_json ZLIB::ZLIB ${LIBCSV} ${LIBCCTZ})
