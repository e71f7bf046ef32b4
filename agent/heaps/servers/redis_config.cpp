#include "agent/heaps/servers/redis_config.h"

#include <algorithm>

namespace memscout::heaps {
namespace {

/// The pointer to the value is the eighth word of an entry in Redis 7.
constexpr std::size_t kMostWordsBeforeValue = 12;

bool is_constant_of(const Region* region, const Region& program) {
  return region != nullptr && region->inode == program.inode && !region->writable;
}

}  // namespace

std::optional<Address> find_redis_maxmemory(Memory& memory) {
  const auto* program = memory.program();
  if (program == nullptr) return std::nullopt;
  const auto is_variable = [&memory](Address address) {
    const auto* region = memory.region_at(address);
    return region != nullptr && region->writable;
  };
  for (const auto& data : memory.regions()) {
    if (data.inode != program->inode || !data.writable) continue;
    const auto words = memory.read_array<Address>(data.start, data.bytes() / sizeof(Address));
    for (std::size_t at = 0; at + kMostWordsBeforeValue < words.size(); ++at) {
      if (!is_constant_of(memory.region_at(words[at]), *program) || memory.read_text(words[at], 16) != "maxmemory")
        continue;
      const auto entry = std::span(words).subspan(at, kMostWordsBeforeValue);
      const auto value = std::ranges::find_if(entry, is_variable);
      const auto is_function = [&memory](Address address) {
        const auto* region = memory.region_at(address);
        return region != nullptr && region->executable;
      };
      // Other tables have the same name, but not the functions that set, get and rewrite it.
      if (value != entry.end() && std::count_if(entry.begin() + 1, value, is_function) >= 3) return *value;
    }
  }
  return std::nullopt;
}

}  // namespace memscout::heaps
