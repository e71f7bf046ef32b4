#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "memscout/sample.h"

namespace memscout::host {

/// Names containers from the kubelet's log folders, which needs no runtime socket and no API access.
class PodNames {
 public:
  explicit PodNames(std::filesystem::path logs) : logs_(std::move(logs)) {}

  /// Lists the folders again if they have changed.
  void refresh();

  /// Absent for a sandbox, which has no log, and for a container in its first moments.
  [[nodiscard]] std::optional<PodContainer> find(const std::string& pod_uid, const std::string& container_id) const;

  /// For a container that died before its log was linked: the pod's only container, if it has only one.
  [[nodiscard]] std::optional<PodContainer> only_container(const std::string& pod_uid) const;

  /// The name for a sandbox that holds all of its pod. Absent until the pod has a container.
  [[nodiscard]] std::optional<PodContainer> sandbox_of(const std::string& pod_uid) const;

  [[nodiscard]] bool knows_pod(const std::string& pod_uid) const { return pod_folders_.contains(pod_uid); }
  [[nodiscard]] bool links(const std::string& container_id) const { return by_id_.contains(container_id); }

 private:
  [[nodiscard]] std::vector<PodContainer> containers_of(const std::string& pod_uid) const;

  std::filesystem::path logs_;
  std::optional<std::filesystem::file_time_type> listed_change_;
  std::map<std::string, PodContainer> by_id_;
  std::set<std::string> cut_links_;  ///< Those that were too long to keep their whole id.
  std::map<std::string, std::string> pod_folders_;
};

}  // namespace memscout::host
