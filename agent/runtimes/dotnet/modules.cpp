#include "agent/runtimes/dotnet/modules.h"

#include <algorithm>
#include <array>
#include <bit>

namespace memscout::runtimes::dotnet {
namespace {

constexpr std::size_t kMostModules = 2048;
constexpr std::size_t kMostTypesOfModule = 1 << 16;
/// A Module has less than 1,300 bytes in the builds that were tried, and an AppDomain's list is within 2,600.
constexpr Bytes kLargestModule = 2 * kKiB, kLargestAppDomain = 4 * kKiB;

/// ArrayListBase, from src/coreclr/inc/arraylist.h, has its count and then its first block.
struct ArrayListBlock {
  Address next = 0;
  std::uint32_t block_size = 0, padding = 0;
};
constexpr std::uint32_t kFirstBlockSize = 5;

struct LookupMap {
  Address next = 0, table = 0;
  std::uint32_t count = 0, padding = 0;
};

Address module_of_domain_assembly(Memory& memory, unsigned version, Address domain_assembly) {
  const Bytes module_in_assembly = version == 8 ? 24 : 16;  // Assembly::m_pModule
  return memory.pointer(memory.pointer(domain_assembly) + module_in_assembly);
}

Address first_in_list(Memory& memory, Address list) { return memory.pointer(list + kWord + sizeof(ArrayListBlock)); }

Address follow_path(Memory& memory, Address from, std::span<const Bytes> path) {
  for (const auto offset : path) from = memory.pointer(from + offset);
  return from;
}

std::optional<Bytes> first_offset(Bytes end, const auto& fits) {
  for (Bytes offset = 0; offset < end; offset += kWord) {
    if (fits(offset)) return offset;
  }
  return std::nullopt;
}

/// System.Object is the one class without a parent.
Address find_object_type(Memory& memory, const Layout& layout) {
  constexpr std::uint32_t kSmallestObject = 24;
  constexpr std::uint16_t kVirtualsOfObject = 4;
  for (const auto variable : layout.dac_table) {
    const auto table = memory.read<MethodTable>(memory.pointer(variable));
    if (table && table->parent == 0 && table->base_size == kSmallestObject && table->num_virtuals == kVirtualsOfObject)
      return memory.pointer(variable);
  }
  return 0;
}

Address find_assemblies(Memory& memory, const Layout& layout, Address core_library) {
  for (const auto variable : layout.dac_table) {
    const auto domain = memory.pointer(variable);
    const auto offset = first_offset(domain != 0 ? kLargestAppDomain : 0, [&](Bytes at) {
      const auto block = memory.read<ArrayListBlock>(domain + at + kWord);
      return block && block->block_size == kFirstBlockSize &&
             module_of_domain_assembly(memory, layout.version, first_in_list(memory, domain + at)) == core_library;
    });
    if (offset) return domain + *offset;
  }
  return 0;
}

/// Module::m_pPEAssembly, PEAssembly::m_PEImage, the loaded one of PEImage::m_pLayouts, and PEDecoder::m_base.
std::vector<Bytes> find_path_to_image(Memory& memory, Address core_library) {
  constexpr Bytes kLargestPeImage = 256;
  std::vector<Bytes> path;
  const auto leads_to_image = [&](Bytes pe_assembly) {
    return first_offset(kLargestPeImage, [&](Bytes image_layout) {
      path = {pe_assembly, kWord, image_layout, kWord};
      const auto metadata = Metadata::read(memory, follow_path(memory, core_library, path));
      return metadata && metadata->module_name() == "System.Private.CoreLib.dll";
    });
  };
  return first_offset(kLargestModule, leads_to_image) ? path : std::vector<Bytes>();
}

/// In .NET 8 each of the five lowest bits of MTFlags2 stands for a slot. Two places for slots lie before the table of
/// virtual methods, and the others after it.
constexpr std::uint32_t kHasModuleOverride = 0x10, kMultipurposeSlots = 0x1f;
constexpr int kFixedSlots = 2;

Address multipurpose_slot(Address type, const MethodTable& table, int slot) {
  constexpr int kVirtualsPerChunk = 8;
  const auto chunks = slot < kFixedSlots ? 0 : (table.num_virtuals + kVirtualsPerChunk - 1) / kVirtualsPerChunk;
  return type + offsetof(MethodTable, per_inst_info) + (slot + chunks) * kWord;
}

}  // namespace

std::uint32_t type_def_row(const MethodTable& table, unsigned version) {
  return table.flags2 >> (version == 8 ? 16 : 8);
}

Result<LoaderLayout> find_loader(Memory& memory, const Layout& layout) {
  const auto object = find_object_type(memory, layout);
  const auto table = memory.read<MethodTable>(object);
  if (!table) return misfit(layout, "type system");
  const auto core = table->module;
  const auto is_type_def_map = [&](Bytes at) {
    const auto map = memory.read<LookupMap>(core + at);
    return map && memory.pointer(map->table + type_def_row(*table, layout.version) * kWord) == object;
  };
  const auto type_def_map =
      layout.module_type_def_map ? layout.module_type_def_map : first_offset(kLargestModule, is_type_def_map);
  LoaderLayout found{
      .version = layout.version,
      .assemblies = find_assemblies(memory, layout, core),
      .type_def_map = type_def_map.value_or(0),
      .path_to_image = layout.module_base ? std::vector{*layout.module_base} : find_path_to_image(memory, core)};
  if (!is_type_def_map(found.type_def_map) || found.assemblies == 0 || found.path_to_image.empty())
    return misfit(layout, "list of modules");
  if (layout.version > 8) return found;

  const auto domain_assembly = first_in_list(memory, found.assemblies);
  const auto local = first_offset(
      kLargestModule, [&](Bytes at) { return memory.pointer(memory.pointer(core + at)) == domain_assembly; });
  if (!local) return misfit(layout, "table of static fields");
  found.domain_local_module = *local;
  return found;
}

std::vector<Address> Modules::list() {
  std::vector<Address> modules;
  auto left = std::min<std::size_t>(memory_.read<std::uint32_t>(layout_.assemblies).value_or(0), kMostModules);
  for (auto at = layout_.assemblies + kWord; left > 0;) {
    const auto block = memory_.read<ArrayListBlock>(at);
    if (!block || block->block_size == 0) break;
    const auto count = std::min<std::size_t>(block->block_size, left);
    for (const auto assembly : memory_.read_array<Address>(at + sizeof(ArrayListBlock), count)) {
      if (const auto module = module_of_domain_assembly(memory_, layout_.version, assembly)) modules.push_back(module);
    }
    left -= count;
    at = block->next;
  }
  return modules;
}

const Modules::Record& Modules::record_of(Address module) {
  static const Record kUnknown;
  if (records_.size() >= kMostModules && !records_.contains(module)) return kUnknown;
  const auto [found, is_new] = records_.try_emplace(module);
  auto& record = found->second;
  if (!is_new) return record;
  record.metadata = Metadata::read(memory_, follow_path(memory_, module, layout_.path_to_image));
  if (!record.metadata) return record;
  const auto name = record.metadata->module_name();
  if (record.metadata->has_entry_point()) {
    record.author = graph::Author::program;
  } else if (!name.starts_with("System.") && !name.starts_with("Microsoft.")) {
    record.author = graph::Author::package;
  }
  return record;
}

std::vector<Address> Modules::defined_types(Address module) {
  const auto map = memory_.read<LookupMap>(module + layout_.type_def_map);
  if (!map) return {};
  auto types = memory_.read_array<Address>(map->table, std::min<std::size_t>(map->count, kMostTypesOfModule));
  std::erase(types, 0);
  return types;
}

/// Module::m_pAvailableTypeParams is a DacEnumerableHashTable, from src/coreclr/vm/dacenumerablehash.h.
std::vector<Address> Modules::instantiated_types(Address module) {
  const Bytes after_type_def_map = layout_.version == 8 ? 216 : 184;
  constexpr Bytes kBuckets = 16, kEntryNext = 8;
  constexpr std::size_t kSpecialSlots = 3;  // the first has the number of buckets
  constexpr Address kEndOfChain = 1, kFlagOfEntry = 1;
  const auto table = memory_.pointer(module + layout_.type_def_map + after_type_def_map);
  if (memory_.pointer(table) != module) return {};
  const auto buckets = memory_.pointer(table + kBuckets);
  std::vector<Address> types;
  for (auto entry : memory_.read_array<Address>(buckets + kSpecialSlots * kWord,
                                                std::min<std::size_t>(memory_.pointer(buckets), kMostTypesOfModule))) {
    for (; entry != 0 && (entry & kEndOfChain) == 0 && types.size() < kMostTypesOfModule;
         entry = memory_.pointer(entry + kEntryNext))
      types.push_back(memory_.pointer(entry) & ~kFlagOfEntry);
  }
  std::ranges::sort(types);  // the order of the buckets changes as the table grows
  return types;
}

Address Modules::defining_module(Address type, const MethodTable& table) {
  if (layout_.version > 8 || (table.flags2 & kHasModuleOverride) == 0) return table.module;
  return memory_.pointer(multipurpose_slot(type, table, std::popcount(table.flags2 & (kHasModuleOverride - 1))));
}

Address Modules::gc_statics_of(Address type, const MethodTable& table) {
  if (layout_.version > 8) {
    struct DynamicStaticsInfo {
      Address gc_statics = 0, non_gc_statics = 0, method_table = 0;
    };
    constexpr Address kNotInitialized = 1;
    const auto info = memory_.read<DynamicStaticsInfo>(table.auxiliary_data - sizeof(DynamicStaticsInfo));
    return info && info->method_table == type ? info->gc_statics & ~kNotInitialized : 0;
  }
  struct DomainLocalModule {
    Address domain_assembly = 0, dynamic_class_table = 0, dynamic_entries = 0, thunk_table = 0, gc_statics = 0;
  };
  constexpr std::uint32_t kStaticsMask = 6, kGenericStatics = 4;
  constexpr Bytes kDynamicClassInfoBytes = 16;
  const auto local = memory_.read<DomainLocalModule>(memory_.pointer(table.module + layout_.domain_local_module));
  if (!local || (table.flags & kStaticsMask) == 0) return local ? local->gc_statics : 0;
  if ((table.flags & kGenericStatics) == 0) return 0;  // its assembly can be unloaded, and keeps them behind a handle
  // GenericsStaticsInfo follows the slots, and its second word is m_DynamicTypeID.
  const auto slots = std::max(std::popcount(table.flags2 & kMultipurposeSlots), kFixedSlots);
  const auto id = memory_.pointer(multipurpose_slot(type, table, slots) + kWord);
  if (id >= local->dynamic_entries) return 0;
  return memory_.pointer(memory_.pointer(local->dynamic_class_table + id * kDynamicClassInfoBytes));
}

}  // namespace memscout::runtimes::dotnet
