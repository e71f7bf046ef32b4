#pragma once

#include <vector>

#include "agent/probes/program.h"
#include "memscout/traced.h"

#include <oom.skel.h>

namespace memscout::probes {

class OomProbe {
 public:
  explicit OomProbe(const LoadContext& context);
  OomProbe(const OomProbe&) = delete;  // the ring buffer points back here
  OomProbe& operator=(const OomProbe&) = delete;
  ~OomProbe() = default;

  /// Readable when there are kills to take; -1 if the probe is down.
  [[nodiscard]] int descriptor() const;
  std::vector<TracedOomKill> take();
  [[nodiscard]] ProbeStatus status() const;

 private:
  static int on_event(void* self, void* data, std::size_t size);

  Result<Program<oom_bpf>> program_;
  Owned<ring_buffer, ring_buffer__free> ring_;
  std::vector<TracedOomKill> kills_;
};

}  // namespace memscout::probes
