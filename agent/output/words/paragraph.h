#pragma once

#include <fmt/core.h>

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace memscout::output {

/// Sentences, kept as pieces of prose and of code until a terminal, a page or JSON renders them. Always `printable`.
class Paragraph {
 public:
  struct Piece {
    std::string text;
    bool code = false;  ///< A command, a flag or a setting.
    bool is_detail = false;
  };

  Paragraph() = default;
  Paragraph(std::string_view prose);
  Paragraph(const std::string& prose) : Paragraph(std::string_view(prose)) {}
  Paragraph(const char* prose) : Paragraph(std::string_view(prose)) {}
  Paragraph(std::string_view format, fmt::format_args arguments);

  /// For words that the model carries as a string, such as a resource's advice: backquotes in them mark code.
  static Paragraph with_code(std::string_view text);

  /// Marks sentences as evidence or background, which the short answer leaves out.
  static Paragraph detail(Paragraph sentences);
  [[nodiscard]] Paragraph without_details() const;

  /// Adds further sentences, after a space.
  Paragraph& operator+=(const Paragraph& more);
  friend Paragraph operator+(Paragraph first, const Paragraph& more) {
    first += more;
    return first;
  }

  [[nodiscard]] bool empty() const { return pieces_.empty(); }
  [[nodiscard]] const std::vector<Piece>& pieces() const { return pieces_; }

  /// One line, with code between backquotes.
  [[nodiscard]] std::string text() const;
  /// The same as lines for a terminal.
  [[nodiscard]] std::string wrapped(std::size_t columns) const;

 private:
  std::vector<Piece> pieces_;
};

/// Like fmt::format, and what stands between backquotes in `format` is code. Arguments are only ever text, whatever
/// they hold. Braces in `format` are for arguments alone, in their order.
template <typename... Arguments>
Paragraph say(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  const fmt::string_view text = format;
  return {std::string_view(text.data(), text.size()), fmt::make_format_args(arguments...)};
}

std::vector<std::string> texts_of(const std::vector<Paragraph>& paragraphs);

/// What is so, with its evidence, and what to do about it.
struct Advice {
  Paragraph verdict;
  Paragraph remedy;
};

/// "90%".
std::string format_percent(double ratio);

/// For pasting into a shell, whatever the workload called itself.
std::string shell_word(std::string_view text);

/// Breaks a paragraph into lines of at most `columns` characters where it has spaces, and ends it with a newline.
std::string wrap_paragraph(std::string_view paragraph, std::size_t columns);

}  // namespace memscout::output
