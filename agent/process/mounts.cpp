#include "agent/process/mounts.h"

#include <charconv>

#include "agent/base/parsing.h"

namespace memscout {
namespace {

/// mountinfo writes a space, a tab, a newline and a backslash in octal.
std::string without_octal_escapes(std::string_view text) {
  constexpr std::size_t kDigits = 3;
  std::string plain(take_until(text, '\\'));
  while (text.size() >= kDigits) {
    unsigned char letter = 0;
    std::from_chars(text.begin(), text.begin() + kDigits, letter, 8);
    text.remove_prefix(kDigits);
    plain += static_cast<char>(letter);
    plain += take_until(text, '\\');
  }
  return plain;
}

}  // namespace

void each_mount(const RawFile& mountinfo, const std::function<void(Mount)>& visit) {
  constexpr std::string_view kBeforeType = " - ";
  mountinfo.each_line([&](std::string_view line, std::uint64_t /*offset*/) {
    const auto separator = line.find(kBeforeType);
    if (separator == std::string_view::npos) return;
    auto from_type = line.substr(separator + kBeforeType.size());
    take_until(line, ' ');  // its id
    take_until(line, ' ');  // its parent's
    const auto major = parse_number(take_until(line, ':'));
    const auto minor = parse_number(take_until(line, ' '));
    take_until(line, ' ');  // the part of the file system that is mounted
    if (!major || !minor) return;
    visit({fmt::format("{:02x}:{:02x}", *major, *minor), without_octal_escapes(take_until(line, ' ')),
           take_until(from_type, ' ')});
  });
}

}  // namespace memscout
