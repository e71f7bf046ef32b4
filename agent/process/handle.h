#pragma once

// The one handle on another process. Gauges, censuses and stacks all read through it, and so get the same guarantees:
//
// - Identity: it keeps the process's folder in /proc open, so a reused pid is never mistaken for it.
// - No harm: reads that take the process's lock on its mappings are paced (read_pacer.h).
// - No hold-up: what can block is guarded (watchdog.h).
// - No memory of failure: nothing but the folder is kept, so whatever could not be opened is tried again.
//
// pages.h reads its memory, workload_files.h its files, and live_memory.h joins the two for those who read a heap.

#include <filesystem>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "agent/process/raw_file.h"
#include "agent/process/read_pacer.h"
#include "agent/process/watchdog.h"

namespace memscout {

/// Read-only, and for any thread. An error reads on from "because".
class ProcessHandle : public std::enable_shared_from_this<ProcessHandle> {
 public:
  static Result<std::shared_ptr<const ProcessHandle>> open(const std::filesystem::path& procfs, int pid);
  ProcessHandle(int pid, Descriptor folder) : pid_(pid), folder_(std::move(folder)) {}

  [[nodiscard]] int pid() const { return pid_; }

  /// /proc/PID/status. The error is `gone` only once no thread of it has memory.
  ///
  /// A process whose main thread has ended shows its memory, root and descriptors only in the folders of its other
  /// threads. This is where that is noticed, and all later calls then go through one of those.
  [[nodiscard]] Result<std::string> status() const;
  [[nodiscard]] bool has_ended() const;

  /// Of all its threads, past and present. Nothing once it has gone.
  [[nodiscard]] std::optional<Seconds> cpu_time() const;

  /// Its main thread's name, printable.
  [[nodiscard]] std::string command() const;

  /// A small file such as "cmdline" or "task/7/status".
  [[nodiscard]] Result<std::string> read(const std::string& name) const;
  /// Empty if it cannot be read.
  [[nodiscard]] std::string read_link(const std::string& name) const;
  /// A link is not followed.
  [[nodiscard]] bool has_entry(const std::string& name) const;
  /// The numbers in "task" or "fd", up to `most` of them.
  [[nodiscard]] std::vector<int> list(const std::string& folder, std::size_t most) const;
  /// Unguarded, so only for guarded work or for O_PATH.
  [[nodiscard]] Result<Descriptor> open_entry(const std::string& name, int flags) const;

  // These are paced. An open one does not follow exec, so open them for each round of reading.
  [[nodiscard]] Result<RawFile> open_maps() const;
  [[nodiscard]] Result<RawFile> open_page_map() const;
  /// Reading brings pages in, from swap too: ask the page map first, as `Pages` does.
  [[nodiscard]] Result<RawFile> open_memory() const;

  /// Whether the way to a path under its root leads through a FUSE mount, as of the last few seconds.
  [[nodiscard]] bool is_on_fuse(std::string_view path) const;

  [[nodiscard]] const Watchdog& watchdog() const { return watchdog_; }
  [[nodiscard]] const ReadPacer& pacer() const { return *pacer_; }

 private:
  [[nodiscard]] std::string path_of(const std::string& name) const;
  [[nodiscard]] Result<RawFile> open_paced(const char* name, Bytes cost_per_byte) const;

  int pid_;
  Descriptor folder_;
  Watchdog watchdog_;
  std::shared_ptr<ReadPacer> pacer_ = std::make_shared<ReadPacer>();

  mutable std::mutex mutex_;
  mutable std::string live_thread_;  ///< "task/7/", or empty while the main thread lives.
  mutable std::vector<std::string> fuse_folders_;
  mutable Clock::time_point next_mounts_read_;
};

using SharedHandle = std::shared_ptr<const ProcessHandle>;

/// The value in the "Key:\tvalue" row of a file such as /proc/PID/status; empty if there is none.
std::string_view status_row(std::string_view status, std::string_view key);

}  // namespace memscout
