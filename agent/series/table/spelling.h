#pragma once

// "1,234" and "01/02/2025" can each be read in two ways, and the cell that tells which may come a million rows later.
// So they are stored in one reading, and corrected at the end.

#include <deque>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "agent/series/recording.h"
#include "agent/series/table/cells.h"
#include "agent/series/table/dates.h"

namespace memscout::series {

/// Stored numbers that may each turn out to have another value, all for the same reason.
class Doubts {
 public:
  /// `slot` must stay where it is until the doubts are settled.
  void add(double& slot, double other, std::size_t line, std::string_view cell) {
    if (slots_.empty()) first_ = fmt::format("line {}: {}", line, quote_cell(cell));
    slots_.emplace_back(&slot, other);
  }
  void take_other_reading() {
    for (const auto& [slot, other] : slots_) *slot = other;
  }
  [[nodiscard]] bool empty() const { return slots_.empty(); }
  [[nodiscard]] const std::string& first() const { return first_; }  ///< "line 2: '1,234'".

 private:
  std::deque<std::pair<double*, double>> slots_;
  std::string first_;
};

/// Finds out whether the file's decimal mark is a point or a comma.
class DecimalMarks {
 public:
  /// Notes what `number` proves or leaves open. It is stored in `slot`; `whole` says that its unit has no fractions.
  void observe(const Number& number, double& slot, bool whole, std::size_t line, std::string_view cell);
  Result<void> settle(std::optional<char> given, char separator);

 private:
  Doubts points_;
  Doubts commas_;
  bool point_proven_ = false;
  bool comma_proven_ = false;
  bool only_whole_units_ = true;
};

/// Finds out whether the file's dates put the day or the month first.
class DateOrders {
 public:
  /// Notes what `stamp` proves or leaves open. It is stored in `slot`.
  void observe(const Stamp& stamp, double& slot, std::size_t line, std::string_view cell);
  Result<void> settle(std::optional<DateOrder> given, std::vector<std::string>& notes);

 private:
  Doubts doubts_;
  std::optional<std::string> day_first_proof_;
  std::optional<std::string> month_first_proof_;
  std::set<DateOrder> unbroken_at_midnight_;
  std::optional<Stamp> previous_;
};

}  // namespace memscout::series
