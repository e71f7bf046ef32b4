#include "agent/series/table/spelling.h"

#include <cmath>

namespace memscout::series {

void DecimalMarks::observe(const Number& number, double& slot, bool whole, std::size_t line, std::string_view cell) {
  point_proven_ |= number.decimal_mark == '.';
  comma_proven_ |= number.decimal_mark == ',';
  if (number.doubtful_mark == 0) return;
  only_whole_units_ &= whole;
  // From the digits again, so that it is exactly what "1234" would have given.
  const double grouped = std::round(number.value * 1000) * (slot / number.value);
  (number.doubtful_mark == '.' ? points_ : commas_).add(slot, grouped, line, cell);
}

Result<void> DecimalMarks::settle(std::optional<char> given, char separator) {
  if (points_.empty() && commas_.empty()) return {};
  auto mark = given;
  if (!mark && point_proven_ != comma_proven_) mark = point_proven_ ? '.' : ',';
  if (!mark && !point_proven_ && points_.empty() != commas_.empty()) {
    if (only_whole_units_) {
      mark = points_.empty() ? '.' : ',';
    } else if (commas_.empty() && separator != ';') {
      mark = '.';  // where the comma is the decimal mark, spreadsheets separate with semicolons
    }
  }
  if (!mark) {
    return fail("{} may have a decimal mark or a thousands separator; give --decimal point or --decimal comma",
                (commas_.empty() ? points_ : commas_).first());
  }
  (*mark == '.' ? commas_ : points_).take_other_reading();
  return {};
}

void DateOrders::observe(const Stamp& stamp, double& slot, std::size_t line, std::string_view cell) {
  if (stamp.order) {
    auto& proof = *stamp.order == DateOrder::day_first ? day_first_proof_ : month_first_proof_;
    if (!proof) proof = fmt::format("line {}: {}", line, quote_cell(cell));
  }
  if (stamp.day_first) doubts_.add(slot, *stamp.day_first, line, cell);
  if (previous_) {
    // From one row to the next, the wrong order turns a step across midnight into a leap of a month.
    const Seconds month_first_step(std::abs(stamp.seconds - previous_->seconds));
    const Seconds day_first_step(
        std::abs(stamp.day_first.value_or(stamp.seconds) - previous_->day_first.value_or(previous_->seconds)));
    const auto [shorter, longer] = std::minmax(month_first_step, day_first_step);
    if (shorter < std::chrono::hours(23) && longer > std::chrono::days(20)) {
      unbroken_at_midnight_.insert(day_first_step < month_first_step ? DateOrder::day_first : DateOrder::month_first);
    }
  }
  previous_ = stamp;
}

Result<void> DateOrders::settle(std::optional<DateOrder> given, std::vector<std::string>& notes) {
  if (day_first_proof_ && month_first_proof_) {
    return fail("{} puts the day first, but {} the month; write the dates one way", *day_first_proof_,
                *month_first_proof_);
  }
  auto order = given;
  if (const auto& proof = day_first_proof_ ? day_first_proof_ : month_first_proof_) {
    order = day_first_proof_ ? DateOrder::day_first : DateOrder::month_first;
    if (given && given != order) return fail("{} is no date in the order that --date-order gives", *proof);
  }
  if (doubts_.empty()) return {};
  if (!order && unbroken_at_midnight_.size() == 1) {
    order = *unbroken_at_midnight_.begin();
    notes.push_back(fmt::format("read dates with the {} first, as only then do they run on at midnight (--date-order)",
                                order == DateOrder::day_first ? "day" : "month"));
  }
  if (!order) {
    return fail("{} may put the day or the month first; give --date-order dmy or --date-order mdy", doubts_.first());
  }
  if (order == DateOrder::day_first) doubts_.take_other_reading();
  return {};
}

}  // namespace memscout::series
