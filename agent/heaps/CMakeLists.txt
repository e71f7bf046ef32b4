memscout_library(heaps memscout_runtimes memscout_probes Threads::Threads)
