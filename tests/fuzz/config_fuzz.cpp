// The config file.

#include <cstdlib>

#include "agent/daemon/config.h"
#include "tests/support/file_tree.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace memscout;
  static const memscout::testing::FileTree folder;
  folder.write("config.yaml", std::string(reinterpret_cast<const char*>(data), size));

  daemon::Config config;
  const auto read = daemon::read_config_file(folder / "config.yaml", config);
  if (!read && read.error().message.find("config.yaml") == std::string::npos) std::abort();
  if (read) daemon::resolve_workloads(config);
  return 0;
}
