#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>

#include "agent/runtimes/core/program_code.h"
#include "agent/runtimes/v8/objects.h"

namespace memscout::runtimes::v8 {

/// Gathers the identifiers in the scripts that a program has loaded from files. What `eval` or `vm` is given may be
/// data.
class SourceWords {
 public:
  /// Reads the scripts that are new since the last call. False if there is more to read before anything is named.
  bool read(Objects& objects, const std::set<Address>& isolates);
  /// It also has each of those scripts' `ScriptName::text`.
  [[nodiscard]] const ProgramCode& code() const { return code_; }

 private:
  Result<void> read_script(Objects& objects, Address script);

  ProgramCode code_;
  std::map<Address, std::uint64_t> last_read_;  ///< A script's id, by isolate.
};

/// Up to the first piece that cannot be read, since what follows a gap might be the inside of a string.
std::string text_of_source(Memory& memory, const Letters& source);

/// "server.js", "express/lib/router.js", "node:events"; empty for code that claims no file.
struct ScriptName {
  enum class Origin : std::uint8_t { program, package, node };

  static ScriptName of(Objects& objects, Address script);
  static ScriptName of_path(const std::string& path);

  std::string text;
  Origin origin = Origin::program;
  std::string path;  ///< Of the file that it claims to be. Empty for Node's own, and for `-e` and standard input.
};

}  // namespace memscout::runtimes::v8
