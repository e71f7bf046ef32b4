#include "agent/host/kubelet/eviction.h"

#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <filesystem>
#include <string>
#include <vector>

#include "agent/base/files.h"
#include "agent/base/quantity.h"
#include "agent/host/yaml_limits.h"

namespace memscout::host {
namespace {

constexpr EvictionThreshold kKubeletDefault{.bytes = 100 * kMiB};
constexpr const char* kMemorySignal = "memory.available";

/// The value of `--name=value` or `--name value`, in arguments that end with a NUL each.
std::optional<std::string> kubelet_flag(std::string_view arguments, std::string_view name) {
  std::optional<std::string> value;
  while (!arguments.empty()) {
    auto argument = take_until(arguments, '\0');
    if (argument == name) {
      value = take_until(arguments, '\0');
    } else if (take_until(argument, '=') == name) {
      value = argument;
    }
  }
  return value;
}

/// "memory.available<100Mi,nodefs.available<10%". A signal that is left out of such a list has no threshold.
EvictionThreshold threshold_in_flag(std::string_view list) {
  while (!list.empty()) {
    auto entry = take_until(list, ',');
    if (take_until(entry, '<') == kMemorySignal) return parse_eviction_threshold(entry).value_or(kKubeletDefault);
  }
  return {};
}

struct KubeletThresholds {
  EvictionThreshold hard = kKubeletDefault;
  EvictionThreshold soft;
};

/// What the kubelet's files say of one kind of threshold. A later file is merged into the earlier ones.
struct ConfiguredThreshold {
  bool has_list = false;  ///< Of any signals.
  std::optional<EvictionThreshold> memory;

  void merge(const YAML::Node& signals) {
    if (!signals || !signals.IsMap()) return;
    has_list = true;
    if (const auto value = signals[kMemorySignal])
      memory = parse_eviction_threshold(value.as<std::string>()).value_or(kKubeletDefault);
  }
};

KubeletThresholds thresholds_in_files(const std::vector<std::filesystem::path>& files) {
  ConfiguredThreshold hard;
  ConfiguredThreshold soft;
  bool keeps_defaults = false;
  try {
    for (const auto& file : files) {
      const auto text = read_file(file).value_or("");
      check_yaml_limits(text);
      const auto config = YAML::Load(text);
      hard.merge(config["evictionHard"]);
      soft.merge(config["evictionSoft"]);
      keeps_defaults = config["mergeDefaultEvictionSettings"].as<bool>(keeps_defaults);
    }
  } catch (const YAML::Exception&) {
    return {};  // the kubelet would refuse them too, so they are not the files in use
  }
  return {hard.memory.value_or(hard.has_list && !keeps_defaults ? EvictionThreshold() : kKubeletDefault),
          soft.memory.value_or(EvictionThreshold())};
}

/// The main file, then the drop-ins by name.
std::vector<std::filesystem::path> kubelet_config_files(const Roots& roots, std::string_view arguments) {
  std::vector<std::filesystem::path> files;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(kubelet_flag(arguments, "--config-dir").value_or(""), error), end;
       entry != end; entry.increment(error)) {
    if (entry->path().extension() == ".conf") files.push_back(entry->path());
  }
  std::ranges::sort(files);
  // kubeadm's file, in the one folder of the kubelet's that an agent in a pod may see.
  const auto usual = Roots().kubelet / "config.yaml";
  const std::filesystem::path named = kubelet_flag(arguments, "--config").value_or(usual);
  files.insert(files.begin(), named == usual ? roots.kubelet / "config.yaml" : named);
  return files;
}

}  // namespace

Bytes EvictionThreshold::of(Bytes capacity) const {
  return std::max(bytes, static_cast<Bytes>(share * static_cast<double>(capacity)));
}

Result<EvictionThreshold> parse_eviction_threshold(std::string_view text) {
  if (!text.ends_with('%')) return parse_bytes(text).map([](Bytes bytes) { return EvictionThreshold{.bytes = bytes}; });
  auto rest = text;
  const auto percent = take_decimal(rest);
  if (!percent || rest != "%" || *percent > 100) return fail("'{}' is not a share such as 5%", text);
  return EvictionThreshold{.share = *percent < 100 ? *percent / 100 : 0};  // to the kubelet, 100% means never
}

EvictionThreshold read_eviction_threshold(const Roots& roots, std::optional<std::uint64_t> kubelet_pid) {
  const auto arguments =
      kubelet_pid ? read_file(roots.procfs / std::to_string(*kubelet_pid) / "cmdline").value_or("") : std::string();
  auto found = thresholds_in_files(kubelet_config_files(roots, arguments));
  if (const auto list = kubelet_flag(arguments, "--eviction-hard")) found.hard = threshold_in_flag(*list);
  if (const auto list = kubelet_flag(arguments, "--eviction-soft")) found.soft = threshold_in_flag(*list);
  return {std::max(found.hard.bytes, found.soft.bytes), std::max(found.hard.share, found.soft.share)};
}

Bytes room_until_eviction(const EvictionScope& scope, const EvictionThreshold& threshold) {
  // The kubelet counts active cache as used, and inactive cache as available. With enough of the second, memory fills
  // up before it acts. Reclaim then shrinks the two together, until too little of the inactive is left.
  const Bytes reserve = threshold.of(scope.capacity);
  const Bytes inactive_needed = minus_or_zero(reserve, scope.uncounted);
  const bool reclaim_comes_first = scope.inactive_cache >= inactive_needed;
  const Bytes active_then = reclaim_comes_first ? std::min(scope.active_cache, inactive_needed) : scope.active_cache;
  return minus_or_zero(scope.capacity, scope.held + active_then + reserve);
}

}  // namespace memscout::host
