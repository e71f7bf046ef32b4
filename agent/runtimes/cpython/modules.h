#pragma once

// The modules that an interpreter has loaded, and the functions that its threads are in.

#include <cstdint>
#include <string>
#include <vector>

#include "agent/runtimes/cpython/dicts.h"

namespace memscout::runtimes::cpython {

struct Module {
  enum class Origin : std::uint8_t { program, package, standard_library };

  std::string name;  ///< It may be data.
  std::string file;  ///< Empty if it has none, or the path is not ASCII.
  bool has_file = false;
  Origin origin = Origin::program;
  Table variables;

  [[nodiscard]] bool is_main() const { return name == "__main__"; }
};

/// Those in `sys.modules`, the program's own first. Empty if that is not found.
std::vector<Module> find_modules(Objects& objects, Address interpreter);

struct RunningFrame {
  Address frame = 0;
  Address code = 0;
};

/// For each thread, the newest first, its frames from the outermost in.
std::vector<std::vector<RunningFrame>> find_running_frames(Objects& objects, Address interpreter);

/// From 3.14 the low bits of a frame's references say how they are counted.
constexpr Address untagged(Address reference) { return reference & ~Address{3}; }

}  // namespace memscout::runtimes::cpython
