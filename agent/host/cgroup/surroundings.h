#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "agent/host/cgroup/cgroup_folder.h"
#include "agent/host/cgroup/hierarchy.h"
#include "agent/host/roots.h"

namespace memscout::host {

/// A limit that a target shares, and how much of it the others have taken.
struct SharedLimit {
  Bound bound = Bound::pod;
  std::uint64_t limit = 0;
  std::uint64_t taken = 0;
};

/// What bounds a target from outside its own folder. It changes slowly, so it is read seldom.
struct Confines {
  std::vector<SharedLimit> memory;  ///< Of each ancestor that has one.
  std::optional<SharedLimit> pids;  ///< The tightest, the node's included.
  std::optional<Bytes> swap_limit;
};

/// The node and the ancestors of targets during one pass. Each file is read once at most.
class Surroundings {
 public:
  Surroundings(const Roots& roots, const Hierarchy& hierarchy);

  [[nodiscard]] bool has_swap() const { return swap_total_ > 0; }

  /// `own` is the target's latest reading, which is taken off what its ancestors hold.
  Confines confines(const std::string& path, const CgroupFolder& folder, const TargetSample& own);

  /// Sets the effective cpuset, which is the nearest ancestor's where the controller is not enabled.
  void read_cpuset(std::string_view path, Placement& placement);

  /// Sets `limit` and `rooms`.
  void measure_rooms(std::optional<Bytes> own_limit, const Confines& confines, TargetSample& sample) const;

 private:
  const std::optional<std::string>& file(const std::filesystem::path& root, std::string_view path, const char* name);
  const std::optional<SharedLimit>& ancestor_limit(std::string_view path);
  std::optional<SharedLimit> tightest_pids(std::string_view path);

  const Roots& roots_;
  const Hierarchy& hierarchy_;
  std::optional<Bytes> memory_total_;
  std::optional<Bytes> memory_available_;
  Bytes swap_total_ = 0;
  Bytes swap_free_ = 0;
  std::map<std::string, std::optional<std::string>, std::less<>> files_;
  std::map<std::string, std::optional<SharedLimit>, std::less<>> ancestors_;
};

}  // namespace memscout::host
