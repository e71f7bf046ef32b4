#include "agent/runtimes/hotspot/fields.h"

#include <algorithm>
#include <bit>
#include <cctype>
#include <map>

#include "agent/base/text.h"

namespace memscout::runtimes::hotspot {
namespace {

constexpr std::size_t kLongestSymbol = 400;
constexpr std::uint32_t kMostFields = 4096;  // of one class; only generated tables of constants have more
constexpr Offset kArrayData = 4;             // in the metadata's arrays, after the length
constexpr std::uint32_t kStaticAccess = 0x8;

/// A field, with its name and descriptor as indexes into the constant pool.
struct FieldRecord {
  std::uint32_t name = 0, descriptor = 0, offset = 0, access = 0;
};

/// Until JDK 20, a field is six 16-bit numbers.
std::vector<FieldRecord> table_records(Memory& memory, Address table, std::uint32_t count) {
  struct Row {
    std::uint16_t access, name, descriptor, initial_value, offset_low, offset_high;
  };
  constexpr unsigned kTagBits = 2;
  std::vector<FieldRecord> records;
  for (const auto& row : memory.read_array<Row>(table + kArrayData, std::min(count, kMostFields))) {
    const auto offset = (std::uint32_t{row.offset_high} << 16 | row.offset_low) >> kTagBits;
    records.push_back({row.name, row.descriptor, offset, row.access});
  }
  return records;
}

std::vector<FieldRecord> stream_records(Memory& memory, Address stream, std::uint32_t optional_parts) {
  constexpr std::uint32_t kLongestStream = 16 * kMostFields;
  const auto length = std::min(memory.read<std::uint32_t>(stream).value_or(0), kLongestStream);
  const auto content = memory.read_array<std::uint8_t>(stream + kArrayData, length);
  std::span<const std::uint8_t> bytes(content);
  const auto declared = std::min(take_packed(bytes), kMostFields);
  take_packed(bytes);  // how many the JVM has added after them
  std::vector<FieldRecord> records;
  while (records.size() < declared && !bytes.empty()) {
    records.push_back({take_packed(bytes), take_packed(bytes), take_packed(bytes), take_packed(bytes)});
    for (int parts = std::popcount(take_packed(bytes) & optional_parts); parts > 0; --parts) take_packed(bytes);
  }
  return records;
}

}  // namespace

/// The metadata of an unloaded class is reused for anything, so only what could be a name is taken for one.
std::string read_symbol(Memory& memory, const ClassLayout& layout, Address symbol) {
  const auto length = memory.read<std::uint16_t>(symbol + layout.symbol_length).value_or(0);
  const auto text = memory.read_array<char>(symbol + layout.symbol_text, length <= kLongestSymbol ? length : 0);
  const bool plausible = std::ranges::all_of(text, [](unsigned char letter) {
    return letter >= 0x80 || std::isalnum(letter) != 0 ||
           std::string_view("_$/[;+-.<>").find(static_cast<char>(letter)) != std::string_view::npos;
  });
  return plausible ? printable({text.data(), text.size()}) : std::string();
}

/// It has up to five bytes, none of them 0, of which all but the last are above 191.
std::uint32_t take_packed(std::span<const std::uint8_t>& bytes) {
  constexpr unsigned kLongest = 5, kBitsEach = 6, kHighestLast = 191;
  std::uint32_t sum = 0;
  for (unsigned index = 0; index < kLongest && !bytes.empty(); ++index) {
    const std::uint32_t byte = bytes.front();
    bytes = bytes.subspan(1);
    sum += (byte - 1) << (kBitsEach * index);
    if (byte <= kHighestLast) break;
  }
  return sum;
}

std::vector<Field> read_fields(Memory& memory, const ClassLayout& layout, Address klass) {
  const auto table = memory.pointer(klass + layout.fields);
  const auto records =
      layout.field_count
          ? table_records(memory, table, memory.read<std::uint16_t>(klass + *layout.field_count).value_or(0))
          : stream_records(memory, table, layout.optional_field_parts);
  const auto constants = memory.pointer(klass + layout.constants) + layout.first_constant;
  const auto symbol = [&](std::uint32_t index) { return memory.pointer(constants + index * sizeof(Address)); };
  std::vector<Field> fields;
  fields.reserve(records.size());
  for (const auto& record : records) {
    fields.push_back({.name = read_symbol(memory, layout, symbol(record.name)),
                      .offset = record.offset,
                      .type = memory.read<char>(symbol(record.descriptor) + layout.symbol_text).value_or(0),
                      .is_static = (record.access & kStaticAccess) != 0});
  }
  return fields;
}

std::string read_class_name(Memory& memory, const ClassLayout& layout, Address klass) {
  static const std::map<std::string, std::string> primitives{{"B", "byte"},  {"C", "char"},   {"D", "double"},
                                                             {"F", "float"}, {"I", "int"},    {"J", "long"},
                                                             {"S", "short"}, {"Z", "boolean"}};
  auto name = read_symbol(memory, layout, memory.pointer(klass + layout.name));
  const auto dimensions = name.find_first_not_of('[');
  if (dimensions == std::string::npos) return {};
  if (dimensions > 0) {
    name.erase(0, dimensions);
    const auto primitive = primitives.find(name);
    if (primitive == primitives.end() && !(name.starts_with('L') && name.ends_with(';'))) return {};
    name = primitive != primitives.end() ? primitive->second : name.substr(1, name.size() - 2);
  }
  name = name.substr(0, name.find("+0x"));  // a lambda's class has its address in its name
  std::ranges::replace(name, '/', '.');
  for (std::size_t count = 0; count < dimensions; ++count) name += "[]";
  return name;
}

}  // namespace memscout::runtimes::hotspot
