#include "agent/runtimes/dotnet/layout.h"

#include <algorithm>
#include <charconv>
#include <nlohmann/json.hpp>

namespace memscout::runtimes::dotnet {
namespace {

constexpr unsigned kOldestVersion = 8, kNewestVersion = 10;
constexpr std::string_view kDacTable = "g_dacTable", kDescriptor = "DotNetRuntimeContractDescriptor";
/// The variables that are needed are among the first 50 in the builds that were tried.
constexpr std::size_t kDacEntriesRead = 96;

/// From the text that the build puts among the file's variables: "@(#)Version 8.0.1525.16413 @Commit: ...".
std::optional<unsigned> major_version(Memory& memory, const Region& file) {
  constexpr std::string_view kMark = "@(#)Version ";
  constexpr Bytes kMostVariables = 2 * kMiB;  // ten times what any version has
  for (const auto& region : memory.regions()) {
    if (region.name != file.name || !region.writable) continue;
    const auto bytes = memory.read_array<char>(region.start, std::min(region.bytes(), kMostVariables));
    const std::string_view text(bytes.data(), bytes.size());
    const auto mark = text.find(kMark);
    if (mark == std::string_view::npos) continue;
    unsigned major = 0;
    const auto digits = text.substr(mark + kMark.size());
    if (std::from_chars(digits.data(), digits.data() + digits.size(), major).ec == std::errc()) return major;
  }
  return std::nullopt;
}

/// From docs/design/datacontracts/contract-descriptor.md.
struct ContractDescriptor {
  std::array<char, 8> magic{};
  std::uint32_t flags = 0;
  std::uint32_t descriptor_size = 0;
  Address descriptor = 0;
};

/// False if it is damaged, or disagrees with `MethodTable`.
bool read_descriptor(Memory& memory, Address address, Layout& layout) {
  using Json = nlohmann::json;
  constexpr std::uint32_t kLargestDescriptor = 256 * kKiB;  // that of .NET 10 has 10 KiB
  constexpr int kDeepestNesting = 8;
  const auto head = memory.read<ContractDescriptor>(address);
  if (!head || std::string_view(head->magic.data(), 7) != "DNCCDAC" || head->descriptor_size > kLargestDescriptor)
    return false;
  const auto text = memory.read_array<char>(head->descriptor, head->descriptor_size);
  const auto is_shallow = [](int depth, Json::parse_event_t, const Json&) { return depth < kDeepestNesting; };
  const auto json = Json::parse(std::string_view(text.data(), text.size()), is_shallow, /*allow_exceptions=*/false);
  const auto offset = [&json](const char* type, const char* field) -> std::optional<Bytes> {
    const auto* at = &json;
    for (const auto* key : {"types", type, field}) {
      if (!at->contains(key)) return std::nullopt;
      at = &(*at)[key];
    }
    return at->is_number_unsigned() ? std::optional(at->get<Bytes>()) : std::nullopt;
  };
  layout.module_base = offset("Module", "Base");
  layout.module_type_def_map = offset("Module", "TypeDefToMethodTableMap");
  return layout.module_base && layout.module_type_def_map &&
         offset("MethodTable", "BaseSize") == offsetof(MethodTable, base_size) &&
         offset("MethodTable", "Module") == offsetof(MethodTable, module) &&
         offset("MethodTable", "EEClassOrCanonMT") == offsetof(MethodTable, class_or_canon) &&
         offset("MethodTable", "PerInstInfo") == offsetof(MethodTable, per_inst_info);
}

/// A program that is published as a single file has the runtime in it, which keeps its compiled code in this file.
bool has_code_of_coreclr(const Memory& memory) {
  return std::ranges::any_of(memory.regions(),
                             [](const Region& region) { return region.name.starts_with("/memfd:doublemapper"); });
}

}  // namespace

tl::unexpected<Error> misfit(const Layout& layout, std::string_view what) {
  return fail("its {} is not laid out as that of .NET {} should be", what, layout.version);
}

Result<std::optional<Layout>> find_layout(Memory& memory) {
  const auto* file = memory.library("libcoreclr.so");
  if (file == nullptr && has_code_of_coreclr(memory)) file = memory.program();
  if (file == nullptr) return std::nullopt;
  if (std::ranges::any_of(memory.regions(), is_stack_of_32_bits)) return fail("{}", kIs32Bits);

  const auto version = major_version(memory, *file);
  if (!version) return fail("its runtime does not say which version of .NET it is");
  if (*version < kOldestVersion || *version > kNewestVersion)
    return fail("it runs .NET {}, and only {} to {} can be read", *version, kOldestVersion, kNewestVersion);
  if (memory.library("libclrgc") != nullptr) return fail("DOTNET_GCName has replaced its built-in collector");

  Layout layout{.version = *version};
  const auto symbols = memory.symbols(file, {kDacTable, kDescriptor});
  const auto table = symbols.find(kDacTable);
  if (table != symbols.end()) layout.dac_table = memory.read_array<Address>(table->second, kDacEntriesRead);
  if (layout.dac_table.empty()) return fail("its runtime does not export {}", kDacTable);
  const auto descriptor = symbols.find(kDescriptor);
  if (descriptor != symbols.end() && !read_descriptor(memory, descriptor->second, layout))
    return misfit(layout, "descriptor");
  return layout;
}

}  // namespace memscout::runtimes::dotnet
