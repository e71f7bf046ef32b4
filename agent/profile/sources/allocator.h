#pragma once

#include <string>
#include <vector>

#include "agent/profile/address_space/process.h"

namespace memscout::profile {

/// Where a process's allocator is to be probed.
struct Allocator {
  struct Function {
    std::string name;
    const char* program = nullptr;  ///< The BPF program for its entry.
    bool returns_block = false;
    std::uint64_t offset = 0;  ///< In the file.
  };
  std::string path;  ///< As the memory map gives it.
  ElfFile file;
  std::vector<Function> functions;  ///< The frees first, so that no block is sampled while its free would go unseen.
  /// How many of malloc and free start with an instruction that the kernel must single-step at each hit, which takes
  /// several times as long as one that it can emulate.
  int stepped_entries = 0;
  bool misses_operator_new = false;
};

/// Nothing if none of the process's files has a symbol for malloc.
std::optional<Allocator> find_allocator(const Process& process);

}  // namespace memscout::profile
