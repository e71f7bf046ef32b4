memscout_library(base memscout_model)
