memscout_library(history memscout_base ZLIB::ZLIB)
