#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "agent/base/files.h"
#include "agent/daemon/config.h"
#include "agent/host/yaml_limits.h"

namespace memscout::daemon {
namespace {

constexpr std::size_t kLongestList = 1000;  // each pattern is tried on every target in every pass
constexpr std::string_view kWorkloadsKey = "leaks.workloads";
constexpr std::string_view kWorkloadsForm =
    "leaks.workloads takes a list of entries that each have a pattern, such as [{match: 'shop/redis/*', warm_up: 2h}]";

std::string workload_keys() {
  std::string keys = "match";
  for (const auto& known : all_settings()) {
    if (known.key.starts_with("leaks.")) keys += ", " + known.key.substr(known.key.find('.') + 1);
  }
  return keys;
}

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    auto diagonal = row[0]++;
    for (std::size_t i = 1; i <= b.size(); ++i) {
      const auto best = std::min({row[i] + 1, row[i - 1] + 1, diagonal + (letter == b[i - 1] ? 0 : 1)});
      diagonal = std::exchange(row[i], best);
    }
  }
  return row.back();
}

/// The key or section that is spelled most like `key`, or that has its name in another section.
std::string_view nearest_key(std::string_view key) {
  const auto last_part = [](std::string_view text) { return text.substr(text.rfind('.') + 1); };
  std::string_view nearest = kWorkloadsKey;
  auto least = last_part(key) == last_part(nearest) ? 1 : edit_distance(key.substr(0, 100), nearest);
  for (const auto& known : all_settings()) {
    const std::string_view whole = known.key;
    for (const auto candidate : {whole, whole.substr(0, whole.find('.'))}) {
      const auto distance = last_part(candidate) == last_part(key) ? 1 : edit_distance(key.substr(0, 100), candidate);
      if (distance >= least) continue;
      least = distance;
      nearest = candidate;
    }
  }
  return nearest;
}

const Setting* first_in_section(const std::string& section) {
  const auto found =
      std::ranges::find_if(all_settings(), [&](const Setting& s) { return s.key.starts_with(section + "."); });
  return found == all_settings().end() ? nullptr : &*found;
}

const Setting* setting_named(const std::string& key) {
  const auto found = std::ranges::find(all_settings(), key, &Setting::key);
  return found == all_settings().end() ? nullptr : &*found;
}

std::string key_of(const YAML::Node& name) {
  auto key = name.Scalar();
  std::ranges::replace(key, '-', '_');  // as in the flags
  return key;
}

class ConfigReader {
 public:
  ConfigReader(std::string file, Config& config) : file_(std::move(file)), config_(config) {}

  Result<void> read_section(const YAML::Node& section, const std::string& prefix) {
    for (const auto& entry : section) {
      const auto key = prefix + key_of(entry.first);
      if (auto result = read_entry(key, entry.first.Mark(), entry.second); !result) return result;
    }
    return {};
  }

  [[nodiscard]] tl::unexpected<Error> fault(const YAML::Mark& mark, std::string_view what) const {
    return fail("{}:{}: {}", file_, mark.line + 1, what);
  }

 private:
  Result<void> read_entry(const std::string& key, const YAML::Mark& mark, const YAML::Node& value) {
    if (const auto* example = first_in_section(key)) {
      if (value.IsMap() || value.IsNull()) return read_section(value, key + ".");
      return fault(
          mark, fmt::format("{} is a section; put keys such as {} under it", key, example->key.substr(key.size() + 1)));
    }
    if (!given_.insert(key).second) return fault(mark, key + " is set twice; keep one");
    if (value.size() > kLongestList) return fault(mark, fmt::format("{} has over {} entries", key, kLongestList));
    if (key == kWorkloadsKey) return read_workloads(mark, value);
    const auto* known = setting_named(key);
    if (known == nullptr) return fault(mark, fmt::format("unknown key {}; did you mean {}?", key, nearest_key(key)));
    if (!key.starts_with("leaks.") && key != "ignore") config_.source.fixed_values[key] = YAML::Dump(value);
    if (!known->clear || value.IsScalar()) return read_value(*known, mark, value, config_);
    if (value.IsMap()) return fault(mark, key + " takes a list, such as [a, b]");
    for (const auto& item : value) {
      if (auto result = read_value(*known, item.Mark(), item, config_); !result) return result;
    }
    return {};
  }

  Result<void> read_workloads(const YAML::Mark& mark, const YAML::Node& list) {
    if (!list.IsSequence() && !list.IsNull()) return fault(mark, kWorkloadsForm);
    for (const auto& item : list) {
      if (!item.IsMap()) return fault(item.Mark(), kWorkloadsForm);
      auto& workload = config_.source.workloads.emplace_back();
      for (const auto& entry : item) {
        if (auto result = read_workload_entry(entry.first, entry.second, workload); !result) return result;
      }
      if (workload.match.empty()) return fault(item.Mark(), kWorkloadsForm);
    }
    return {};
  }

  Result<void> read_workload_entry(const YAML::Node& name, const YAML::Node& value, ConfigSource::Workload& workload) {
    const auto key = key_of(name);
    if (key == "match") {
      if (!workload.match.empty() || !value.IsScalar())
        return fault(name.Mark(), "give each entry one pattern to match");
      workload.match = value.Scalar();
      return {};
    }
    const auto* known = setting_named("leaks." + key);
    if (known == nullptr) {
      return fault(name.Mark(), fmt::format("a workload has no key {}; it takes {}", key, workload_keys()));
    }
    Config trial;
    if (auto result = read_value(*known, name.Mark(), value, trial); !result) return result;
    if (!workload.values.emplace(known->key, value.Scalar()).second) {
      return fault(name.Mark(), key + " is set twice; keep one");
    }
    return {};
  }

  Result<void> read_value(const Setting& known, const YAML::Mark& mark, const YAML::Node& value, Config& config) const {
    if (!value.IsScalar()) {
      const auto* found = value.IsNull() ? "nothing" : value.IsMap() ? "a section" : "a list";
      return fault(mark, fmt::format("{} has {}; give it one value ({})", known.key, found, known.type));
    }
    const auto assigned = known.assign(config, value.Scalar());
    if (!assigned) return fault(mark, known.key + ": " + assigned.error().message);
    return {};
  }

  std::string file_;
  Config& config_;
  std::set<std::string> given_;
};

}  // namespace

Result<void> read_config_file(const std::filesystem::path& path, Config& config) {
  const auto text = read_file(path, kMostConfigBytes);
  if (!text) return tl::unexpected(text.error());
  config.source.text = *text;
  if (std::error_code ignored; std::filesystem::is_regular_file(path, ignored)) config.source.file = path;
  ConfigReader reader(path, config);
  try {
    host::check_yaml_limits(*text);
    for (const auto& document : YAML::LoadAll(*text)) {
      if (!document.IsMap() && !document.IsNull())
        return reader.fault(document.Mark(), "expected keys with values, such as 'speedup: 1'");
      if (auto result = reader.read_section(document, ""); !result) return result;
    }
  } catch (const YAML::Exception& error) {
    return reader.fault(error.mark, "this is not YAML (" + error.msg + "); check its indentation and quotes");
  }
  return {};
}

void resolve_workloads(Config& config) {
  auto general = config.leaks;
  general.ignore.clear();  // only the general list is ever asked
  std::vector<WorkloadSettings> resolved;
  for (const auto& [match, values] : config.source.workloads) {
    Config own{.leaks = general};
    // Each value was tried when it was read.
    for (const auto& [key, value] : values) static_cast<void>(setting_named(key)->assign(own, value));
    resolved.push_back({match, std::move(own.leaks)});
  }
  config.leaks.workloads = std::move(resolved);
}

}  // namespace memscout::daemon
