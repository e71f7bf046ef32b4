#include "agent/base/text.h"

#include <utf8proc.h>

namespace memscout {
namespace {

constexpr std::string_view kEllipsis = "…";

struct Character {
  utf8proc_int32_t code = -1;  ///< Negative for a byte that starts no character.
  std::string_view bytes;

  [[nodiscard]] std::size_t width() const { return code < 0 ? 1 : utf8proc_charwidth(code); }
};

Character take_character(std::string_view& text) {
  Character character;
  const auto length =
      utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &character.code);
  character.bytes = text.substr(0, length > 0 ? length : 1);
  text.remove_prefix(character.bytes.size());
  return character;
}

bool is_printable(utf8proc_int32_t code) {
  const bool breaks_or_reorders_lines = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
  return code >= 0 && utf8proc_category(code) != UTF8PROC_CATEGORY_CC && !breaks_or_reorders_lines;
}

}  // namespace

std::string printable(std::string_view text) {
  std::string result;
  result.reserve(text.size());
  while (!text.empty()) {
    const auto character = take_character(text);
    if (is_printable(character.code)) {
      result += character.bytes;
      continue;
    }
    for (const char byte : character.bytes) result += fmt::format("\\x{:02x}", static_cast<unsigned char>(byte));
  }
  return result;
}

std::size_t display_width(std::string_view text) {
  std::size_t width = 0;
  while (!text.empty()) width += take_character(text).width();
  return width;
}

std::string cut_end(std::string_view text, std::size_t columns) {
  auto whole = printable(text);
  if (display_width(whole) <= columns) return whole;
  std::string kept;
  std::size_t width = display_width(kEllipsis);
  for (std::string_view rest = whole; !rest.empty();) {
    const auto character = take_character(rest);
    width += character.width();
    if (width > columns) break;
    kept += character.bytes;
  }
  return kept.append(kEllipsis);
}

std::string cut_start(std::string_view text, std::size_t columns) {
  auto whole = printable(text);
  auto width = display_width(whole);
  if (width <= columns) return whole;
  std::string_view kept = whole;
  while (!kept.empty() && width + display_width(kEllipsis) > columns) width -= take_character(kept).width();
  return std::string(kEllipsis).append(kept);
}

std::string format_bytes(double bytes) {
  constexpr std::array kUnits{"B", "KiB", "MiB", "GiB", "TiB", "PiB"};
  std::size_t unit = 0;
  for (; std::abs(bytes) >= 1024 && unit + 1 < kUnits.size(); ++unit) bytes /= 1024;
  return fmt::format("{:.{}f} {}", bytes, unit > 0 && std::abs(bytes) < 9.95 ? 1 : 0, kUnits[unit]);
}

std::string format_duration(Seconds duration) {
  const double seconds = duration.count();
  const auto in = [](double value, const char* unit) {
    return fmt::format("{:.{}f} {}", value, value < 9.95 && std::abs(value - std::round(value)) >= 0.05 ? 1 : 0, unit);
  };
  if (seconds < 100) return in(seconds, "s");
  if (seconds < 100 * 60) return in(seconds / 60, "min");
  if (seconds < 48 * 3600) return in(seconds / 3600, "h");
  return in(seconds / 86400, "d");
}

}  // namespace memscout
