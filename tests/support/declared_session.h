#pragma once

#include "agent/profile/session.h"
#include "tests/support/file_tree.h"

namespace memscout::profile {

/// A target whose cgroup and processes are declared as files, for sessions that need no kernel.
struct DeclaredTarget {
  testing::FileTree tree;
  Workbench bench{{}, {.procfs = tree / "proc"}, {}};
  Suspect suspect{"shop/cart/app", {11}, {tree / "cgroup"}, {Resource::memory}};

  DeclaredTarget() { run("/usr/bin/cart", 10 * kMiB); }

  /// Declares its one process, or changes it.
  void run(const std::string& program, Bytes held) const {
    tree.write("cgroup/cgroup.procs", "41\n");
    tree.write("proc/41/comm", program.substr(program.rfind('/') + 1) + "\n");
    tree.write("proc/41/status", fmt::format("RssAnon:\t{} kB\nThreads:\t1\n", held / kKiB));
    tree.write("proc/41/maps", fmt::format("00400000-00500000 r-xp 00000000 08:01 77 {}\n", program));
    tree.write("proc/41/pagemap", "");
  }
  void end() const { tree.remove("proc/41"); }
};

}  // namespace memscout::profile
