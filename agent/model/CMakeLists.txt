memscout_library(model)
