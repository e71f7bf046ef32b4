#pragma once

#include <memory>
#include <string>

#include "memscout/report.h"

namespace memscout::output {

class Families;

/// `lean` keeps what the alerts need.
enum class MetricsLevel { full, lean };

/// Makes the body of /metrics. It remembers the last, which makes the next one cheap. For one thread at a time.
class Scraper {
 public:
  /// `with_causes` adds names from inside leaking workloads.
  explicit Scraper(MetricsLevel level, bool with_causes = false);
  ~Scraper();

  std::string scrape(const Report& report);

 private:
  MetricsLevel level_;
  bool with_causes_;
  std::unique_ptr<Families> families_;
};

}  // namespace memscout::output
