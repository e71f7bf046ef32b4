#include "agent/host/kubelet/pod_names.h"

#include <algorithm>
#include <vector>

#include "agent/base/files.h"
#include "agent/base/text.h"

namespace memscout::host {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kLongestLinkStem = 251;  // 255 less ".log"

fs::file_time_type changed_at(const fs::path& folder) {
  std::error_code missing;
  return fs::last_write_time(folder, missing);
}

}  // namespace

void PodNames::refresh() {
  const auto change = std::max(changed_at(logs_ / "containers"), changed_at(logs_ / "pods"));
  if (change == listed_change_) return;
  // File times are coarse, so a second change can still follow under the same recent one.
  const bool settled = change + std::chrono::seconds(2) < fs::file_time_type::clock::now();
  listed_change_ = settled ? std::optional(change) : std::nullopt;

  by_id_.clear();
  cut_links_.clear();
  for (const auto& link : names_in(logs_ / "containers")) {  // <pod>_<namespace>_<container>-<id>.log
    if (!link.ends_with(".log")) continue;
    const auto stem = std::string_view(link).substr(0, link.size() - 4);
    if (stem.size() == kLongestLinkStem) cut_links_.emplace(stem);
    auto rest = stem;
    const auto pod = take_until(rest, '_');
    const auto pod_namespace = take_until(rest, '_');
    const auto dash = rest.rfind('-');
    if (dash == std::string_view::npos) continue;
    by_id_[std::string(rest.substr(dash + 1))] = {printable(pod_namespace), printable(pod),
                                                  printable(rest.substr(0, dash))};
  }
  pod_folders_.clear();
  for (const auto& folder : names_in(logs_ / "pods")) {  // <namespace>_<pod>_<uid>
    pod_folders_[folder.substr(folder.rfind('_') + 1)] = folder;
  }
}

std::vector<PodContainer> PodNames::containers_of(const std::string& pod_uid) const {
  std::vector<PodContainer> containers;
  const auto folder = pod_folders_.find(pod_uid);
  if (folder == pod_folders_.end()) return containers;
  std::string_view rest = folder->second;
  const auto pod_namespace = printable(take_until(rest, '_'));
  const auto pod = printable(take_until(rest, '_'));
  for (const auto& name : names_in(logs_ / "pods" / folder->second))
    containers.push_back({pod_namespace, pod, printable(name)});
  return containers;
}

std::optional<PodContainer> PodNames::find(const std::string& pod_uid, const std::string& container_id) const {
  if (const auto found = by_id_.find(container_id); found != by_id_.end()) return found->second;
  if (cut_links_.empty()) return std::nullopt;
  auto candidates = containers_of(pod_uid);
  std::erase_if(candidates, [&](const PodContainer& name) {
    const auto stem = fmt::format("{}_{}_{}-{}", name.pod, name.pod_namespace, name.container, container_id);
    return !cut_links_.contains(stem.substr(0, kLongestLinkStem));
  });
  return candidates.size() == 1 ? std::optional(candidates.front()) : std::nullopt;
}

std::optional<PodContainer> PodNames::only_container(const std::string& pod_uid) const {
  const auto containers = containers_of(pod_uid);
  return containers.size() == 1 ? std::optional(containers.front()) : std::nullopt;
}

std::optional<PodContainer> PodNames::sandbox_of(const std::string& pod_uid) const {
  const auto containers = containers_of(pod_uid);
  if (containers.empty()) return std::nullopt;
  return PodContainer{containers.front().pod_namespace, containers.front().pod, "sandbox"};
}

}  // namespace memscout::host
