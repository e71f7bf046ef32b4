#include "agent/output/words/census_words.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <span>

#include "agent/base/text.h"

namespace memscout::output {
namespace {

constexpr std::size_t kMostOfHeapListed = 3;

std::string collection_words(const Collection& collection) {
  return fmt::format("{}{}{}, {}", collection.root, collection.root.empty() ? "" : " ", collection.path,
                     with_article(collection.type));
}

std::string gain_words(const Collection& collection, const HeapSummary& heap) {
  if (collection.gained < 2) {  // its entries are inside one block
    return fmt::format("{} that grew by {} in {}", collection_words(collection), format_bytes(collection.gained_bytes),
                       format_duration(heap.duration));
  }
  return fmt::format("{} that gained {} entries in {}", collection_words(collection), format_about(collection.gained),
                     format_duration(heap.duration));
}

}  // namespace

std::string with_article(const std::string& noun) {
  return (noun.find_first_of("AEIOaeio") == 0 ? "an " : "a ") + noun;
}

std::string join_with_and(const std::vector<std::string>& parts) {
  std::string text;
  for (std::size_t index = 0; index < parts.size(); ++index) {
    if (index > 0) text += index + 1 == parts.size() ? " and " : ", ";
    text += parts[index];
  }
  return text;
}

std::string format_about(std::uint64_t count) {
  std::uint64_t unit = 1;
  while (count / unit >= 1000) unit *= 10;
  auto digits = std::to_string((count + unit / 2) / unit * unit);
  for (auto at = digits.size(); at > 3;) digits.insert(at -= 3, ",");
  return digits;
}

std::string holder_of_growth(const Profile& profile) {
  const auto* holder = main_holder(profile);
  return holder != nullptr ? gain_words(*holder, profile.heaps.front()) : "";
}

std::string line_words(const Frame& frame) {
  return fmt::format("{}:{}, in {}", frame.file, frame.line, frame.function);
}

std::string adding_line(const Profile& profile) {
  constexpr std::size_t kMostCallersInWords = 2;  // the JSON has the rest
  const auto* holder = main_holder(profile);
  if (holder == nullptr || holder->added_by.empty()) return {};
  const auto& frames = holder->added_by;
  auto text = "The entries that stay are added at " + line_words(frames.front());
  for (std::size_t caller = 1; caller < frames.size() && caller <= kMostCallersInWords; ++caller)
    text += (caller == 1 ? ", called from " : ", and that from ") + line_words(frames[caller]);
  return text + ".";
}

std::string other_growing_holders(const Profile& profile) {
  const auto* main = main_holder(profile);
  std::set<std::string> paths;  // the workers of one server all have the same
  if (main != nullptr) paths.insert(main->path);
  constexpr std::uint64_t kLeastPart = 20;  // of the main holder's gain; less is a bounded cache settling
  const auto least = main != nullptr ? main->gained / kLeastPart : 0;
  std::string text;
  for (const auto& heap : profile.heaps) {
    for (const auto& holder : heap.holders) {
      if (holder.gained <= least || paths.size() == kMostOfHeapListed || !paths.insert(holder.path).second) continue;
      text += text.empty() ? (main != nullptr ? "Also growing: " : "Growing: ") : "; ";
      text += gain_words(holder, heap);
    }
  }
  return text.empty() ? text : text + ".";
}

std::string growth_by_heap(const Profile& profile) {
  std::map<std::string, Bytes> parts;
  Seconds duration{};
  for (const auto& heap : profile.heaps) {
    const auto in_use = heap.managed ? fmt::format("objects in the {} heap", heap.name) : "native memory in use";
    if (heap.used_growth) parts[in_use] += *heap.used_growth;
    if (heap.garbage_growth >= kMiB) parts["objects that may be garbage"] += *heap.garbage_growth;
    if (heap.kept_free_growth) parts[fmt::format("free memory that {} keeps", heap.name)] += *heap.kept_free_growth;
    duration = std::max(duration, heap.duration);
  }
  std::vector<std::string> grown;
  std::vector<std::string> level;
  for (const auto& [what, bytes] : parts) {
    if (bytes > 0) {
      grown.push_back(fmt::format("{} of {}", format_bytes(bytes), what));
    } else {
      level.push_back(what);
    }
  }
  if (grown.empty()) return {};
  return fmt::format("In {} it gained {}.{}", format_duration(duration), join_with_and(grown),
                     level.empty() ? "" : fmt::format(" No growth shows in {}.", fmt::join(level, ", or in ")));
}

std::string last_census(const Profile& profile) {
  const auto heap = std::ranges::max_element(profile.heaps, {}, [](const HeapSummary& next) {
    const Bytes largest = next.largest_types.empty() ? 0 : next.largest_types.front().bytes;
    return std::max(next.used_bytes.value_or(0), largest);
  });
  if (heap == profile.heaps.end() || heap->largest_types.empty()) return {};
  std::vector<std::string> types;
  for (const auto& type :
       std::span(heap->largest_types).first(std::min(heap->largest_types.size(), kMostOfHeapListed))) {
    types.push_back(fmt::format("{} ({})", type.name, format_bytes(type.bytes)));
  }
  auto text = fmt::format("At the last census, the largest in the {} of {} were {}. Large need not mean leaking.",
                          heap->managed ? heap->name + " heap" : "native memory", heap->process, join_with_and(types));
  const auto largest = std::ranges::max_element(heap->holders, {}, &Collection::entries);
  if (largest == heap->holders.end()) return text;
  return fmt::format("{} Its largest collection was {} of {} entries.", text, collection_words(*largest),
                     format_about(largest->entries));
}

}  // namespace memscout::output
