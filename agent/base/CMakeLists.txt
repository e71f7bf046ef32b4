pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET libutf8proc)

memscout_library(base memscout_model PkgConfig::utf8proc)
