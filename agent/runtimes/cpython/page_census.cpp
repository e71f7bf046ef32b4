#include "agent/runtimes/cpython/page_census.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <random>
#include <ranges>

#include "agent/runtimes/core/sampler.h"
#include "agent/runtimes/core/type_tally.h"
#include "agent/runtimes/cpython/sizes.h"

namespace memscout::runtimes::cpython {
namespace {

constexpr Bytes kPage = Memory::kPage;
constexpr std::size_t kSampledPages = 8192;
/// Few pages have the head of a long str or bytes, so these are counted by the pages that lie inside them.
constexpr Bytes kLongObject = 8 * kPage;
constexpr Bytes kLongestObject = 8 * kMiB;
constexpr Bytes kLookBackBytes = 32 * kMiB;
/// A table of small hashes and pointers looks like heads, and each costs a read to refute.
constexpr int kMostFalseTypesInPage = 8;

struct Found {
  Object object;
  Size size;

  [[nodiscard]] bool is_long() const { return size.body > kLongObject && size.body <= kLongestObject; }
};

/// A program that is linked at a fixed address has pointers from 4 MiB up, which would pass for counts of references.
/// The few objects that really have so many are not missed.
constexpr bool is_usual_count(std::uint64_t references) {
  constexpr std::uint32_t kLeastImmortal = 0xb000'0000;
  const auto count = static_cast<std::uint32_t>(references);
  return is_live(references) && (count < 4 * kMiB || count >= kLeastImmortal);
}

std::vector<Found> objects_in_page(Objects& objects, Address page) {
  constexpr std::size_t kStep = 2;  // objects are aligned to two words
  const auto words = objects.memory().read_array<std::uint64_t>(page, kPage / kWord);
  std::vector<Found> found;
  int false_types = 0;
  for (std::size_t at = 0; at < words.size(); at += kStep) {
    const auto type = words[at + 1];
    if (!is_usual_count(words[at]) || type < kPage || type % kWord != 0) continue;
    if (false_types >= kMostFalseTypesInPage && !objects.knows_type(type)) continue;
    Object object{.address = page + at * kWord, .type = objects.type_at(type)};
    if (object.type == nullptr) {
      ++false_types;
      continue;
    }
    if (at * kWord + sizeof(Head) <= kPage) {
      std::memcpy(static_cast<void*>(&object.head), &words[at], sizeof(Head));
    } else {
      object.head = objects.memory().read<Head>(object.address).value_or(Head{words[at], type, 0, {}});
    }
    if (const auto size = size_of(objects, object)) {
      found.push_back({object, *size});
      at += (size->body - 1) / (kStep * kWord) * kStep;
    }
  }
  return found;
}

/// For pages that have no head: the last object before each, as far as the budget goes.
class LookBack {
 public:
  explicit LookBack(Objects& objects) : objects_(objects), limit_(objects.memory().bytes_read() + kLookBackBytes) {}

  [[nodiscard]] bool spent() const { return objects_.memory().spent() || objects_.memory().bytes_read() > limit_; }

  std::optional<Found> object_before(Address page) {
    const auto* region = objects_.memory().region_at(page);
    const auto lowest = std::max(region == nullptr ? page : region->start, page - std::min(page, kLongestObject));
    std::optional<Found> last;
    for (auto at = page; at > lowest && !last;) {
      at -= kPage;
      if (const auto known = before_.find(at); known != before_.end()) return before_[page] = known->second;
      if (const auto found = objects_in_page(objects_, at); !found.empty()) last = found.back();
    }
    return before_[page] = last;
  }

 private:
  Objects& objects_;
  Bytes limit_;
  std::map<Address, std::optional<Found>> before_;
};

void count_long_objects(Objects& objects, std::vector<Address> headless, double weight, TypeTally& tally) {
  // In random order, so that those done when the budget ends are a fair sample.
  std::ranges::shuffle(headless, std::minstd_rand(headless.size()));
  LookBack look_back(objects);
  std::map<Address, std::optional<Found>> done;
  for (auto page = headless.begin(); page != headless.end() && !look_back.spent(); ++page) {
    done[*page] = look_back.object_before(*page);
  }
  for (const auto& [page, found] : done) {
    tally.next_unit(weight * static_cast<double>(headless.size()) / static_cast<double>(done.size()));
    if (!found || !found->is_long()) continue;
    const auto end = found->object.address + found->size.body;
    if (page + kPage > end) continue;
    const auto pages_inside = end / kPage - found->object.address / kPage - 1;
    const auto share = 1 / static_cast<double>(pages_inside);
    tally.add(found->object.type->address, share * static_cast<double>(found->size.block), share);
  }
}

std::vector<AddressRange> resident_heap(Memory& memory) {
  std::vector<AddressRange> runs;
  for (const auto& region : memory.regions()) {
    if (region.writable && !region.shared && region.inode == 0 && region.name != "[stack]")
      std::ranges::copy(memory.resident_runs({region.start, region.end}), std::back_inserter(runs));
  }
  return runs;
}

}  // namespace

std::vector<TypeAmount> count_objects(Objects& objects, Names& names, LargeObjects& large) {
  TypeTally tally;
  const auto add = [&](const Object& object, const Size& size) {
    tally.add(object.type->address, static_cast<double>(size.block + size.table));
  };
  tally.next_unit(1);
  for (const auto address : large.table_owners) {
    const auto object = objects.at(address);
    if (const auto size = object ? size_of(objects, *object) : std::nullopt) add(*object, *size);
  }

  const auto sample = sample_units(resident_heap(objects.memory()), kPage, kSampledPages);
  const auto weight = static_cast<double>(sample.stride);
  const bool is_whole = sample.stride == 1;
  std::vector<Address> headless;
  for (const auto page : sample.units | std::views::transform(&AddressRange::start)) {
    tally.next_unit(weight);
    const auto in_page = objects_in_page(objects, page);
    if (in_page.empty()) headless.push_back(page);
    for (const auto& found : in_page) {
      large.any_seen = large.any_seen || found.is_long();
      if ((found.is_long() && !is_whole) || is_part_of_instance(objects.layout(), found.object)) continue;
      if (!large.table_owners.contains(found.object.address)) add(found.object, found.size);
    }
  }
  if (large.any_seen && !is_whole) count_long_objects(objects, std::move(headless), weight, tally);
  return tally.finish([&](std::uint64_t type) { return names.of_type(type); });
}

}  // namespace memscout::runtimes::cpython
