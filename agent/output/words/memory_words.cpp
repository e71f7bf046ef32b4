#include "agent/output/words/memory_words.h"

#include <algorithm>
#include <array>

#include "agent/base/text.h"

namespace memscout::output {

std::string list_of_sizes(std::vector<std::pair<Bytes, std::string_view>> sizes) {
  std::erase_if(sizes, [](const auto& size) { return size.first == 0; });
  std::string text = sizes.empty() ? "nothing" : "";
  for (std::size_t index = 0; index < sizes.size(); ++index) {
    const char* before = index == 0 ? "" : index + 1 < sizes.size() ? ", " : " and ";
    text += fmt::format("{}{} of {}", before, format_bytes(sizes[index].first), sizes[index].second);
  }
  return text;
}

std::string_view memory_type_words(MemoryType type) {
  return std::array{"anonymous memory", "tmpfs or shared memory", "kernel memory", "swap"}.at(
      static_cast<std::size_t>(type));
}

std::string held_by_type_words(const MemoryUse& memory) {
  return list_of_sizes({{memory.anon, memory_type_words(MemoryType::anon)},
                        {memory.shmem, memory_type_words(MemoryType::shmem)},
                        {memory.kernel.value_or(0), memory_type_words(MemoryType::kernel)},
                        {memory.swap.value_or(0), memory_type_words(MemoryType::swap)}});
}

std::string_view part_words(Part part) {
  return std::array{"its runtime's heap",
                    "metaspace",
                    "direct buffers",
                    "its cache",
                    "pages that its forked processes have copied",
                    "mapped shared memory",
                    "native memory",
                    "pinned pages",
                    "files in a tmpfs or other shared memory",
                    "kernel memory"}
      .at(static_cast<std::size_t>(part));
}

std::string held_by_part_words(const Accounts& parts) {
  std::vector<std::pair<Bytes, std::string_view>> sizes;
  for (const auto part : kAllParts) {
    // A runtime's heap that has no part of its own is in there too.
    const bool is_undivided = part == Part::native && parts[Part::heap] == 0;
    sizes.emplace_back(parts[part], is_undivided ? "other anonymous memory" : part_words(part));
  }
  std::ranges::stable_sort(sizes, std::greater{}, [](const auto& size) { return size.first; });
  return list_of_sizes(std::move(sizes));
}

const Room* exhausted_room(const TargetSample& sample, const Verdict& verdict) {
  if (!verdict.exhaustion) return nullptr;
  const auto room = std::ranges::find(sample.rooms, verdict.exhaustion->bound, &Room::bound);
  return room == sample.rooms.end() ? nullptr : &*room;
}

std::string_view bound_words(Bound bound) {
  return std::array{"its limit",
                    "its pod's limit",
                    "the node's memory",
                    "its NUMA nodes' memory",
                    "the pid limit",
                    "its memory.high",
                    "the kubelet's eviction threshold",
                    "its heap's maximum",
                    "its metaspace's maximum",
                    "its maximum of direct memory",
                    "its limit on open files",
                    "vm.max_map_count",
                    "fs.mount-max",
                    "the size of its tmpfs",
                    "its limit or pool of huge pages"}
      .at(static_cast<std::size_t>(bound));
}

}  // namespace memscout::output
