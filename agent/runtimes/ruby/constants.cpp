#include "agent/runtimes/ruby/constants.h"

#include <deque>
#include <ranges>
#include <unordered_map>
#include <unordered_set>

namespace memscout::runtimes::ruby {
namespace {

std::vector<Pair> constant_table(Objects& objects, Address owner) {
  auto& memory = objects.memory();
  return read_id_table(memory, memory.pointer(objects.class_ext(owner) + objects.layout().rclass.const_tbl));
}

}  // namespace

Constants find_constants(Objects& objects, Address object_class, std::span<const Address> other_owners) {
  // A large Rails application has about half as many of each.
  constexpr std::size_t kMostConstants = 100'000, kMostFiles = 20'000;
  struct ConstEntry {
    std::uint32_t flag;
    std::int32_t line;
    std::uint64_t value, file;
  };
  auto& memory = objects.memory();
  Constants found{.files = {""}};
  std::unordered_map<Address, std::size_t> file_numbers;
  std::deque<Address> owners(other_owners.begin(), other_owners.end());
  owners.push_front(object_class);
  std::unordered_set<Address> named, done;
  while (!owners.empty() && found.all.size() < kMostConstants && memory.proceed()) {
    const auto owner = owners.front();
    owners.pop_front();
    if (!done.insert(owner).second || !objects.at(owner).value_or(Slot()).is_namespace()) continue;
    for (const auto& [name, address] : constant_table(objects, owner)) {
      const auto entry = memory.read<ConstEntry>(address);
      const auto value = entry ? objects.at(entry->value) : std::nullopt;
      if (!entry || !value || found.files.size() == kMostFiles) continue;
      Constant constant{.owner = owner, .name = static_cast<Serial>(name), .value = value->address};
      if (entry->line > 0) {
        const auto [known, is_new] = file_numbers.try_emplace(entry->file, found.files.size());
        if (is_new) found.files.push_back(objects.text_at(entry->file));
        constant.file = known->second;
      }
      if (value->is_namespace()) {
        constant.is_namespace = named.insert(value->address).second;
        if (!constant.is_namespace) continue;
        owners.push_front(value->address);
      }
      found.all.push_back(constant);
    }
  }
  return found;
}

std::vector<Address> find_constant_owners(Objects& objects, std::span<const Address> pages) {
  constexpr Bytes kMostBytesSearched = 64 * kMiB;  // a quarter of what a census may read
  constexpr std::size_t kMostOwners = 20'000;
  const auto& layout = objects.layout();
  const auto limit = objects.memory().bytes_read() + kMostBytesSearched;
  std::vector<Address> owners;
  // Classes are mostly on the oldest pages, and mmap hands out addresses downwards.
  for (const auto descriptor : pages | std::views::reverse) {
    if (objects.memory().bytes_read() > limit || objects.memory().spent() || owners.size() > kMostOwners) break;
    const auto page = objects.page_of(descriptor);
    if (!page || (layout.rclass.ptr == 0 && page->slot_size <= layout.rclass.const_tbl)) continue;
    for (const auto& slot : objects.slots_in(*page, {0, layout.gc.heap_page_align})) {
      if (slot.is_namespace() && !constant_table(objects, slot.address).empty()) owners.push_back(slot.address);
    }
  }
  return owners;
}

}  // namespace memscout::runtimes::ruby
