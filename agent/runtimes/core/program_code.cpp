#include "agent/runtimes/core/program_code.h"

#include <algorithm>
#include <utility>

namespace memscout::runtimes {
namespace {

constexpr Bytes kMostSourceBytes = 4 * ProgramCode::kSourceBytesPerRound;
constexpr std::size_t kMostCodeWords = 250'000;  // 2 MB of hashes

std::size_t hash_of_word(std::string_view word) { return std::hash<std::string_view>{}(word); }

}  // namespace

ProgramCode ProgramCode::with_every_word() {
  ProgramCode code;
  code.has_every_word_ = true;
  return code;
}

void ProgramCode::add_source(std::string_view text, const Lexer& lexer) {
  read_in_round_ += text.size();
  const bool calls_or_defines_something = text.find('(') != std::string_view::npos;
  if (calls_or_defines_something) lexer(text, [this](std::string_view word) { add_word(word); });
}

void ProgramCode::add_word(std::string_view word) {
  if (!word.empty() && first_.size() + later_.size() + added_.size() < kMostCodeWords && !has(word)) {
    added_.insert(hash_of_word(word));
  }
}

bool ProgramCode::has_room() const { return read_in_round_ < kSourceBytesPerRound && read_before_ < kMostSourceBytes; }

bool ProgramCode::end_round(bool complete) {
  auto& hashes = first_reading_is_over_ ? later_ : first_;
  const auto older = std::ssize(hashes);
  hashes.insert(hashes.end(), added_.begin(), added_.end());
  std::sort(hashes.begin() + older, hashes.end());
  std::ranges::inplace_merge(hashes, hashes.begin() + older);
  added_ = std::unordered_set<std::size_t>();
  read_before_ += std::exchange(read_in_round_, 0);
  first_reading_is_over_ = first_reading_is_over_ || complete || !has_room();
  return first_reading_is_over_;
}

bool ProgramCode::had_at_first(std::string_view word) const {
  return has_every_word_ || std::ranges::binary_search(first_, hash_of_word(word));
}

bool ProgramCode::has(std::string_view word) const {
  return had_at_first(word) || std::ranges::binary_search(later_, hash_of_word(word));
}

}  // namespace memscout::runtimes
