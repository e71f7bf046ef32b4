#include "agent/series/table/zones.h"

#include <array>
#include <cmath>

#include "agent/series/table/cells.h"

namespace memscout::series {
namespace {

/// The database has no index of abbreviations, but these places use nearly all of them. Where places disagree on one,
/// such as CST or IST, the first wins.
constexpr std::array kPlacesWithAbbreviations{
    "America/New_York", "America/Chicago",     "America/Denver",   "America/Los_Angeles", "America/Anchorage",
    "America/Adak",     "America/Halifax",     "America/St_Johns", "Europe/London",       "Europe/Lisbon",
    "Europe/Berlin",    "Europe/Helsinki",     "Europe/Moscow",    "Africa/Lagos",        "Africa/Maputo",
    "Africa/Nairobi",   "Africa/Johannesburg", "Asia/Kolkata",     "Asia/Jerusalem",      "Asia/Karachi",
    "Asia/Jakarta",     "Asia/Makassar",       "Asia/Jayapura",    "Asia/Shanghai",       "Asia/Hong_Kong",
    "Asia/Seoul",       "Asia/Tokyo",          "Australia/Perth",  "Australia/Adelaide",  "Australia/Sydney",
    "Pacific/Auckland"};

const cctz::civil_second kCivilEpoch(1970);

std::optional<cctz::time_zone> load_zone(const std::string& name) {
  cctz::time_zone zone;
  return cctz::load_time_zone(name, &zone) ? std::optional(zone) : std::nullopt;
}

/// The offset that `abbreviation` stands for in `place`, in the winter or the summer of `year`.
std::optional<cctz::seconds> offset_meant_by(const std::string& abbreviation, const cctz::time_zone& place,
                                             cctz::year_t year) {
  for (const int month : {1, 7}) {
    const auto there = place.lookup(cctz::convert(cctz::civil_second(year, month), place));
    if (abbreviation == there.abbr) return cctz::seconds(there.offset);
  }
  return std::nullopt;
}

}  // namespace

Result<Zones> Zones::with_default(const std::string& given) {
  Zones zones;
  if (given.empty()) return zones;
  zones.given_ = load_zone(given);
  if (!zones.given_) return fail("--time-zone {} is not a zone such as Europe/Berlin", quote_cell(given));
  return zones;
}

Result<void> Zones::to_unix_time(Stamp& stamp) {
  if (!stamp.has_date || stamp.zone == kUtc || (stamp.zone.empty() && !given_)) return {};
  auto zone = given_;
  if (!stamp.zone.empty()) {
    const auto [known, is_new] = by_name_.try_emplace(stamp.zone);
    if (is_new) known->second = find(stamp.zone, stamp.seconds);
    zone = known->second;
  }
  if (!zone) {
    return fail("the time zone {} is unknown; give the place with --time-zone, such as Europe/Berlin",
                quote_cell(stamp.zone));
  }
  if (stamp.day_first) stamp.day_first = unix_time_in(*zone, *stamp.day_first);
  stamp.seconds = unix_time_in(*zone, stamp.seconds);
  previous_ = stamp.seconds;
  return {};
}

std::optional<cctz::time_zone> Zones::find(const std::string& name, double seconds) {
  if (name.find('/') != std::string::npos) return load_zone(name);
  const auto year = (kCivilEpoch + static_cast<cctz::diff_t>(seconds)).year();
  if (given_) {
    if (const auto offset = offset_meant_by(name, *given_, year)) return cctz::fixed_time_zone(*offset);
  }
  std::vector<std::pair<const char*, cctz::seconds>> meanings;
  for (const char* place : kPlacesWithAbbreviations) {
    const auto zone = load_zone(place);
    if (const auto offset = zone ? offset_meant_by(name, *zone, year) : std::nullopt)
      meanings.emplace_back(place, *offset);
  }
  if (meanings.empty()) return given_;
  const auto [place, offset] = meanings.front();
  if (meanings.back().second != offset) notes_.push_back(fmt::format("took {} as in {} (--time-zone)", name, place));
  return cctz::fixed_time_zone(offset);
}

double Zones::unix_time_in(const cctz::time_zone& zone, double local_seconds) {
  const double whole = std::floor(local_seconds);
  const auto found = zone.lookup(kCivilEpoch + static_cast<cctz::diff_t>(whole));
  const auto unix_time = [&](auto instant) {
    return static_cast<double>(instant.time_since_epoch().count()) + (local_seconds - whole);
  };
  const bool second_pass = found.kind == cctz::time_zone::civil_lookup::REPEATED && previous_ > unix_time(found.pre);
  return unix_time(second_pass ? found.post : found.pre);
}

}  // namespace memscout::series
