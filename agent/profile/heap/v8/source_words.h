#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "agent/profile/heap/v8/objects.h"

namespace memscout::profile::v8 {

/// The identifiers in a program's source. In V8's heap `order.total` and `sessions[token]` make the same kind of
/// property, and only the source tells the name from the key.
class SourceWords {
 public:
  /// Reads on, and is true once it has read all that it will. Scripts that are loaded after that are not read: a type
  /// that changed its name would look like one that grew.
  bool read(Objects& objects, const std::set<Address>& isolates);
  [[nodiscard]] bool contains(std::string_view word) const;

 private:
  std::vector<std::size_t> hashes_;             ///< Sorted.
  std::map<Address, std::uint64_t> last_read_;  ///< A script's id, by isolate.
  int rounds_ = 0;
  bool done_ = false;
};

/// "server.js", "express/lib/router.js", "node:events"; empty for code that came from no file.
struct ScriptName {
  enum class Origin : std::uint8_t { program, package, node };

  static ScriptName of(Objects& objects, Address script);

  std::string text;
  Origin origin = Origin::program;
};

}  // namespace memscout::profile::v8
