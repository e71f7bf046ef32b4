#pragma once

// Questions to a Prometheus, cut into as many requests as its limits call for.

#include <functional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "agent/series/prometheus/matrix.h"

namespace memscout::series {

/// Gives the body of the answer to /api/v1/ROUTE, or an error whose code is E2BIG if less must be asked for.
using Ask = std::function<Result<std::string>(std::string_view route,
                                              const std::vector<std::pair<std::string, std::string>>& parameters)>;

/// Windows of time, one after the other, in Unix seconds. Each is known by its end.
struct Windows {
  long start = 0;
  long length = 0;
  long count = 0;

  [[nodiscard]] long end() const { return start + count * length; }
};

struct PodName {
  std::string pod_namespace;
  std::string pod;

  auto operator<=>(const PodName&) const = default;
};

/// FUNCTION(METRIC{MATCHERS}[window]) for each window.
struct WindowQuery {
  std::string_view function;
  std::string_view metric;
  std::string matchers;
  Windows windows;
};

/// `label=~"a|b"`, which matches those values and no others.
std::string label_among(std::string_view label, const std::set<std::string>& values);

class Queries {
 public:
  explicit Queries(Ask ask) : ask_(std::move(ask)) {}

  /// Gives `take` the labels of each series that matches between two times, perhaps more than once.
  Result<void> list(const std::string& selector, long start, long end, const std::function<void(const Labels&)>& take);

  /// Gives `take` the series of these pods, in pieces and in any order. Pods of the same names in each other's
  /// namespaces may come too.
  Result<void> read(const WindowQuery& query, std::span<const PodName> pods,
                    const std::function<void(const LabelledSeries&)>& take);

  /// What the server has warned of: each means that an answer may be partial.
  [[nodiscard]] const std::set<std::string>& warnings() const { return warnings_; }

 private:
  /// How much one request may ask for, as far as the server's refusals have shown.
  struct Portion {
    std::size_t pods = 256;
    long windows = 10'000;  ///< Prometheus refuses more than 11,000.
  };

  Result<Matrix> request(const WindowQuery& query, std::span<const PodName> pods, const Windows& windows);
  bool ask_for_less_than(std::size_t pods, long windows);
  void keep_warning(const std::string& warning);

  Ask ask_;
  Portion portion_;
  int answered_in_a_row_ = 0;
  std::set<std::string> warnings_;
};

}  // namespace memscout::series
