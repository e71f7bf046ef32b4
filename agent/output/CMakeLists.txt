pkg_check_modules(libevent REQUIRED IMPORTED_TARGET libevent_core libevent_extra)
find_library(PROMETHEUS_CORE prometheus-cpp-core REQUIRED)

memscout_library(output nlohmann_json::nlohmann_json PkgConfig::libevent ${PROMETHEUS_CORE} Threads::Threads ZLIB::ZLIB)
