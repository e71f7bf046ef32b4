#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

namespace memscout::runtimes::v8 {

/// Finds the identifiers in JavaScript, passing over strings, comments and regular expressions. Without parsing, a
/// regular expression cannot always be told from a division; such a mistake ends with its line.
class Lexer {
 public:
  explicit Lexer(std::function<void(std::string_view identifier)> found) : found_(std::move(found)) {}

  /// The text may come in pieces. An identifier is found once something follows it.
  void read(std::string_view text);

 private:
  enum class State : std::uint8_t { code, slash, line_comment, block_comment, quoted, character_class };

  void in_code(char letter);
  void after_slash(char letter);
  void in_quotes(char letter);

  std::function<void(std::string_view)> found_;
  State state_ = State::code;
  std::string word_;
  std::string braces_;  ///< Those that are open: '{', or '`' for one inside a template.
  char quote_ = 0;
  char previous_ = 0;
  bool escaped_ = false;
  bool after_value_ = false;
};

}  // namespace memscout::runtimes::v8
