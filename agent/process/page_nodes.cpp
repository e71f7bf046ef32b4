#include "agent/process/page_nodes.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cmath>
#include <numbers>

#include "agent/process/reading_priority.h"

namespace memscout {

Result<std::map<int, Bytes>> resident_by_node(const ProcessHandle& process, const Region& region) {
  constexpr std::size_t kSamples = 256;  // good to a few percent, in some tens of microseconds
  std::array<Address, kSamples> pages{};
  for (std::size_t index = 0; index < kSamples; ++index) {
    // Even steps could keep step with an interleave policy. Those of the golden ratio keep step with nothing.
    const double place = std::fmod(static_cast<double>(index) * std::numbers::phi, 1);
    pages.at(index) = region.start + static_cast<Address>(place * static_cast<double>(region.bytes()));
  }
  std::array<int, kSamples> nodes{};
  {
    const ReadingPriority priority;
    // With no nodes to move them to, it only says where they are.
    if (::syscall(SYS_move_pages, process.pid(), kSamples, pages.data(), nullptr, nodes.data(), 0) != 0)
      return fail_errno("move_pages");
  }
  std::map<int, Bytes> resident;
  for (const int node : nodes) {
    if (node >= 0) resident[node] += region.bytes() / kSamples;
  }
  return resident;
}

}  // namespace memscout
