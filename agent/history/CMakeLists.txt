memscout_library(history ZLIB::ZLIB)
