pkg_check_modules(libevent REQUIRED IMPORTED_TARGET libevent_core libevent_extra)

memscout_library(output memscout_base PkgConfig::libevent nlohmann_json::nlohmann_json ZLIB::ZLIB)
