find_library(LIBIBERTY iberty REQUIRED)

memscout_library(process memscout_base ${LIBIBERTY} Threads::Threads)
