memscout_library(base)
