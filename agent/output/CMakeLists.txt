pkg_check_modules(libevent REQUIRED IMPORTED_TARGET libevent_core libevent_extra)

memscout_library(output nlohmann_json::nlohmann_json PkgConfig::libevent Threads::Threads ZLIB::ZLIB)
