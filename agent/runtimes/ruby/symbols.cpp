#include "agent/runtimes/ruby/symbols.h"

namespace memscout::runtimes::ruby {

const std::string& Symbols::text_of(Serial serial) {
  // An array of arrays, each with a string and a symbol for so many serials.
  constexpr Serial kIdEntryUnit = 512;
  constexpr std::uint64_t kIdEntrySize = 2;
  const auto [known, is_new] = texts_.try_emplace(serial);
  if (!is_new) return known->second;
  auto& memory = objects_.memory();
  const auto item = [&](std::uint64_t value, std::uint64_t index) {
    const auto array = objects_.at(value, Type::array);
    const auto items = array ? objects_.items_of(*array) : Items();
    return index < items.count ? memory.pointer(items.first + index * kWord) : 0;
  };
  const auto unit = item(memory.pointer(ids_), serial / kIdEntryUnit);
  return known->second = objects_.text_at(item(unit, serial % kIdEntryUnit * kIdEntrySize));
}

Serial Symbols::serial_of_symbol(std::uint64_t value) {
  constexpr std::uint64_t kSymbolFlag = 0x0c;
  if ((value & 0xff) == kSymbolFlag) return serial_of(value >> 8);
  const auto dynamic = objects_.at(value, Type::symbol);
  return dynamic ? serial_of(dynamic->words[4]) : 0;
}

}  // namespace memscout::runtimes::ruby
