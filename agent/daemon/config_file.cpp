#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "agent/base/files.h"
#include "agent/daemon/config.h"

namespace memscout::daemon {
namespace {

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
  std::string_view nearest;
  auto least = std::string_view::npos;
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

class ConfigReader {
 public:
  ConfigReader(std::string file, Config& config) : file_(std::move(file)), config_(config) {}

  Result<void> read_section(const YAML::Node& section, const std::string& prefix) {
    for (const auto& entry : section) {
      auto key = prefix + entry.first.Scalar();
      std::ranges::replace(key, '-', '_');  // as in the flags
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
    const auto known = std::ranges::find(all_settings(), key, &Setting::key);
    if (known == all_settings().end())
      return fault(mark, fmt::format("unknown key {}; did you mean {}?", key, nearest_key(key)));
    if (!given_.insert(key).second) return fault(mark, key + " is set twice; keep one");
    if (!known->clear || value.IsScalar()) return read_value(*known, mark, value);
    if (value.IsMap()) return fault(mark, key + " takes a list, such as [a, b]");
    for (const auto& item : value) {
      if (auto result = read_value(*known, item.Mark(), item); !result) return result;
    }
    return {};
  }

  Result<void> read_value(const Setting& known, const YAML::Mark& mark, const YAML::Node& value) {
    if (!value.IsScalar()) {
      const auto* found = value.IsNull() ? "nothing" : value.IsMap() ? "a section" : "a list";
      return fault(mark, fmt::format("{} has {}; give it one value ({})", known.key, found, known.type));
    }
    const auto assigned = known.assign(config_, value.Scalar());
    if (!assigned) return fault(mark, known.key + ": " + assigned.error().message);
    return {};
  }

  std::string file_;
  Config& config_;
  std::set<std::string> given_;
};

}  // namespace

Result<void> read_config_file(const std::filesystem::path& path, Config& config) {
  const auto text = read_file(path, kMiB);
  if (!text) return tl::unexpected(text.error());
  ConfigReader reader(path, config);
  try {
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

}  // namespace memscout::daemon
