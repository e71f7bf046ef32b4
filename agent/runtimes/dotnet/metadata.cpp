#include "agent/runtimes/dotnet/metadata.h"

#include <algorithm>
#include <string_view>
#include <vector>

namespace memscout::runtimes::dotnet {
namespace {

// clang-format off
enum TableNumber : std::uint8_t {
  kModule, kTypeRef, kTypeDef, kFieldPtr, kField, kMethodPtr, kMethodDef, kParamPtr, kParam, kInterfaceImpl, kMemberRef,
  kDeclSecurity = 0x0e, kStandAloneSig = 0x11, kEvent = 0x14, kProperty = 0x17, kModuleRef = 0x1a, kTypeSpec,
  kAssembly = 0x20, kAssemblyRef = 0x23, kFile = 0x26, kExportedType, kManifestResource, kNestedClass, kGenericParam,
  kMethodSpec, kGenericParamConstraint,
};
// clang-format on
using RowCounts = std::array<std::uint32_t, 64>;

/// The bytes of a row of each table. They depend on the sizes of the tables and heaps that it refers to.
std::vector<unsigned> row_sizes(const RowCounts& rows, unsigned string, unsigned guid, unsigned blob) {
  const auto coded = [&rows](unsigned tag_bits, std::initializer_list<TableNumber> tables) {
    return std::ranges::any_of(tables, [&](TableNumber table) { return rows[table] >= 1U << (16 - tag_bits); }) ? 4U
                                                                                                                : 2U;
  };
  const auto index = [&coded](TableNumber table) { return coded(0, {table}); };
  const auto type_def_or_ref = coded(2, {kTypeDef, kTypeRef, kTypeSpec});
  const auto method_def_or_ref = coded(1, {kMethodDef, kMemberRef});
  const auto implementation = coded(2, {kFile, kAssemblyRef, kExportedType});
  const auto has_custom_attribute = coded(5, {kMethodDef,        kField,        kTypeRef,
                                              kTypeDef,          kParam,        kInterfaceImpl,
                                              kMemberRef,        kModule,       kDeclSecurity,
                                              kProperty,         kEvent,        kStandAloneSig,
                                              kModuleRef,        kTypeSpec,     kAssembly,
                                              kAssemblyRef,      kFile,         kExportedType,
                                              kManifestResource, kGenericParam, kGenericParamConstraint,
                                              kMethodSpec});
  return {
      2 + string + 3 * guid,                                                              // Module
      coded(2, {kModule, kModuleRef, kAssemblyRef, kTypeRef}) + 2 * string,               // TypeRef
      4 + 2 * string + type_def_or_ref + index(kField) + index(kMethodDef),               // TypeDef
      index(kField),                                                                      // FieldPtr
      2 + string + blob,                                                                  // Field
      index(kMethodDef),                                                                  // MethodPtr
      8 + string + blob + index(kParam),                                                  // MethodDef
      index(kParam),                                                                      // ParamPtr
      4 + string,                                                                         // Param
      index(kTypeDef) + type_def_or_ref,                                                  // InterfaceImpl
      coded(3, {kTypeDef, kTypeRef, kModuleRef, kMethodDef, kTypeSpec}) + string + blob,  // MemberRef
      2 + coded(2, {kField, kParam, kProperty}) + blob,                                   // Constant
      has_custom_attribute + coded(3, {kMethodDef, kMemberRef}) + blob,                   // CustomAttribute
      coded(1, {kField, kParam}) + blob,                                                  // FieldMarshal
      2 + coded(2, {kTypeDef, kMethodDef, kAssembly}) + blob,                             // DeclSecurity
      6 + index(kTypeDef),                                                                // ClassLayout
      4 + index(kField),                                                                  // FieldLayout
      blob,                                                                               // StandAloneSig
      index(kTypeDef) + index(kEvent),                                                    // EventMap
      index(kEvent),                                                                      // EventPtr
      2 + string + type_def_or_ref,                                                       // Event
      index(kTypeDef) + index(kProperty),                                                 // PropertyMap
      index(kProperty),                                                                   // PropertyPtr
      2 + string + blob,                                                                  // Property
      2 + index(kMethodDef) + coded(1, {kEvent, kProperty}),                              // MethodSemantics
      index(kTypeDef) + 2 * method_def_or_ref,                                            // MethodImpl
      string,                                                                             // ModuleRef
      blob,                                                                               // TypeSpec
      2 + coded(1, {kField, kMethodDef}) + string + index(kModuleRef),                    // ImplMap
      4 + index(kField),                                                                  // FieldRVA
      8,                                                                                  // EncLog
      4,                                                                                  // EncMap
      16 + blob + 2 * string,                                                             // Assembly
      4,                                                                                  // AssemblyProcessor
      12,                                                                                 // AssemblyOS
      12 + 2 * blob + 2 * string,                                                         // AssemblyRef
      4 + index(kAssemblyRef),                                                            // AssemblyRefProcessor
      12 + index(kAssemblyRef),                                                           // AssemblyRefOS
      4 + string + blob,                                                                  // File
      8 + 2 * string + implementation,                                                    // ExportedType
      8 + string + implementation,                                                        // ManifestResource
      2 * index(kTypeDef),                                                                // NestedClass
  };
}

struct SectionHeader {
  std::array<char, 8> name{};
  std::uint32_t virtual_size = 0, virtual_address = 0, size_of_raw_data = 0, pointer_to_raw_data = 0;
  std::array<std::uint32_t, 4> rest{};
};

struct CliHeader {
  std::uint32_t cb = 0, runtime_version = 0, metadata_rva = 0, metadata_size = 0, flags = 0, entry_point_token = 0;
};

/// Where the file has a relative virtual address.
Bytes file_offset(const std::vector<SectionHeader>& sections, std::uint32_t rva) {
  const auto found = std::ranges::find_if(
      sections, [rva](const SectionHeader& section) { return rva - section.virtual_address < section.virtual_size; });
  return found == sections.end() ? 0 : Bytes{found->pointer_to_raw_data} + (rva - found->virtual_address);
}

}  // namespace

std::optional<Metadata> Metadata::read(Memory& memory, Address image) {
  constexpr std::uint16_t kDosSignature = 0x5a4d, kPe32Plus = 0x20b, kMostSections = 96;
  constexpr Bytes kLfanew = 60, kNumberOfSections = 6, kSizeOfOptionalHeader = 20, kOptionalHeader = 24;
  constexpr Bytes kCliDirectoryOfPe32 = 208, kCliDirectoryOfPe32Plus = 224;
  constexpr std::uint32_t kCliHeaderBytes = 72, kMetadataSignature = 0x424a5342;
  if (memory.read<std::uint16_t>(image) != kDosSignature) return std::nullopt;
  const auto half = [&memory](Address address) { return memory.read<std::uint16_t>(address).value_or(0); };
  const auto header = image + memory.read<std::uint32_t>(image + kLfanew).value_or(0);
  const auto optional = header + kOptionalHeader;
  const auto sections = memory.read_array<SectionHeader>(optional + half(header + kSizeOfOptionalHeader),
                                                         std::min(half(header + kNumberOfSections), kMostSections));
  const auto cli_rva = memory.read<std::uint32_t>(
      optional + (half(optional) == kPe32Plus ? kCliDirectoryOfPe32Plus : kCliDirectoryOfPe32));
  for (const bool is_flat : {false, true}) {
    const auto place = [&](std::uint32_t rva) { return image + (is_flat ? file_offset(sections, rva) : rva); };
    const auto cli = memory.read<CliHeader>(place(cli_rva.value_or(0)));
    if (!cli || cli->cb != kCliHeaderBytes ||
        memory.read<std::uint32_t>(place(cli->metadata_rva)) != kMetadataSignature)
      continue;
    Metadata metadata(memory);
    metadata.has_entry_point_ = cli->entry_point_token != 0;
    if (metadata.read_streams(place(cli->metadata_rva))) return metadata;
  }
  return std::nullopt;
}

bool Metadata::read_streams(Address root) {
  constexpr Bytes kVersionLength = 12, kLongestStreamName = 32;
  constexpr std::uint16_t kMostStreams = 8;
  struct StreamHeader {
    std::uint32_t offset = 0, size = 0;
  };
  // The version's text is followed by 16 bits of flags, and the number of streams.
  auto at = root + kVersionLength + 4 + memory_->read<std::uint32_t>(root + kVersionLength).value_or(0) + 4;
  Address tables = 0;
  for (auto left = std::min(memory_->read<std::uint16_t>(at - 2).value_or(0), kMostStreams); left > 0; --left) {
    const auto stream = memory_->read<StreamHeader>(at);
    const auto name = memory_->read_text(at + sizeof(StreamHeader), kLongestStreamName);
    if (!stream || !name) return false;
    if (name == "#~" || name == "#-") tables = root + stream->offset;
    if (name == "#Strings") strings_ = {root + stream->offset, root + stream->offset + stream->size};
    at += sizeof(StreamHeader) + (name->size() / 4 + 1) * 4;
  }
  return strings_.start != 0 && read_tables(tables);
}

bool Metadata::read_tables(Address stream) {
  struct TablesHeader {
    std::uint32_t reserved = 0;
    std::uint8_t major_version = 0, minor_version = 0, heap_sizes = 0, rid = 0;
    std::uint64_t valid = 0, sorted = 0;
  };
  const auto header = memory_->read<TablesHeader>(stream);
  if (!header) return false;
  auto at = stream + sizeof(TablesHeader);
  RowCounts rows{};
  for (std::size_t table = 0; table < rows.size(); ++table) {
    if ((header->valid >> table & 1U) == 0) continue;
    rows[table] = memory_->read<std::uint32_t>(at).value_or(0);
    at += sizeof(std::uint32_t);
  }
  const auto heap_index = [&](unsigned bit) { return (header->heap_sizes >> bit & 1U) != 0 ? 4U : 2U; };
  string_index_bytes_ = heap_index(0);
  const auto sizes = row_sizes(rows, heap_index(0), heap_index(1), heap_index(2));
  for (std::size_t table = 0; table < kTables; ++table) {
    tables_[table] = {at, rows[table], sizes[table]};
    at += Bytes{rows[table]} * sizes[table];
  }
  return true;
}

std::uint32_t Metadata::cell(std::size_t table, std::uint32_t row, unsigned offset, unsigned bytes) const {
  const auto& [start, rows, row_bytes] = tables_[table];
  if (row == 0 || row > rows) return 0;
  const auto at = start + Bytes{row - 1} * row_bytes + offset;
  return bytes == 2 ? memory_->read<std::uint16_t>(at).value_or(0) : memory_->read<std::uint32_t>(at).value_or(0);
}

std::string Metadata::text_in(std::size_t table, std::uint32_t row, unsigned offset) const {
  const auto at = strings_.start + cell(table, row, offset, string_index_bytes_);
  return strings_.contains(at) ? memory_->read_text(at).value_or("") : "";
}

/// NestedClass is sorted by the nested type.
std::uint32_t Metadata::enclosing_type(std::uint32_t row) const {
  const auto bytes = tables_[kNestedClass].row_bytes / 2;
  for (std::uint32_t low = 0, high = tables_[kNestedClass].rows; low < high;) {
    const auto middle = low + (high - low) / 2;
    const auto nested = cell(kNestedClass, middle + 1, 0, bytes);
    if (nested == row) return cell(kNestedClass, middle + 1, bytes, bytes);
    if (nested < row) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return 0;
}

std::string Metadata::module_name() const { return text_in(kModule, 1, sizeof(std::uint16_t)); }

std::string Metadata::field_name(std::uint32_t row) const { return text_in(kField, row, sizeof(std::uint16_t)); }

TypeName Metadata::type_name(std::uint32_t row) const {
  constexpr unsigned kFlagsBytes = 4, kDeepestNesting = 8;
  constexpr std::uint32_t kVisibilityMask = 7, kNestedPublic = 2;
  auto name = text_in(kTypeDef, row, kFlagsBytes);
  for (unsigned depth = 0; depth < kDeepestNesting && !name.empty(); ++depth) {
    if ((cell(kTypeDef, row, 0, kFlagsBytes) & kVisibilityMask) < kNestedPublic) break;
    row = enclosing_type(row);
    name = fmt::format("{}.{}", text_in(kTypeDef, row, kFlagsBytes), name);
  }
  return {text_in(kTypeDef, row, kFlagsBytes + string_index_bytes_), name};
}

}  // namespace memscout::runtimes::dotnet
