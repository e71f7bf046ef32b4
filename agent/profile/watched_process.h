#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <typeindex>
#include <vector>

#include "agent/profile/address_space/process.h"

namespace memscout::profile {

/// What /proc/PID/status, which anyone may read, says a process holds.
struct ProcessUse {
  Bytes private_bytes = 0;
  Bytes shared_bytes = 0;
  std::uint64_t threads = 0;

  /// Nothing once the process has let go of its memory.
  static std::optional<ProcessUse> parse(std::string_view status);
};

/// One process of a target: how it was when the profile began, and what each source keeps on it.
class WatchedProcess {
 public:
  static Result<std::unique_ptr<WatchedProcess>> open(const std::filesystem::path& procfs, int pid,
                                                      ModuleCache& modules);

  [[nodiscard]] Process& process() const { return *process_; }
  [[nodiscard]] std::optional<ProcessUse> use() const;
  [[nodiscard]] const ProcessUse& first_use() const { return first_use_; }
  /// Why its map and pages cannot be read, as of the last `try_to_reach`. It reads on from "because".
  [[nodiscard]] const std::optional<Error>& problem() const { return problem_; }
  void try_to_reach();

  void count_from_now() { first_use_ = use().value_or(first_use_); }
  /// By the kernel's count, without mappings. Nothing if it has gone.
  [[nodiscard]] std::optional<ProcessGrowth> growth() const;

  /// A source's own state on this process, made when first asked for. It goes when the process does.
  template <typename State>
  State& state() {
    auto& kept = states_[typeid(State)];
    if (!kept) kept = std::make_shared<State>();
    return *static_cast<State*>(kept.get());
  }

 private:
  WatchedProcess(std::unique_ptr<Process> process, ProcessUse use) : process_(std::move(process)), first_use_(use) {}

  std::unique_ptr<Process> process_;
  ProcessUse first_use_;
  std::optional<Error> problem_;
  std::map<std::type_index, std::shared_ptr<void>> states_;
};

/// The processes of one target that are watched: its largest, and later ones while there is room.
class WatchedProcesses {
 public:
  /// What limits the choice goes to `notes`.
  WatchedProcesses(std::filesystem::path procfs, ModuleCache& modules, const std::vector<std::string>& cgroup_folders,
                   std::set<std::string>& notes);

  /// The largest at the start first. A pointer holds until the next `drop_ended` or `call_roll`.
  [[nodiscard]] std::vector<WatchedProcess*> all() const;
  /// Those of them that have no `problem`.
  [[nodiscard]] std::vector<WatchedProcess*> readable() const;
  [[nodiscard]] WatchedProcess* find(int pid) const;

  /// Null if the process has gone or there is no room for it.
  WatchedProcess* admit(int pid);
  /// It came after the start, and there was no room.
  [[nodiscard]] bool crowded_out(int pid) const;
  void drop_ended();
  void call_roll(const std::vector<std::string>& cgroup_folders);

 private:
  std::filesystem::path procfs_;
  ModuleCache& modules_;
  std::vector<std::unique_ptr<WatchedProcess>> processes_;
  std::set<int> passed_over_;  ///< There at the start, and too small to be among those watched.
};

}  // namespace memscout::profile
