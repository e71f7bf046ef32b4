#include "agent/runtimes/hotspot/perf_data.h"

#include <array>
#include <cstring>

#include "agent/base/files.h"

namespace memscout::runtimes::hotspot {
namespace {

constexpr std::array<std::uint8_t, 4> kPerfMagic{0xca, 0xfe, 0xc0, 0xc0};
constexpr std::uint8_t kPerfVersion = 2;
constexpr std::uint64_t kLargestCounter = 1ULL << 60;  // so that sums of a few cannot overflow

struct PerfHeader {
  std::array<std::uint8_t, 4> magic;
  std::uint8_t is_little_endian, major_version, minor_version, is_ready;
  std::uint32_t used, overflow;
  std::uint64_t modified;
  std::uint32_t first_entry, entries;
};

struct PerfEntry {
  std::uint32_t length, name_offset, elements;
  std::uint8_t type, flags, unit, variability;
  std::uint32_t value_offset;
};

template <typename T>
std::optional<T> value_at_start(std::string_view bytes) {
  T value;
  if (bytes.size() < sizeof value) return std::nullopt;
  bytes.copy(reinterpret_cast<char*>(&value), sizeof value);
  return value;
}

std::string_view up_to_nul(std::string_view text) { return text.substr(0, text.find('\0')); }

}  // namespace

Result<PerfData> PerfData::parse(std::span<const std::byte> block) {
  std::string_view rest(reinterpret_cast<const char*>(block.data()), block.size());
  const auto header = value_at_start<PerfHeader>(rest);
  if (!header || header->magic != kPerfMagic || header->first_entry > rest.size())
    return fail("its counters cannot be read");
  if (header->major_version != kPerfVersion)
    return fail("its counters have the unknown format {}", header->major_version);
  PerfData data;
  rest.remove_prefix(header->first_entry);
  for (std::uint32_t index = 0; index < header->entries; ++index) {
    const auto entry = value_at_start<PerfEntry>(rest);
    if (!entry || entry->length > rest.size() || entry->name_offset >= entry->value_offset ||
        entry->value_offset >= entry->length)
      break;
    const auto bytes = rest.substr(0, entry->length);
    const auto name = up_to_nul(bytes.substr(entry->name_offset));
    if (name.starts_with("sun.gc.") || name.starts_with("java.") || name == "sun.cls.loadedBytes")
      data.values_[name] = bytes.substr(entry->value_offset);
    rest.remove_prefix(entry->length);
  }
  return data;
}

std::optional<std::uint64_t> PerfData::number(std::string_view name) const {
  const auto found = values_.find(name);
  const auto value = found == values_.end() ? std::nullopt : value_at_start<std::uint64_t>(found->second);
  return value < kLargestCounter ? value : std::nullopt;
}

std::string_view PerfData::text(std::string_view name) const {
  const auto found = values_.find(name);
  return found == values_.end() ? std::string_view() : up_to_nul(found->second);
}

std::optional<Bytes> size_option(std::string_view arguments, std::string_view option) {
  const auto start = arguments.rfind(option);
  if (start == std::string_view::npos) return std::nullopt;
  arguments.remove_prefix(start + option.size());
  auto value = take_until(arguments, ' ');
  const auto unit = value.empty() ? std::string_view::npos : std::string_view("kKmMgGtT").find(value.back());
  const auto shift = unit == std::string_view::npos ? 0 : 10 * (unit / 2 + 1);
  const auto number = parse_number(value.substr(0, value.size() - (shift > 0 ? 1 : 0)));
  return number && *number < kLargestCounter >> shift ? std::optional(*number << shift) : std::nullopt;
}

}  // namespace memscout::runtimes::hotspot
