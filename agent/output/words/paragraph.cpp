#include "agent/output/words/paragraph.h"

#include <algorithm>
#include <cctype>

#include "agent/base/parsing.h"
#include "agent/base/text.h"

namespace memscout::output {

Paragraph::Paragraph(std::string_view prose) {
  if (!prose.empty()) pieces_.push_back({printable(prose)});
}

Paragraph::Paragraph(std::string_view format, fmt::format_args arguments) {
  int next_argument = 0;
  for (bool code = false; !format.empty(); code = !code) {
    const auto part = take_until(format, '`');
    std::vector<fmt::format_args::format_arg> own(std::ranges::count(part, '{'));
    for (auto& argument : own) argument = arguments.get(next_argument++);
    const auto text = fmt::vformat(part, fmt::format_args(own.data(), static_cast<int>(own.size())));
    if (!text.empty()) pieces_.push_back({printable(text), code});
  }
}

Paragraph Paragraph::with_code(std::string_view text) {
  Paragraph paragraph;
  for (bool code = false; !text.empty(); code = !code) {
    if (const auto part = take_until(text, '`'); !part.empty()) paragraph.pieces_.push_back({printable(part), code});
  }
  return paragraph;
}

Paragraph Paragraph::detail(Paragraph sentences) {
  for (auto& piece : sentences.pieces_) piece.is_detail = true;
  return sentences;
}

Paragraph Paragraph::without_details() const {
  Paragraph brief;
  for (const auto& piece : pieces_) {
    const bool is_stray_space = piece.text == " " && (brief.empty() || brief.pieces_.back().text == " ");
    if (!piece.is_detail && !is_stray_space) brief.pieces_.push_back(piece);
  }
  if (!brief.empty() && brief.pieces_.back().text == " ") brief.pieces_.pop_back();
  return brief;
}

Paragraph& Paragraph::operator+=(const Paragraph& more) {
  if (!empty() && !more.empty()) pieces_.push_back({" "});
  pieces_.insert(pieces_.end(), more.pieces_.begin(), more.pieces_.end());
  return *this;
}

std::string Paragraph::text() const {
  std::string line;
  for (const auto& piece : pieces_) line += piece.code ? "`" + piece.text + "`" : piece.text;
  return line;
}

std::string Paragraph::wrapped(std::size_t columns) const { return wrap_paragraph(text(), columns); }

std::vector<std::string> texts_of(const std::vector<Paragraph>& paragraphs) {
  std::vector<std::string> texts(paragraphs.size());
  std::ranges::transform(paragraphs, texts.begin(), &Paragraph::text);
  return texts;
}

std::string format_percent(double ratio) { return fmt::format("{:.0f}%", 100 * ratio); }

std::string shell_word(std::string_view text) {
  const auto plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("/._-@:").find(static_cast<char>(c)) != std::string_view::npos;
  };
  if (std::ranges::all_of(text, plain)) return std::string(text);
  std::string quoted = "'";
  for (const char c : text) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return quoted + "'";
}

std::string wrap_paragraph(std::string_view paragraph, std::size_t columns) {
  std::string wrapped;
  std::size_t line_width = 0;
  while (!paragraph.empty()) {
    const auto word = paragraph.substr(0, paragraph.find(' ', 1));  // with the space before it
    paragraph.remove_prefix(word.size());
    line_width += display_width(word);
    if (line_width > columns && word.starts_with(' ')) {
      wrapped.append("\n").append(word.substr(1));
      line_width = display_width(word.substr(1));
    } else {
      wrapped += word;
    }
  }
  return wrapped + "\n";
}

}  // namespace memscout::output
