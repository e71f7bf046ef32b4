#pragma once

// Where paths start:
//
//   the static field           Shop.Store.Orders            An event is one, and TimerQueue.Instances has all timers.
//   the service                Shop.OrderStore._orders      A singleton of Microsoft.Extensions.DependencyInjection.
//   a local variable of type   HashSet<string>              What the main thread's stack points to.

#include <vector>

#include "agent/runtimes/dotnet/references.h"

namespace memscout::runtimes::dotnet {

std::vector<graph::Scope> find_roots(References& references);

}  // namespace memscout::runtimes::dotnet
