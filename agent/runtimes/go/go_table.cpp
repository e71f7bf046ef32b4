#include "agent/runtimes/go/go_table.h"

#include <algorithm>
#include <array>
#include <ranges>
#include <span>

namespace memscout::runtimes::go {
namespace {

constexpr std::uint32_t kGo118Magic = 0xfffffff0;
constexpr std::uint32_t kGo120Magic = 0xfffffff1;
constexpr std::uint32_t kGoAbsent = 0xffffffff;

/// runtime.pcHeader. Its offsets count from itself.
struct GoHeader {
  std::uint32_t magic;
  std::uint8_t padding[2], instruction_bytes, pointer_bytes;
  std::uint64_t functions, source_files, text, names, units, files, values, index;
};

/// Words of runtime.moduledata. Go 1.20 put two more before `function data`.
enum GoModuleWord { kHeader, kNames, kText = 22, kPlainData = 24, kBss = 28, kBssEnd = 31, kFunctionData = 38 };
using GoModule = std::array<std::uint64_t, 45>;

/// Go 1.27 put three more words before it, and kept the table's magic. There it is followed by the address of the
/// table's end. Earlier versions have the length and capacity of a short list in those two places.
std::uint64_t function_data_of(const GoModule& module, bool since_1_20) {
  constexpr std::size_t kSince127 = kFunctionData + 5;
  const bool since_1_27 = module[kSince127 + 1] > module[kHeader] && module[kSince127 + 1] >= module[kSince127];
  if (!since_1_20) return module[kFunctionData];
  return module[since_1_27 ? kSince127 : kFunctionData + 2];
}

/// It is the one place where a pointer to the header is followed by a pointer to the names just behind it.
std::optional<std::pair<GoModule, GoHeader>> find_go_module(const RawFile& memory, AddressRange range) {
  constexpr std::uint64_t kBatchWords = 8192;
  constexpr std::uint64_t kLongestHeader = 256;
  // Counted from the start, since a damaged range can end where addresses wrap around.
  for (std::uint64_t done = 0; done < range.end - range.start; done += kBatchWords * 8) {
    const auto start = (range.start & ~7ULL) + done;
    const auto words = memory.read_some<std::uint64_t>(start, kBatchWords + 1);
    for (std::size_t at = 0; at + 1 < words.size(); ++at) {
      const auto gap = words[at + kNames] - words[at + kHeader];
      if (gap < sizeof(GoHeader) || gap > kLongestHeader) continue;
      const auto header = memory.read<GoHeader>(words[at]);
      if (!header || (header->magic != kGo118Magic && header->magic != kGo120Magic) || header->names != gap) continue;
      if (const auto module = memory.read<GoModule>(start + at * 8)) return std::pair(*module, *header);
    }
  }
  return std::nullopt;
}

std::optional<std::uint32_t> take_varint(std::span<const std::uint8_t>& bytes) {
  std::uint32_t value = 0;
  for (unsigned shift = 0; shift < 32 && !bytes.empty(); shift += 7) {
    const auto byte = bytes.front();
    bytes = bytes.subspan(1);
    value |= (byte & 0x7fU) << shift;
    if (byte < 0x80) return value;
  }
  return std::nullopt;
}

}  // namespace

/// The start of runtime._func.
struct GoTable::Function {
  std::uint32_t entry, name, arguments, defer_return, sp_table, file_table, line_table, tables, unit;
  std::uint32_t offset;  ///< Ours: where it is, from `index_`.
};

bool is_go(const ElfFile& elf) {
  return std::ranges::any_of(std::array{".go.buildinfo", ".note.go.buildid", ".gopclntab"},
                             [&](const char* name) { return elf.section(name) != nullptr; });
}

Result<GoTable> GoTable::find(const ElfFile& elf, const RawFile& memory, std::uint64_t bias) {
  // It is among the variables, which end the last writable segment.
  constexpr Bytes kMostSearched = 16 * kMiB;
  const auto segment = std::find_if(elf.segments().rbegin(), elf.segments().rend(), [](const Elf64_Phdr& next) {
    return next.p_type == PT_LOAD && (next.p_flags & PF_W) != 0 && next.p_filesz > 0;
  });
  if (segment == elf.segments().rend()) return fail("it has no variables");
  const auto end = bias + segment->p_vaddr + segment->p_filesz;
  const auto found = find_go_module(memory, {end - std::min(segment->p_filesz, kMostSearched), end});
  const auto start = found ? elf.offset_of(found->first[kHeader] - bias) : std::nullopt;
  if (!start) return fail("it has no function table of Go 1.18 or later");

  const auto& [module, header] = *found;
  GoTable table(elf.raw());
  table.since_1_20_ = header.magic == kGo120Magic;
  table.instruction_bytes_ = header.instruction_bytes;
  table.functions_ = header.functions;
  table.text_ = module[kText] - bias;
  table.plain_data_ = {module[kPlainData] - bias, module[kPlainData + 1] - bias};
  table.zeroed_data_ = {module[kBss] - bias, module[kBssEnd] - bias};
  table.names_ = *start + header.names;
  table.units_ = *start + header.units;
  table.files_ = *start + header.files;
  table.values_ = *start + header.values;
  table.index_ = *start + header.index;
  table.function_data_ = elf.offset_of(function_data_of(module, table.since_1_20_) - bias);
  return table;
}

std::uint32_t GoTable::word(std::uint64_t offset) const {
  return file_->read<std::uint32_t>(offset).value_or(kGoAbsent);
}

std::optional<GoTable::Function> GoTable::function_at(std::uint64_t address) const {
  // The index is pairs of a function's entry and its record, and ends with the end of the code.
  const auto rows = std::views::iota(std::uint32_t{0}, static_cast<std::uint32_t>(functions_ + 1));
  const auto behind =
      std::ranges::partition_point(rows, [&](auto row) { return text_ + word(index_ + row * 8ULL) <= address; });
  if (behind == rows.begin() || behind == rows.end()) return std::nullopt;
  const auto offset = word(index_ + (*behind - 1) * 8ULL + 4);
  auto function = file_->read<Function>(index_ + offset);
  if (function) function->offset = offset;
  return function;
}

/// A table is pairs of a change of the value and the length of the code that it then holds for.
std::optional<std::uint32_t> GoTable::value_at(std::uint32_t table, std::uint64_t distance) const {
  constexpr Bytes kLongestTable = 32 * kKiB;
  if (table == 0) return std::nullopt;
  const auto content = file_->read_some<std::uint8_t>(values_ + table, std::min(kLongestTable, 64 + 2 * distance));
  std::span<const std::uint8_t> bytes(content);
  std::uint32_t value = kGoAbsent;
  for (std::uint64_t covered = 0; covered <= distance;) {
    const auto change = take_varint(bytes);
    const auto length = take_varint(bytes);
    if (!change || !length || (*change == 0 && covered > 0)) return std::nullopt;
    value += (*change & 1) != 0 ? ~(*change >> 1) : *change >> 1;
    covered += std::uint64_t{*length} * instruction_bytes_;
  }
  return value == kGoAbsent ? std::nullopt : std::optional(value);
}

std::vector<Frame> GoTable::frames_at(std::uint64_t address) const {
  constexpr std::uint32_t kInlineTable = 2;
  constexpr std::uint32_t kInlineTree = 3;
  constexpr std::size_t kMostInlined = 16;
  const auto function = function_at(address);
  if (!function) return {};
  // The record ends with a count of its data. Offsets of its further tables follow, then offsets of the data.
  const auto tables = index_ + function->offset + (since_1_20_ ? 44 : 40);
  const bool inlines = function_data_ && function->tables > kInlineTable && (word(tables - 4) >> 24) > kInlineTree;
  const auto tree = inlines ? word(tables + (function->tables + kInlineTree) * 4ULL) : kGoAbsent;

  std::vector<Frame> frames;
  for (auto distance = address - text_ - function->entry; frames.size() < kMostInlined;) {
    auto& frame = frames.emplace_back();
    if (const auto file = value_at(function->file_table, distance)) {
      frame.file = file_->read_name(files_ + word(units_ + (std::uint64_t{function->unit} + *file) * 4));
      frame.line = static_cast<int>(value_at(function->line_table, distance).value_or(0));
    }
    const auto call = tree == kGoAbsent ? std::nullopt : value_at(word(tables + kInlineTable * 4), distance);
    if (!call) {
      frame.function = file_->read_name(names_ + function->name);
      break;
    }
    // In runtime.inlinedCall the name is followed by a place in the code that belongs to the call.
    const auto name = *function_data_ + tree + (since_1_20_ ? *call * 16ULL + 4 : *call * 20ULL + 12);
    frame.function = file_->read_name(names_ + word(name));
    distance = word(name + 4);
  }
  return frames;
}

std::map<std::string, AddressRange> GoTable::runtime_functions(std::string_view prefix) const {
  constexpr std::uint64_t kMostSearched = 4096;  // the linker puts the runtime first
  const auto rows = file_->read_some<std::array<std::uint32_t, 2>>(index_, std::min(functions_, kMostSearched) + 1);
  std::map<std::string, AddressRange> found;
  for (std::size_t row = 0; row + 1 < rows.size(); ++row) {
    auto name = file_->read_name(names_ + word(index_ + rows[row][1] + offsetof(Function, name)));
    if (name.starts_with(prefix))
      found.emplace(std::move(name), AddressRange{text_ + rows[row][0], text_ + rows[row + 1][0]});
  }
  return found;
}

std::optional<AddressRange> GoTable::runtime_function(std::string_view name) const {
  const auto found = runtime_functions(name);
  return !found.empty() && found.begin()->first == name ? std::optional(found.begin()->second) : std::nullopt;
}

}  // namespace memscout::runtimes::go
