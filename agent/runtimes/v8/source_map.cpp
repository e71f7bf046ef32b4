#include "agent/runtimes/v8/source_map.h"

#include <array>
#include <nlohmann/json.hpp>

#include "agent/base/parsing.h"

namespace memscout::runtimes::v8 {
namespace {

/// One signed number in Base64 VLQ: five bits in each letter, the lowest first, and a sixth if more follow.
std::optional<std::int64_t> take_vlq(std::string_view& text) {
  constexpr std::string_view kLetters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  constexpr unsigned kBitsEach = 5, kMore = 1 << kBitsEach, kMostBits = 32;
  std::int64_t value = 0;
  for (unsigned shift = 0; shift < kMostBits && !text.empty(); shift += kBitsEach) {
    const auto digit = kLetters.find(text.front());
    text.remove_prefix(1);
    if (digit == std::string_view::npos) break;
    value |= static_cast<std::int64_t>(digit % kMore) << shift;
    if (digit < kMore) return value % 2 == 0 ? value / 2 : -(value / 2);
  }
  return std::nullopt;
}

/// Each field of a segment counts from that of the last segment which had it.
struct Segment {
  enum Field { kColumn, kSource, kSourceLine, kSourceColumn, kName };
  std::array<std::int64_t, kName + 1> fields{};
  std::size_t count = 0;
};

/// The last segment of that line which starts no later than that column.
std::optional<Segment> find_segment(std::string_view mappings, TextPlace place) {
  Segment segment;
  std::optional<Segment> found;
  for (std::int64_t line = 0; line <= place.line && !mappings.empty(); ++line) {
    segment.fields[Segment::kColumn] = 0;
    for (auto segments = take_until(mappings, ';'); !segments.empty();) {
      segment.count = 0;
      for (auto text = take_until(segments, ','); !text.empty();) {
        const auto step = take_vlq(text);
        if (!step || segment.count == segment.fields.size()) return std::nullopt;
        segment.fields.at(segment.count++) += *step;
      }
      if (line == place.line && segment.fields[Segment::kColumn] <= place.column) found = segment;
    }
  }
  return found;
}

}  // namespace

std::optional<OriginalPlace> look_up_in_source_map(std::string_view json, TextPlace generated) {
  using Json = nlohmann::json;
  // The text of the sources is most of a map, and nothing that is needed lies deeper than a list's items.
  const auto is_needed = [](int depth, Json::parse_event_t event, const Json& parsed) {
    return depth <= 2 && (event != Json::parse_event_t::key || parsed != "sourcesContent");
  };
  const auto map = Json::parse(json, is_needed, /*allow_exceptions=*/false);
  const auto mappings = map.find("mappings");
  if (mappings == map.end() || !mappings->is_string()) return std::nullopt;
  const auto segment = find_segment(mappings->get_ref<const std::string&>(), generated);
  if (!segment || segment->count <= Segment::kSourceLine) return std::nullopt;

  const auto item = [&](const char* key, Segment::Field field) -> std::string {
    const auto list = map.find(key);
    const auto index = static_cast<std::size_t>(segment->fields.at(field));
    return list != map.end() && list->is_array() && index < list->size() && list->at(index).is_string()
               ? list->at(index).get<std::string>()
               : "";
  };
  const bool has_name = segment->count > Segment::kName && segment->fields[Segment::kColumn] == generated.column;
  OriginalPlace place{item("sources", Segment::kSource), segment->fields[Segment::kSourceLine],
                      has_name ? item("names", Segment::kName) : ""};
  return place.source.empty() || place.line < 0 ? std::nullopt : std::optional(place);
}

}  // namespace memscout::runtimes::v8
