#pragma once

// The agent's log: one line of key=value pairs for each event, on standard error.

#include <string_view>
#include <utility>
#include <vector>

#include "memscout/event.h"

namespace memscout::daemon {

enum class Severity { info, warning, error };

using LogFields = std::vector<std::pair<std::string_view, std::string>>;

/// "event=NAME key=value ...", with values made printable, and quoted where they need it.
std::string format_event(std::string_view event, const LogFields& fields);

void log_event(Severity severity, std::string_view event, const LogFields& fields = {});

/// The log as an EventSink.
void log_as_sink(const Event& event);

}  // namespace memscout::daemon
