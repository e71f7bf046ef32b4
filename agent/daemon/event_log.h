#pragma once

// The agent's log: one line of key=value pairs for each event, on standard error.

#include <chrono>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "memscout/event.h"

namespace memscout::daemon {

enum class Severity { info, warning, error };

using LogFields = std::vector<std::pair<std::string_view, std::string>>;

/// "event=NAME key=value ...", with values made printable, and quoted where they need it.
std::string format_event(std::string_view event, const LogFields& fields);

/// Never waits: the line is written by another thread, or dropped if too many are waiting.
void log_event(Severity severity, std::string_view event, const LogFields& fields = {});

/// To be called before the process ends.
void flush_log(std::chrono::milliseconds longest);

std::uint64_t log_lines_dropped();

/// The log as an EventSink.
void log_as_sink(const Event& event);

}  // namespace memscout::daemon
