#include <CLI/CLI.hpp>

#include "agent/cli/command.h"

int main(int argc, char** argv) {
  CLI::App app("Finds memory leaks and NUMA imbalance, per cgroup.", "memscout");
  app.set_version_flag("--version", MEMSCOUT_VERSION);
  CLI11_PARSE(app, argc, argv);
}
