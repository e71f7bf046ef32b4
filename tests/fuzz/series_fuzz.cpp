// Exported series, through the readers and the detector.

#include <sys/mman.h>

#include <cmath>
#include <cstdlib>

#include "agent/base/descriptor.h"
#include "agent/base/text.h"
#include "agent/cli/replay.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace memscout;
  const Descriptor file(::memfd_create("series", 0));
  if (::write(file.get(), data, size) < 0) std::abort();

  const auto recording =
      series::read_recording(fmt::format("/proc/self/fd/{}", file.get()), {.skip_bad_rows = size % 2 == 0});
  if (!recording) return 0;
  for (const auto& series : recording->series) {
    double before = -HUGE_VAL;
    for (const auto& point : series.points) {
      const bool sound = point.seconds > before && point.bytes >= 0 && std::isfinite(point.seconds + point.bytes);
      if (!sound) std::abort();
      before = point.seconds;
    }
    const auto outcome = cli::replay_series(series, kGiB, {});
    if (outcome.transitions.empty() || cli::chart_of(series, 60).empty() || printable(series.name) != series.name)
      std::abort();
  }
  return 0;
}
