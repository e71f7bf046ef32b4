// Exported series, through the readers and the detector.

#include <sys/mman.h>

#include <cmath>
#include <cstdlib>

#include "agent/replay/replay.h"
#include "memscout/descriptor.h"
#include "memscout/text.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace memscout;
  const Descriptor file(::memfd_create("series", 0));
  if (::write(file.get(), data, size) < 0) std::abort();

  const auto recording =
      replay::read_recording(fmt::format("/proc/self/fd/{}", file.get()), {.skip_bad_rows = size % 2 == 0});
  if (!recording) return 0;
  for (const auto& series : recording->series) {
    double before = -HUGE_VAL;
    for (const auto& point : series.points) {
      const bool sound = point.seconds > before && point.bytes >= 0 && std::isfinite(point.seconds + point.bytes);
      if (!sound) std::abort();
      before = point.seconds;
    }
    const auto outcome = replay::replay_series(series, kGiB, {});
    if (outcome.transitions.empty() || replay::chart_of(series, 60).empty() || printable(series.name) != series.name)
      std::abort();
  }
  return 0;
}
