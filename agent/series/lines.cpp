#include "agent/series/lines.h"

#include <algorithm>
#include <string>
#include <utility>

#include "agent/base/text.h"

namespace memscout::series {
namespace {

constexpr std::size_t kLinesToTellTheForm = 400;

/// Removes the next line and its end from `text`. Where no end comes, it takes all.
Line take_line(std::string_view& text, std::size_t number) {
  const std::size_t length = std::ranges::find_if(text, [](char c) { return c == '\n' || c == '\r'; }) - text.begin();
  const Line line{number, text.substr(0, length), length < text.size()};
  text.remove_prefix(length);
  if (line.ended) text.remove_prefix(text.starts_with("\r\n") ? 2 : 1);
  return line;
}

/// `docker stats` and `watch` clear the screen before each reading, even when they write to a file.
Line without_terminal_codes(Line line) {
  while (line.text.starts_with("\x1b[")) {
    const auto last = line.text.find_first_not_of("0123456789;?", 2);
    line.text.remove_prefix(std::min(last, line.text.size() - 1) + 1);
  }
  constexpr std::string_view kClearRestOfLine = "\x1b[K";
  if (line.text.ends_with(kClearRestOfLine)) line.text.remove_suffix(kClearRestOfLine.size());
  return line;
}

}  // namespace

Result<void> read_lines(Input& input, const std::function<Result<void>(const Line&)>& take) {
  std::string begun;  // a line that runs on into the next piece
  std::size_t number = 1;
  bool after_return = false;
  while (true) {
    auto piece = input.next();
    if (!piece) return tl::unexpected(piece.error());
    if (piece->empty()) return begun.empty() ? Result<void>() : take(without_terminal_codes({number, begun, false}));
    if (std::exchange(after_return, piece->ends_with('\r')) && piece->starts_with('\n')) piece->remove_prefix(1);
    while (!piece->empty()) {
      auto line = take_line(*piece, number);
      if (!line.ended || !begun.empty()) line.text = begun.append(line.text);
      if (line.text.size() > kMaxLineBytes)
        return fail("line {} is longer than {}", number, format_bytes(kMaxLineBytes));
      if (!line.ended) break;
      if (auto taken = take(without_terminal_codes(line)); !taken) return taken;
      begun.clear();
      ++number;
    }
  }
}

std::vector<Line> first_lines(const Input& input) {
  std::vector<Line> lines;
  for (auto text = input.head(); !text.empty() && lines.size() < kLinesToTellTheForm;) {
    lines.push_back(without_terminal_codes(take_line(text, lines.size() + 1)));
  }
  return lines;
}

}  // namespace memscout::series
