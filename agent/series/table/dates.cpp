#include "agent/series/table/dates.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <string>

#include "agent/base/parsing.h"

namespace memscout::series {
namespace {

constexpr double kSecondsInDay = 86400;

/// Reads the parts of a stamp from left to right. A part that does not match takes nothing.
class StampScanner {
 public:
  explicit StampScanner(const char* text) : rest_(text) {}

  [[nodiscard]] bool done() const { return *rest_ == 0; }

  bool take(const char* format, std::tm& fields) {
    const char* end = ::strptime(rest_, format, &fields);
    if (end != nullptr) rest_ = end;
    return end != nullptr;
  }
  bool take(const char* format) {
    std::tm ignored{};
    return take(format, ignored);
  }
  void skip(const char* characters) { rest_ += std::strspn(rest_, characters); }

  /// Seconds since midnight. Hours may pass 24, as on a stopwatch.
  std::optional<double> take_time_of_day() {
    const auto digits = std::strspn(rest_, "0123456789");
    std::tm fields{};
    if (digits >= 1 && digits <= 4 && rest_[digits] == ':') {
      fields.tm_hour = static_cast<int>(std::strtol(rest_, nullptr, 10));
      rest_ += digits;
      if (!take(":%M:%S", fields) && !take(":%M", fields)) return std::nullopt;
    } else if (!take(digits == 6 ? "%H%M%S" : "%H-%M-%S", fields) && !take("%H.%M.%S", fields)) {
      return std::nullopt;
    }
    double seconds = fields.tm_min * 60 + fields.tm_sec;
    if (*rest_ == '.' || *rest_ == ',') {
      double place = 1;
      for (++rest_; std::isdigit(static_cast<unsigned char>(*rest_)) != 0; ++rest_) {
        place /= 10;
        seconds += (*rest_ - '0') * place;
      }
    }
    if (!done()) skip(" \u202f\u00a0");
    const bool afternoon = *rest_ == 'p' || *rest_ == 'P';
    if (!done() && take("%p")) fields.tm_hour = fields.tm_hour % 12 + (afternoon ? 12 : 0);
    return seconds + fields.tm_hour * 3600.0;
  }

  /// "Z", "+05:30", "GMT+0100 (Central European Time)", "+0000 UTC", "CEST" or "Europe/Berlin".
  void take_zone(Stamp& stamp) {
    if (!done()) skip(" ");
    const auto name = take_zone_name();
    std::tm fields{};
    if (!done() && take("%z", fields)) {
      stamp.seconds -= static_cast<double>(fields.tm_gmtoff);
      stamp.zone = kUtc;
      skip(" ");
      take_zone_name();
      if (*rest_ == '(' || *rest_ == '[') rest_ += std::strlen(rest_);
    } else {
      stamp.zone = name == "Z" || name == "z" || name == "GMT" ? kUtc : name;
    }
  }

 private:
  std::string_view take_zone_name() {
    const char* start = rest_;
    skip("ABCDEFGHIJKLMNOPQRSTUVWXYZz");
    const auto word = std::strcspn(start, " ");
    if (rest_ != start && std::string_view(start, word).find('/') != std::string_view::npos) rest_ = start + word;
    return {start, rest_};
  }

  const char* rest_;
};

std::optional<double> midnight_of(const std::tm& fields) {
  const int year = fields.tm_year + 1900;
  const auto date = std::chrono::year(year < 100 ? year + 2000 : year) / (fields.tm_mon + 1) / fields.tm_mday;
  if (!date.ok() || date.year() < std::chrono::year(1970)) return std::nullopt;
  return Seconds(std::chrono::sys_days(date).time_since_epoch()).count();
}

/// The Unix time of `cell`, if it starts with a date in `format`.
std::optional<Stamp> stamp_in_format(const char* cell, const char* format) {
  StampScanner scanner(cell);
  constexpr int kNoYear = -9999;
  std::tm fields{.tm_year = kNoYear};
  if (!scanner.take(format, fields)) return std::nullopt;
  if (format[1] == 'Y' && fields.tm_year < 0) return std::nullopt;  // "01/02/25" does not start with its year
  Stamp stamp{.has_time_of_day = !scanner.done()};
  if (stamp.has_time_of_day) {
    // Web servers put a colon after the year, but in "Jan 31 13:05:00" the 13 is no year.
    scanner.skip(fields.tm_year >= 0 ? " Tt,_@:-" : " Tt,_@-");
    scanner.take("at ");
    const auto time_of_day = scanner.take_time_of_day();
    if (!time_of_day || *time_of_day > kSecondsInDay) return std::nullopt;
    stamp.seconds = *time_of_day;
    scanner.take_zone(stamp);
  }
  if (fields.tm_year == kNoYear && !scanner.take(" %Y", fields)) return std::nullopt;  // date(1) puts it last
  const auto midnight = midnight_of(fields);
  if (!midnight || !scanner.done()) return std::nullopt;
  stamp.seconds += *midnight;
  return stamp;
}

std::optional<Stamp> stamp_in_either_order(const char* cell, const char* day_format, const char* month_format) {
  auto day_first = stamp_in_format(cell, day_format);
  auto month_first = stamp_in_format(cell, month_format);
  if (day_first && month_first) {
    if (day_first->seconds != month_first->seconds) month_first->day_first = day_first->seconds;
    return month_first;
  }
  if (day_first) day_first->order = DateOrder::day_first;
  if (month_first) month_first->order = DateOrder::month_first;
  return day_first ? day_first : month_first;
}

}  // namespace

std::optional<Stamp> parse_stamp(std::string_view cell) {
  std::array<char, 96> text{};
  if (cell.starts_with('[') && cell.ends_with(']')) cell = cell.substr(1, cell.size() - 2);
  if (cell.size() < 4 || cell.size() >= text.size()) return std::nullopt;
  std::ranges::copy(cell, text.begin());
  const char* start = text.data();
  std::tm weekday{};
  if (const char* after = cell.front() > '9' ? ::strptime(start, "%a", &weekday) : nullptr) {
    start = after + std::strspn(after, ", ");
  }

  if (auto stamp = stamp_in_format(start, "%Y-%m-%d")) return stamp;
  if (auto stamp = stamp_in_either_order(start, "%d/%m/%Y", "%m/%d/%Y")) return stamp;
  if (auto stamp = stamp_in_either_order(start, "%d-%m-%Y", "%m-%d-%Y")) return stamp;
  for (const char* format : {"%Y/%m/%d", "%d.%m.%Y", "%Y.%m.%d", "%d %b %Y", "%d-%b-%Y", "%d/%b/%Y", "%b %d, %Y",
                             "%b %d %Y", "%b %d", "%d %b", "%Y-%b-%d"}) {
    if (auto stamp = stamp_in_format(start, format)) return stamp;
  }
  // Digits alone are a date only at a length that no Unix time of this century has.
  const auto digits = std::strspn(start, "0123456789");
  if (cell.starts_with("20") && (digits == 14 || (digits == 8 && cell.size() >= 15))) {
    if (auto stamp = stamp_in_format(start, "%Y%m%d")) return stamp;
  }

  StampScanner scanner(start);
  const auto time_of_day = cell.find(':') == std::string_view::npos ? std::nullopt : scanner.take_time_of_day();
  if (!time_of_day || !scanner.done()) return std::nullopt;
  return Stamp{.seconds = *time_of_day, .has_date = false};
}

std::optional<std::string_view> date_alone_in(std::string_view line) {
  constexpr std::string_view kOrnament = " \t\r\n=-#*_<>";
  line.remove_prefix(std::min(line.find_first_not_of(kOrnament), line.size()));
  line = line.substr(0, line.find_last_not_of(kOrnament) + 1);
  const auto stamp = parse_stamp(line);
  const auto unix_time = memscout::parse_number(line).value_or(0);
  if ((stamp && stamp->has_time_of_day) || is_recent_unix_time(static_cast<double>(unix_time))) return line;
  return std::nullopt;
}

}  // namespace memscout::series
