#include "agent/probes/fault_cost.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

#include "agent/base/real_clock.h"

namespace memscout::probes {

Seconds time_one_fault() {
  constexpr std::size_t kPages = 256;  // too few for a huge page
  const std::size_t page_bytes = ::getpagesize();
  auto best = Seconds::max();
  for (int round = 0; round < 12; ++round) {
    const auto start = thread_cpu_time();
    void* area = ::mmap(nullptr, kPages * page_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (area == MAP_FAILED) continue;
    for (std::size_t page = 0; page < kPages; ++page) static_cast<volatile char*>(area)[page * page_bytes] = 1;
    ::munmap(area, kPages * page_bytes);
    best = std::min<Seconds>(best, thread_cpu_time() - start);
  }
  return best / kPages;
}

}  // namespace memscout::probes
