#pragma once

// The names that are a Ruby program's own (core/program_code.h): those in the files that it has required, that define
// its constants or that it is running, and the constants that were defined in C.

#include <cstddef>
#include <span>
#include <string>
#include <unordered_map>

#include "agent/runtimes/core/graph/object_graph.h"
#include "agent/runtimes/core/program_code.h"
#include "agent/runtimes/ruby/constants.h"
#include "agent/runtimes/ruby/symbols.h"

namespace memscout::runtimes::ruby {

/// By the folders that gems and the standard library are installed in.
graph::Author author_of(std::string_view file);

class SourceWords {
 public:
  /// Reads what it has not yet. False if names must wait for another census.
  bool read(Objects& objects, Symbols& symbols, Address loaded_features, const Constants& constants,
            std::span<const std::string> other_files);

  [[nodiscard]] const ProgramCode& code() const { return code_; }
  /// A file's name without its folder; empty unless it was read, since `eval` may claim any file.
  [[nodiscard]] std::string shown_file(const std::string& path) const;

 private:
  /// False if it must be tried again.
  bool read_file(Memory& memory, const std::string& path);

  ProgramCode code_;
  std::unordered_map<std::size_t, bool> was_read_;  ///< By the hash of each path that was tried.
  std::size_t features_read_ = 0;
};

}  // namespace memscout::runtimes::ruby
