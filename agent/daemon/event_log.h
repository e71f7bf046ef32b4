#pragma once

// The agent's log: one line of key=value pairs for each event, on standard error.

#include <string_view>
#include <utility>
#include <vector>

#include "memscout/report.h"

namespace memscout::daemon {

enum class Severity { info, warning, error };

using LogFields = std::vector<std::pair<std::string_view, std::string>>;

/// "event=NAME key=value ...", with values made printable, and quoted where they need it.
std::string format_event(std::string_view event, const LogFields& fields);

void log_event(Severity severity, std::string_view event, const LogFields& fields = {});

/// Logs each verdict, finding and problem that differs between two reports.
void log_changes(const Report& before, const Report& after);

void log_oom_kill(const PostMortem& post_mortem);

}  // namespace memscout::daemon
