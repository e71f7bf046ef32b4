find_package(CURL 7.85 REQUIRED)
pkg_check_modules(libevent REQUIRED IMPORTED_TARGET libevent_core libevent_extra)

memscout_library(http memscout_output CURL::libcurl PkgConfig::libevent Threads::Threads)
