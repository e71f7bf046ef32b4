#pragma once

#include <span>
#include <unordered_set>

#include "agent/runtimes/core/program_code.h"
#include "agent/runtimes/cpython/modules.h"

namespace memscout::runtimes::cpython {

/// Gathers the identifiers in the files of a program's modules. Where there is no source to read, as for a program on
/// standard input, in a zip file or in bytecode alone, it takes them from the code that was compiled from that file.
class SourceWords {
 public:
  /// Reads the modules that are new since the last call. False if there is more to read before anything is named.
  bool read(Objects& objects, Address interpreter, std::span<const Module> modules);
  [[nodiscard]] const ProgramCode& code() const { return code_; }

 private:
  Result<void> read_file(Memory& memory, const Module& module);
  void read_compiled(Objects& objects, Address interpreter, const Module& module);
  void read_functions(Objects& objects, const Table& variables, bool with_classes);
  void read_code(Objects& objects, Address code);

  ProgramCode code_;
  std::unordered_set<std::size_t> modules_read_;  ///< Hashes of their names.
};

}  // namespace memscout::runtimes::cpython
