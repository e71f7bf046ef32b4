#include "agent/process/task_stat.h"

#include <unistd.h>

#include <cctype>
#include <vector>

#include "agent/base/parsing.h"
#include "agent/base/text.h"

namespace memscout {

std::optional<TaskStat> parse_task_stat(std::string_view text) {
  // As proc_pid_stat(5) numbers them.
  constexpr std::size_t kState = 3, kMinflt = 10, kUtime = 14, kStime = 15, kCstime = 17;
  const auto name_start = text.find('(');
  const auto name_end = text.rfind(") ");  // the name itself may hold anything
  if (name_start == std::string_view::npos || name_end == std::string_view::npos) return std::nullopt;
  std::vector<std::string_view> fields(kState);
  for (auto rest = text.substr(name_end + 2); !rest.empty();) fields.push_back(take_until(rest, ' '));
  if (fields.size() <= kCstime) return std::nullopt;

  const auto number = [&](std::size_t field) { return parse_number(fields[field]).value_or(0); };
  const auto time = [&](std::size_t field) {
    return Seconds(static_cast<double>(number(field)) / static_cast<double>(::sysconf(_SC_CLK_TCK)));
  };
  return TaskStat{.name = std::string(text.substr(name_start + 1, name_end - name_start - 1)),
                  .is_runnable = fields[kState] == "R",
                  .times = {{}, time(kUtime), time(kStime), time(kCstime), number(kMinflt)}};
}

std::string thread_family(std::string_view name) {
  std::string family;
  bool in_number = false;
  for (const char next : name) {
    const bool digit = std::isdigit(static_cast<unsigned char>(next)) != 0;
    if (!digit || !in_number) family += digit ? 'N' : next;
    in_number = digit;
  }
  return printable(family);
}

}  // namespace memscout
