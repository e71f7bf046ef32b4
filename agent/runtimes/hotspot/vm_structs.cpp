#include "agent/runtimes/hotspot/vm_structs.h"

#include <algorithm>

namespace memscout::runtimes::hotspot {
namespace {

constexpr std::uint64_t kMostTableRows = 4096;  // the longest table, of flags, has about 1,300
constexpr std::size_t kLongestEntryName = 160;

/// One table, whose own layout is given by variables named like gHotSpotVMStructEntryArrayStride.
class VmTable {
 public:
  VmTable(Memory& memory, const Memory::Symbols& symbols, std::string_view kind)
      : memory_(memory), symbols_(symbols), prefix_(fmt::format("gHotSpotVM{}", kind)) {}

  [[nodiscard]] std::uint64_t column(std::string_view name) const {
    return variable(fmt::format("Entry{}Offset", name));
  }

  /// Calls `visit` with the address and name of each row, up to the one without a name.
  void each_row(std::string_view name_column, const auto& visit) const {
    const auto first = variable("s");
    const auto stride = variable("EntryArrayStride");
    const auto name_at = column(name_column);
    for (std::uint64_t index = 0; index < kMostTableRows && stride > 0; ++index) {
      const auto row = first + index * stride;
      const auto name = memory_.read_text(memory_.pointer(row + name_at), kLongestEntryName);
      if (!name) return;
      visit(row, *name);
    }
  }

 private:
  [[nodiscard]] std::uint64_t variable(const std::string& suffix) const {
    const auto found = symbols_.find(prefix_ + suffix);
    return found == symbols_.end() ? 0 : memory_.pointer(found->second);
  }

  Memory& memory_;
  const Memory::Symbols& symbols_;
  std::string prefix_;
};

}  // namespace

Result<VmStructs> VmStructs::read(Memory& memory) {
  const auto symbols = memory.symbols(memory.library("libjvm.so"), {"gHotSpotVM"});
  if (symbols.empty()) return fail("its libjvm.so is not HotSpot's, or cannot be opened");
  VmStructs tables;
  auto& entries = tables.entries_;

  const VmTable fields(memory, symbols, "Struct");
  const auto name_at = fields.column("FieldName");
  const auto type_at = fields.column("TypeString");
  const auto static_at = fields.column("IsStatic");
  const auto offset_at = fields.column("Offset");
  const auto address_at = fields.column("Address");
  fields.each_row("TypeName", [&](Address row, const std::string& type) {
    const auto name = memory.read_text(memory.pointer(row + name_at), kLongestEntryName);
    const bool is_static = memory.read<std::int32_t>(row + static_at).value_or(0) != 0;
    const bool is_handle = memory.read_text(memory.pointer(row + type_at), kLongestEntryName) == "OopHandle";
    if (name) entries[type + "::" + *name] = {memory.pointer(row + (is_static ? address_at : offset_at)), is_handle};
  });

  const VmTable types(memory, symbols, "Type");
  types.each_row("TypeName", [&, size_at = types.column("Size")](Address row, const std::string& name) {
    entries[name] = {memory.pointer(row + size_at)};
  });
  const VmTable ints(memory, symbols, "IntConstant");
  ints.each_row("Name", [&, value_at = ints.column("Value")](Address row, const std::string& name) {
    entries[name] = {memory.read<std::uint32_t>(row + value_at).value_or(0)};
  });
  const VmTable longs(memory, symbols, "LongConstant");
  longs.each_row("Name", [&, value_at = longs.column("Value")](Address row, const std::string& name) {
    entries[name] = {memory.pointer(row + value_at)};
  });
  tables.read_flags(memory);
  return tables;
}

void VmStructs::read_flags(Memory& memory) {
  const auto first = memory.pointer(need({"JVMFlag::flags", "Flag::flags"}));
  const auto count = memory.pointer(need({"JVMFlag::numFlags", "Flag::numFlags"}));
  const auto stride = need({"JVMFlag", "Flag"});
  const auto name_at = need({"JVMFlag::_name", "Flag::_name"});
  const auto value_at = need({"JVMFlag::_addr", "Flag::_addr"});
  for (std::uint64_t index = 0; index < std::min(count, kMostTableRows); ++index) {
    const auto row = first + index * stride;
    if (const auto name = memory.read_text(memory.pointer(row + name_at), kLongestEntryName)) {
      entries_["-XX:" + *name] = {memory.pointer(row + value_at)};
    }
  }
}

std::optional<std::uint64_t> VmStructs::find(Names names) const {
  for (const auto name : names) {
    if (const auto found = entries_.find(name); found != entries_.end()) return found->second.value;
  }
  return std::nullopt;
}

std::uint64_t VmStructs::need(Names names) {
  const auto found = find(names);
  if (!found && missing_.empty()) missing_ = *names.begin();
  return found.value_or(0);
}

bool VmStructs::is_handle(std::string_view field) const {
  const auto found = entries_.find(field);
  return found != entries_.end() && found->second.is_handle;
}

}  // namespace memscout::runtimes::hotspot
