find_package(CURL 7.85 REQUIRED)
pkg_check_modules(libevent REQUIRED IMPORTED_TARGET libevent_core libevent_extra)

memscout_library(http memscout_output PkgConfig::libevent Threads::Threads ${CMAKE_DL_LIBS})
target_include_directories(memscout_http SYSTEM PRIVATE ${CURL_INCLUDE_DIRS}) # see libcurl.h
