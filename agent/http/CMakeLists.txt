pkg_check_modules(libevent REQUIRED IMPORTED_TARGET libevent_core libevent_extra)

memscout_library(http memscout_output PkgConfig::libevent Threads::Threads)
