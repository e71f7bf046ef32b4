pkg_check_modules(prometheus REQUIRED IMPORTED_TARGET prometheus-cpp-core)

memscout_library(output memscout_base PkgConfig::prometheus nlohmann_json::nlohmann_json ZLIB::ZLIB)

# Each style sheet and script becomes a string literal: #include "embedded/page.css.inc"
file(GLOB assets CONFIGURE_DEPENDS html/assets/*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${assets})
foreach(asset ${assets})
  cmake_path(GET asset FILENAME name)
  file(READ "${asset}" text)
  file(CONFIGURE OUTPUT embedded/${name}.inc CONTENT "R\"embedded(@text@)embedded\"\n" @ONLY)
endforeach()
target_include_directories(memscout_output PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
