#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <unordered_map>

#include "agent/process/elf_file.h"
#include "agent/profile/symbols/allowance.h"

namespace memscout::profile {

/// How to find the caller from one instruction.
struct FrameRule {
  bool outermost = false;
  bool from_bp = false;  ///< The caller's stack pointer is `offset` above bp, or else above sp.
  std::int64_t offset = 0;
  std::optional<std::int64_t> saved_bp;      ///< Where the caller's bp is, from its stack pointer; absent if unchanged.
  std::optional<std::int64_t> saved_return;  ///< The same for the return address; absent if in the link register.
};

/// A file's .eh_frame, as libdw reads it.
class CallFrames {
 public:
  CallFrames(const ElfFile& elf, const Allowance& allowance);
  ~CallFrames();

  /// Nothing where the file has no rule, or one that needs more registers than a sample has.
  std::optional<FrameRule> rule_at(std::uint64_t address);

 private:
  struct Handles;
  Allowance allowance_;
  std::unique_ptr<Handles> handles_;
  std::unordered_map<std::uint64_t, std::optional<FrameRule>> known_;
};

}  // namespace memscout::profile
