#include "agent/runtimes/cpython/lexer.h"

#include <algorithm>
#include <cctype>

namespace memscout::runtimes::cpython {
namespace {

bool is_in_word(unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_' || letter > 0x7f; }

/// Of the string that `source` begins with. One in single quotes that is left open ends with its line.
std::size_t length_of_string(std::string_view source) {
  const bool is_triple = source.starts_with(R"(""")") || source.starts_with("'''");
  const auto quotes = source.substr(0, is_triple ? 3 : 1);
  for (auto at = quotes.size(); at < source.size(); ++at) {
    if (source[at] == '\\') {
      at += source.substr(at + 1).starts_with("\r\n") ? 2 : 1;
    } else if (source.substr(at).starts_with(quotes) || (!is_triple && source[at] == '\n')) {
      return at + quotes.size();
    }
  }
  return source.size();
}

}  // namespace

void find_identifiers(std::string_view source, const std::function<void(std::string_view)>& found) {
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  if (source.starts_with(kByteOrderMark)) source.remove_prefix(kByteOrderMark.size());
  while (!source.empty()) {
    const auto first = static_cast<unsigned char>(source.front());
    std::size_t length = 1;
    if (first == '#') {
      length = std::min(source.find_first_of("\r\n"), source.size());
    } else if (first == '"' || first == '\'') {
      length = length_of_string(source);
    } else if (is_in_word(first)) {
      length = static_cast<std::size_t>(std::ranges::find_if_not(source, is_in_word) - source.begin());
      if (std::isdigit(first) == 0) found(source.substr(0, length));
    }
    source.remove_prefix(length);
  }
}

}  // namespace memscout::runtimes::cpython
