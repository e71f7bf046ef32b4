#include "agent/runtimes/core/malloc/block_types.h"

#include <algorithm>
#include <array>
#include <string_view>

#include "agent/process/demangle.h"
#include "agent/runtimes/core/block_sizes.h"

namespace memscout::runtimes {
namespace {

/// In the Itanium C++ ABI, what comes just before the address that an object has of its virtual table.
struct VirtualTablePrefix {
  std::int64_t offset_to_top;
  Address type_info;
};

bool describes_a_class(std::string_view kind_of_type_info) {
  return kind_of_type_info == "N10__cxxabiv117__class_type_infoE" ||
         kind_of_type_info == "N10__cxxabiv120__si_class_type_infoE" ||
         kind_of_type_info == "N10__cxxabiv121__vmi_class_type_infoE";
}

/// make_shared puts an object inside a counter, whose class has the object's as its first argument.
std::string without_shared_counter(std::string name) {
  const auto open = name.find('<');
  const auto outer = std::string_view(name).substr(0, open);
  if (outer != "std::_Sp_counted_ptr_inplace" && !outer.ends_with("::__shared_ptr_emplace")) return name;
  int depth = 0;
  for (auto at = open + 1; at < name.size(); ++at) {
    if (name[at] == ',' && depth == 0) return name.substr(open + 1, at - open - 1);
    if (name[at] == '<' || name[at] == '(') ++depth;
    if (name[at] == '>' || name[at] == ')') --depth;
  }
  return name;
}

/// A node of a list or a hash table starts with a link, and one of a tree with its colour and then a link. In any
/// other block, a virtual table further in may be left from an earlier owner.
bool starts_like_a_node(const Memory& memory, std::span<const std::uint64_t> words) {
  const auto is_link = [&](Address word) {
    const auto* region = word % kMallocAlignment == 0 ? memory.region_at(word) : nullptr;
    return region != nullptr && region->inode == 0;
  };
  return words.size() > 1 && (is_link(words[0]) || (static_cast<std::uint32_t>(words[0]) <= 1 && is_link(words[1])));
}

}  // namespace

/// Still mangled. Only text in a file that the process cannot write is taken, so it is never one of its values.
std::string BlockTypes::type_name(Address type_info) {
  constexpr std::size_t kLongestName = 1024;
  const auto address = memory_.pointer(type_info + sizeof(Address));
  const auto* region = memory_.region_at(address);
  if (region == nullptr || region->inode == 0 || region->writable || region->shared) return {};
  return memory_.read_text(address, std::min(kLongestName, region->end - address - 1)).value_or("");
}

bool BlockTypes::is_virtual_table(Address address) {
  constexpr std::size_t kMostAddresses = 4096;
  constexpr std::string_view kDemangledPrefix = "typeinfo name for ";
  const auto* region =
      address > kLargestSizeClass && address % sizeof address == 0 ? memory_.region_at(address) : nullptr;
  if (region == nullptr || region->inode == 0 || region->shared) return false;
  if (const auto known = classes_.find(address); known != classes_.end()) return !known->second.empty();
  if (classes_.size() == kMostAddresses) return false;

  auto& name = classes_[address];
  const auto prefix = memory_.read<VirtualTablePrefix>(address - sizeof(VirtualTablePrefix));
  if (!prefix || prefix->offset_to_top != 0) return false;
  // Type information is itself an object with a virtual table.
  if (!describes_a_class(type_name(memory_.pointer(memory_.pointer(prefix->type_info) - sizeof address)))) return false;
  auto mangled = type_name(prefix->type_info);
  if (mangled.starts_with('*')) mangled.erase(0, 1);  // GCC's mark of a type that is local to its file
  const auto plain = demangle("_ZTS" + mangled);
  if (plain.starts_with(kDemangledPrefix)) name = without_shared_counter(plain.substr(kDemangledPrefix.size()));
  return !name.empty();
}

std::uint64_t BlockTypes::type_of(Bytes usable_bytes, std::span<const std::uint64_t> words) {
  words = words.first(std::min({words.size(), kWordsUsed, usable_bytes / sizeof(Address)}));
  if (!words.empty() && !starts_like_a_node(memory_, words)) words = words.first(1);
  const auto table = std::ranges::find_if(words, [&](Address word) { return is_virtual_table(word); });
  return table != words.end() ? *table : size_class(usable_bytes);
}

bool BlockTypes::describe(backward::Block& block, Bytes usable_bytes) {
  std::array<std::uint64_t, kWordsUsed> storage{};
  const auto words = std::span(storage).first(std::min(storage.size(), block.bytes() / sizeof(Address)));
  if (!memory_.read_bytes(block.range.start, std::as_writable_bytes(words))) return false;
  block.type = type_of(usable_bytes, words);
  block.has_class = is_class(block.type);
  return true;
}

std::string BlockTypes::name_of(std::uint64_t type) const {
  const auto known = classes_.find(type);
  return known != classes_.end() ? known->second : size_class_name(type, "blocks");
}

}  // namespace memscout::runtimes
