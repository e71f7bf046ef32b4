#include "agent/series/table/json_rows.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "agent/series/table/cells.h"
#include "agent/series/table/dates.h"

namespace memscout::series {
namespace {

using JsonFields = std::vector<std::pair<std::string, std::string>>;

/// Deeper than any log's, and shallow enough to keep the joined keys short.
constexpr std::size_t kDeepestKey = 8;

bool is_blank_or_comment(std::string_view line) {
  line = trim(line);
  return line.empty() || line.starts_with('#') || line.starts_with("//");
}

/// The scalars of one object, under their joined keys. Arrays hold no column and are passed over.
std::optional<JsonFields> fields_of(std::string_view line) {
  using Json = nlohmann::json;
  if (!trim(line).starts_with('{')) return std::nullopt;
  JsonFields fields;
  std::vector<std::string> keys;
  const auto collect = [&](int depth, Json::parse_event_t event, Json& value) {
    const auto level = static_cast<std::size_t>(depth);
    if (level > kDeepestKey || event == Json::parse_event_t::array_start) return false;
    if (event == Json::parse_event_t::key) {
      keys.resize(level);
      keys.back() = (level > 1 ? keys[level - 2] + "." : "") + value.get<std::string>();
    } else if (event == Json::parse_event_t::value && level == keys.size()) {
      fields.emplace_back(keys.back(), value.is_string() ? value.get<std::string>() : value.dump());
      keys.pop_back();
    }
    return true;
  };
  if (Json::parse(line, collect, /*allow_exceptions=*/false).is_discarded()) return std::nullopt;
  // `docker stats` gives the container's name twice, or its id and its name.
  if (std::ranges::count(fields, "Name", &JsonFields::value_type::first) > 0) {
    std::erase_if(fields, [](const auto& field) { return field.first == "Container"; });
  }
  return fields;
}

}  // namespace

bool are_json_lines(std::span<const Line> lines) {
  const auto first = std::ranges::find_if(
      lines, [](const Line& line) { return !is_blank_or_comment(line.text) && !date_alone_in(line.text); });
  if (first == lines.end()) return false;
  for (const auto* key : {"\"values\"", "\"resultType\"", "\"errorType\""}) {
    if (first->text.find(key) != std::string_view::npos) return false;
  }
  return !fields_of(first->text).value_or(JsonFields{}).empty();
}

JsonRows::JsonRows(std::span<const Line> first_lines, bool skip_bad_lines, RowTaker take)
    : header_(Row{.line = 1}), skip_bad_lines_(skip_bad_lines), take_(std::move(take)) {
  for (const auto& line : first_lines) {
    for (const auto& [key, value] : fields_of(line.text).value_or(JsonFields{})) {
      if (columns_.try_emplace(key, columns_.size()).second) header_->cells.push_back(key);
    }
  }
}

Result<void> JsonRows::feed(const Line& line, std::string_view date_above) {
  if (const auto header = std::exchange(header_, std::nullopt)) {
    if (auto taken = take_(*header); !taken) return taken;
  }
  if (is_blank_or_comment(line.text)) return {};
  const auto fields = fields_of(line.text);
  if (!fields && line.ended && !skip_bad_lines_) {
    return fail("line {}: {} is not a JSON object; --skip-bad-rows leaves such lines out", line.number,
                quote_cell(line.text));
  }
  if (!fields) {
    if (bad_lines_++ == 0) first_bad_line_ = line.number;
    return {};
  }

  Row row{.line = line.number, .date_above = std::string(date_above)};
  for (const auto& [key, value] : *fields) {
    const auto column = columns_.find(key);
    if (column == columns_.end()) {
      if (!late_key_) late_key_ = key;
      continue;
    }
    row.cells.resize(std::max(row.cells.size(), column->second + 1));
    row.cells[column->second] = trim(value);
  }
  return row.cells.empty() ? Result<void>() : take_(row);
}

void JsonRows::add_notes(std::vector<std::string>& notes) const {
  if (bad_lines_ > 0) {
    notes.push_back(fmt::format("skipped {} line{} cut short or not JSON (first on line {})", bad_lines_,
                                bad_lines_ == 1 ? " that is" : "s that are", first_bad_line_));
  }
  if (late_key_)
    notes.push_back(fmt::format("left out keys that the first lines lack, such as {}", quote_cell(*late_key_)));
}

}  // namespace memscout::series
