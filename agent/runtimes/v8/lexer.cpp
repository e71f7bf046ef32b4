#include "agent/runtimes/v8/lexer.h"

#include <cctype>

namespace memscout::runtimes::v8 {
namespace {

constexpr std::size_t kLongestWord = 128;
constexpr std::size_t kMostOpenBraces = 4096;

}  // namespace

void Lexer::read(std::string_view text) {
  for (const char letter : text) {
    switch (state_) {
      case State::code:
        in_code(letter);
        break;
      case State::slash:
        after_slash(letter);
        break;
      case State::line_comment:
        if (letter == '\n') state_ = State::code;
        break;
      case State::block_comment:
        if (previous_ == '*' && letter == '/') state_ = State::code;
        previous_ = letter;
        break;
      case State::quoted:
      case State::character_class:
        in_quotes(letter);
        break;
    }
  }
}

void Lexer::in_code(char letter) {
  if (std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_' || letter == '$') {
    if (word_.size() <= kLongestWord) word_ += letter;
    return;
  }
  if (!word_.empty()) {
    if (std::isdigit(static_cast<unsigned char>(word_.front())) == 0 && word_.size() <= kLongestWord) found_(word_);
    after_value_ = word_ != "return";
    word_.clear();
  }
  if (letter == ' ' || letter == '\t' || letter == '\r' || letter == '\n') return;
  if (letter == '/') {
    state_ = State::slash;
    return;
  }
  after_value_ = letter == ')' || letter == ']';
  if (letter == '{' && braces_.size() < kMostOpenBraces) braces_ += letter;
  if (letter == '}' && !braces_.empty()) {
    letter = braces_.back();
    braces_.pop_back();
  }
  if (letter == '"' || letter == '\'' || letter == '`') {
    state_ = State::quoted;
    quote_ = letter;
    previous_ = 0;
  }
}

void Lexer::after_slash(char letter) {
  previous_ = 0;
  if (letter == '/' || letter == '*') {
    state_ = letter == '/' ? State::line_comment : State::block_comment;
  } else if (after_value_) {
    state_ = State::code;
    in_code(letter);
  } else {
    state_ = State::quoted;
    quote_ = '/';
    in_quotes(letter);
  }
}

void Lexer::in_quotes(char letter) {
  const char previous = std::exchange(previous_, escaped_ ? '\0' : letter);
  if (std::exchange(escaped_, !escaped_ && letter == '\\')) return;
  if (letter == '\n' && quote_ != '`') {
    state_ = State::code;
  } else if (state_ == State::character_class) {
    if (letter == ']') state_ = State::quoted;
  } else if (letter == quote_) {
    state_ = State::code;
    after_value_ = true;
  } else if (quote_ == '/' && letter == '[') {
    state_ = State::character_class;
  } else if (quote_ == '`' && previous == '$' && letter == '{' && braces_.size() < kMostOpenBraces) {
    braces_ += quote_;
    state_ = State::code;
    after_value_ = false;
  }
}

}  // namespace memscout::runtimes::v8
