#pragma once

#include <vector>

#include "agent/probes/program.h"
#include "memscout/process_exit.h"

#include <exits.skel.h>

namespace memscout::probes {

class ExitProbe {
 public:
  explicit ExitProbe(const LoadContext& context);
  ExitProbe(const ExitProbe&) = delete;  // the ring buffer points back here
  ExitProbe& operator=(const ExitProbe&) = delete;
  ~ExitProbe() = default;

  /// Those since the last call, oldest first.
  std::vector<ProcessExit> take();
  [[nodiscard]] ProbeStatus status() const;

 private:
  static int on_event(void* self, void* data, std::size_t size);

  Result<Program<exits_bpf>> program_;
  Owned<ring_buffer, ring_buffer__free> ring_;
  std::vector<ProcessExit> exits_;
};

}  // namespace memscout::probes
