#include "agent/runtimes/ruby/lexer.h"

#include <algorithm>
#include <cctype>
#include <utility>

namespace memscout::runtimes::ruby {
namespace {

bool is_in_name(unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_' || letter > 0x7f; }

bool is_one_of(char letter, std::string_view letters) { return letters.find(letter) != std::string_view::npos; }

std::size_t length_of_name(std::string_view text) {
  return static_cast<std::size_t>(std::ranges::find_if_not(text, is_in_name) - text.begin());
}

std::size_t length_of_line(std::string_view text) { return std::min(text.find('\n'), text.size()); }

/// Of the literal whose opening delimiter `text` begins with. Brackets nest.
std::size_t length_of_literal(std::string_view text, bool may_span_lines) {
  constexpr std::string_view kOpeners = "([{<", kClosers = ")]}>";
  const auto opener = text.front();
  const auto closer = is_one_of(opener, kOpeners) ? kClosers[kOpeners.find(opener)] : opener;
  std::size_t depth = 1;
  for (std::size_t at = 1; at < text.size(); ++at) {
    if (text[at] == '\n' && !may_span_lines) return at;
    if (text[at] == '\\') {
      ++at;
    } else if (text[at] == closer) {
      if (--depth == 0) return at + 1;
    } else if (text[at] == opener) {
      ++depth;
    }
  }
  return text.size();
}

/// The word that ends the here document which `text` opens; empty if it opens none.
std::string_view heredoc_tag(std::string_view text) {
  if (!text.starts_with("<<") || text.size() < 4) return {};
  const bool is_indented = is_one_of(text[2], "~-");
  text.remove_prefix(is_indented ? 3 : 2);
  if (is_one_of(text.front(), "'\"")) text.remove_prefix(1);
  if (text.empty() || (!is_indented && std::isupper(static_cast<unsigned char>(text.front())) == 0)) return {};
  return text.substr(0, length_of_name(text));
}

/// Up to the end of the first later line that begins with `word`, after any indentation.
std::size_t length_through(std::string_view text, std::string_view word) {
  for (auto at = length_of_line(text); at < text.size();) {
    auto line = text.substr(at + 1, length_of_line(text.substr(at + 1)));
    at += line.size() + 1;
    line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
    if (line.starts_with(word) && length_of_name(line.substr(word.size())) == 0) return at;
  }
  return text.size();
}

/// Of the string, pattern or list of words that `text` begins with; 0 if it begins with none.
std::size_t length_of_data(std::string_view text, char before) {
  const bool starts_value = is_one_of(before, " \t\n([{,=>");
  if (is_one_of(text.front(), "\"'`")) return is_one_of(before, "$?") ? 0 : length_of_literal(text, starts_value);
  if (!starts_value || text.size() < 3) return 0;
  if (text.front() == '/') return is_one_of(text[1], " =") ? 0 : length_of_literal(text, false);
  if (text.front() != '%') return 0;
  const std::size_t prefix = is_one_of(text[1], "qQwWrx") ? 2 : 1;  // %i lists symbols, which are code
  return is_one_of(text[prefix], "([{<|!/") ? prefix + length_of_literal(text.substr(prefix), true) : 0;
}

}  // namespace

void find_identifiers(std::string_view source, const std::function<void(std::string_view)>& found) {
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  if (source.starts_with(kByteOrderMark)) source.remove_prefix(kByteOrderMark.size());
  std::string_view open_heredoc;
  for (char before = '\n'; !source.empty() && (before != '\n' || !source.starts_with("__END__"));) {
    const auto first = static_cast<unsigned char>(source.front());
    std::size_t length = 1;
    if (is_in_name(first)) {
      length = length_of_name(source);
      if (std::isdigit(first) == 0) found(source.substr(0, length));
    } else if (first == ' ') {
      length = std::min(source.find_first_not_of(' '), source.size());
    } else if (first == '#') {
      length = length_of_line(source);
    } else if (first == '\n') {
      if (!open_heredoc.empty()) length = length_through(source, std::exchange(open_heredoc, {}));
    } else if (before == '\n' && source.starts_with("=begin")) {
      length = length_through(source, "=end");
    } else if (const auto tag = is_in_name(before) ? "" : heredoc_tag(source); !tag.empty()) {
      open_heredoc = tag;
    } else {
      length = std::max<std::size_t>(length_of_data(source, before), 1);
    }
    before = source[length - 1];
    source.remove_prefix(length);
  }
}

}  // namespace memscout::runtimes::ruby
