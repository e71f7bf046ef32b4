#include "agent/runtimes/hotspot/hotspot_reader.h"

#include <map>

#include "agent/runtimes/hotspot/survey.h"

namespace memscout::runtimes::hotspot {
namespace {

class HotSpotReader final : public HeapReader {
 public:
  explicit HotSpotReader(const Layout& layout) : layout_(layout) {}

  Result<Census> take_census(Memory& memory) override {
    auto survey = survey_heap(memory, layout_);
    if (!survey) return tl::unexpected(survey.error());
    Census census{.types = std::move(survey->types),
                  .used_bytes = static_cast<Bytes>(survey->live_bytes),
                  .limit_bytes = layout_.heap_limit()};
    if (survey->is_whole && !survey->is_rough) census.live_bytes = census.used_bytes;
    for (auto& found : survey->holders) {
      if (!only_multiplies(found)) census.holders.push_back(std::move(found.holder));
    }
    if (!survey->is_whole) {
      census.notes.emplace_back(
          "The Java heap is too varied to search whole, so objects that lie far from any static "
          "field are not counted.");
    }
    return census;
  }

 private:
  struct Size {
    double instances = 0;
    double entries = 0;
  };

  /// Whether the collections at a path have become more rather than larger, as the lists inside leaked objects do.
  /// What holds those objects is then the one to name.
  bool only_multiplies(const FoundHolder& found) {
    constexpr std::size_t kMostRemembered = 1024;
    constexpr double kGroup = 16, kClearlyLarger = 1.25;
    if (first_sizes_.size() == kMostRemembered) first_sizes_.clear();
    const Size now{found.instances, static_cast<double>(found.holder.entries)};
    const auto& first = first_sizes_.try_emplace(found.holder.path, now).first->second;
    return now.instances >= kGroup && now.entries / now.instances < kClearlyLarger * first.entries / first.instances;
  }

  Layout layout_;
  std::map<std::string, Size> first_sizes_;
};

}  // namespace

Result<std::unique_ptr<HeapReader>> open_reader(Memory& memory) {
  if (memory.library("libjvm.so") == nullptr) return nullptr;
  return VmStructs::read(memory)
      .and_then([&](VmStructs tables) { return read_layout(memory, tables); })
      .map([](const Layout& layout) -> std::unique_ptr<HeapReader> { return std::make_unique<HotSpotReader>(layout); });
}

}  // namespace memscout::runtimes::hotspot
