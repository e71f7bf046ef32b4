#pragma once
// Puts a file's local times on Unix time, by the system's time zone database.

#include <cctz/time_zone.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "agent/series/table/dates.h"
#include "memscout/result.h"

namespace memscout::series {

class Zones {
 public:
  /// `given` is the zone of stamps that name none, and the first place to look for an abbreviation. It may be empty.
  static Result<Zones> with_default(const std::string& given);

  /// Fails if the stamp's zone is unknown.
  Result<void> to_unix_time(Stamp& stamp);

  /// Says which place was taken for each abbreviation that several places use.
  [[nodiscard]] const std::vector<std::string>& notes() const { return notes_; }

 private:
  std::optional<cctz::time_zone> find(const std::string& name, double seconds);
  double unix_time_in(const cctz::time_zone& zone, double local_seconds);

  std::optional<cctz::time_zone> given_;
  std::map<std::string, std::optional<cctz::time_zone>> by_name_;
  std::optional<double> previous_;  ///< Tells the two passes through the hour in which clocks go back apart.
  std::vector<std::string> notes_;
};

}  // namespace memscout::series
