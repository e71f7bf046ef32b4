#include "agent/profile/heap/cpython/code_names.h"

#include <algorithm>
#include <cctype>

namespace memscout::profile::cpython {
namespace {

constexpr std::size_t kMostCodes = 60'000;
constexpr std::size_t kMostUsedNames = 100'000;
constexpr std::size_t kMostKnownNames = 4096;
/// With the walk's own reads, this leaves enough for the sample of pages.
constexpr Bytes kMostReadByNow = 144 * kMiB;

}  // namespace

void CodeNames::forget_code() {
  unread_code_ = std::vector<Address>();
  used_names_ = std::unordered_set<Address>();
}

void CodeNames::add_code(Address code) {
  if (unread_code_.size() < kMostCodes) unread_code_.push_back(code);
}

bool CodeNames::is_in_code(Objects& objects, Address name) {
  const auto hash = std::hash<std::string>{}(objects.text_at(name));
  if (const auto known = known_.find(hash); known != known_.end()) return known->second;
  auto& memory = objects.memory();
  // In the order of the walk, which met the program's own code first. Names are interned, so addresses tell them apart.
  std::size_t read = 0;
  while (!used_names_.contains(name) && read < unread_code_.size() && used_names_.size() < kMostUsedNames &&
         memory.bytes_read() < kMostReadByNow) {
    const auto code = unread_code_[read++];
    if (!objects.at(code, Kind::code)) continue;
    for (const auto used : objects.items_at(memory.pointer(code + objects.layout().code.names)))
      used_names_.insert(used);
  }
  unread_code_.erase(unread_code_.begin(), unread_code_.begin() + static_cast<std::ptrdiff_t>(read));
  const bool is_used = used_names_.contains(name);
  if ((is_used || unread_code_.empty()) && !memory.spent() && known_.size() < kMostKnownNames) known_[hash] = is_used;
  return is_used;
}

std::string identifier_or_nothing(std::string text) {
  const auto may_be_in_name = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
  if (!std::ranges::all_of(text, may_be_in_name)) text.clear();
  return text;
}

}  // namespace memscout::profile::cpython
