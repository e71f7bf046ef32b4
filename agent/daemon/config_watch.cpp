#include "agent/daemon/config_watch.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <set>
#include <utility>

#include "agent/base/files.h"

namespace memscout::daemon {
namespace {

std::set<std::string> keys_that_differ(const ConfigSource::Values& before, const ConfigSource::Values& after) {
  ConfigSource::Values changed;
  std::ranges::set_symmetric_difference(before, after, std::inserter(changed, changed.end()));
  std::set<std::string> keys;
  for (const auto& [key, value] : changed) keys.insert(key);
  return keys;
}

}  // namespace

std::optional<LeakSettings> ConfigWatch::poll() {
  if (source_.file.empty() || !source_.load_again) return {};
  std::optional<std::string> text;
  if (auto read = read_file(source_.file, kMostConfigBytes)) text = std::move(*read);
  if (std::exchange(seen_, text) != text || std::exchange(judged_, text) == text) return {};

  auto config = source_.load_again();
  if (!config) {
    problem_ = "the config file was refused, and the earlier settings stay: " + config.error().message;
    return {};
  }
  const auto waiting = keys_that_differ(source_.fixed_values, config->source.fixed_values);
  problem_.reset();
  if (!waiting.empty()) problem_ = fmt::format("restart the agent to apply the new {}", fmt::join(waiting, ", "));
  return std::move(config->leaks);
}

}  // namespace memscout::daemon
