#include "agent/cli/config_flags.h"

#include <CLI/CLI.hpp>
#include <algorithm>

namespace memscout::cli {

ConfigLoader add_config_options(CLI::App& command, const std::vector<std::string_view>& prefixes) {
  const auto* file =
      command.add_option("--config.file", "A YAML file of settings; flags win over it")->type_name("PATH");
  std::vector<std::pair<const daemon::Setting*, const CLI::Option*>> flags;
  for (const auto& known : daemon::all_settings()) {
    if (std::ranges::none_of(prefixes, [&](std::string_view prefix) { return known.key.starts_with(prefix); }))
      continue;
    auto name = "--" + known.key;
    std::ranges::replace(name, '_', '-');
    auto* flag = command.add_option(name)->description(known.help)->type_name(known.type);
    flags.emplace_back(&known, flag->multi_option_policy(CLI::MultiOptionPolicy::TakeAll));
  }

  return [file, flags]() -> Result<daemon::Config> {
    daemon::Config config;
    if (file->count() > 0) {
      if (auto read = daemon::read_config_file(file->results().back(), config); !read)
        return tl::unexpected(read.error());
    }
    for (const auto& [known, flag] : flags) {
      if (flag->count() > 0 && known->clear) known->clear(config);
      for (const auto& value : flag->results()) {
        if (auto assigned = known->assign(config, value); !assigned)
          return fail("{}: {}", flag->get_name(), assigned.error().message);
      }
    }
    daemon::resolve_workloads(config);
    return config;
  };
}

}  // namespace memscout::cli
