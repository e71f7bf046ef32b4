#pragma once

// Flags whose values need parsing, and those that `analyze` and `scan` share.

#include <CLI/CLI.hpp>
#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "agent/base/quantity.h"
#include "agent/base/text.h"
#include "memscout/verdict.h"

namespace memscout::cli {

/// The settings that bear on a series of memory alone.
inline const std::vector<std::string_view> kSeriesSettings{"leaks.min_growth_bytes", "leaks.min_growth_ratio",
                                                           "leaks.warm_up", "leaks.expected_size", "ignore"};

/// Adds a flag whose value `parse` turns into an optional; `expected` completes "'x' is not ...".
template <typename T, typename Parse>
CLI::Option* add_parsed_flag(CLI::App& command, const std::string& name, std::optional<T>& target, const Parse& parse,
                             const std::string& expected, const std::string& help) {
  const auto store = [name, expected, parse = std::decay_t<Parse>(parse), &target](const std::string& text) {
    target = parse(text);
    if (!target) throw CLI::ValidationError(name, fmt::format("'{}' is not {}", printable(text), expected));
  };
  return command.add_option_function<std::string>(name, store, help);
}

template <typename T>
auto one_of(std::vector<std::pair<std::string, T>> choices) {
  return [choices = std::move(choices)](const std::string& text) -> std::optional<T> {
    const auto found = std::ranges::find(choices, lower_case(text), &std::pair<std::string, T>::first);
    return found == choices.end() ? std::nullopt : std::optional(found->second);
  };
}

inline std::optional<Seconds> positive_duration(const std::string& text) {
  const auto duration = parse_duration(text).value_or(Seconds(0));
  return duration > Seconds(0) ? std::optional(duration) : std::nullopt;
}

inline void add_fail_on_flag(CLI::App& command, std::optional<State>& state) {
  add_parsed_flag(command, "--fail-on", state,
                  one_of<State>({{"suspect", State::suspect}, {"leaking", State::leaking}}), "suspect or leaking",
                  "Exit with 3 if a series ends in this state or a worse one")
      ->type_name("suspect|leaking");
}

}  // namespace memscout::cli
