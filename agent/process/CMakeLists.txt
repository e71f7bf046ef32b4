memscout_library(process memscout_base Threads::Threads)
