#include "agent/heaps/servers/server_reader.h"

#include <algorithm>

#include "agent/base/parsing.h"
#include "agent/heaps/servers/redis_config.h"
#include "agent/process/live_memory.h"

namespace memscout::heaps {
namespace {

/// A minute. A cap is seldom changed, and a look at a process costs about a millisecond.
constexpr unsigned kPassesBetweenLooks = 6;

struct RedisCap {
  Address address = 0;
  Bytes bytes = 0;
};

Result<RedisCap> look_at_redis(const SharedHandle& handle, std::optional<Address> known) {
  RedisCap cap;
  const auto read = [&](Memory& memory) -> Result<void> {
    const auto address = known ? known : find_redis_maxmemory(memory);
    const auto bytes = address ? memory.read<Bytes>(*address) : std::nullopt;
    if (!bytes) return fail("its table of settings was not found");
    cap = {*address, *bytes};
    return {};
  };
  return live_memory(handle)->look(read).map([&cap] { return cap; });
}

std::optional<Bytes> unless_zero(std::optional<Bytes> cap) { return cap > 0 ? cap : std::nullopt; }

}  // namespace

std::optional<ProcessSample> server_candidate(const ProcessTable& processes) {
  if (may_be_stock_server(processes.main.command)) return processes.main;
  // Under a wrapper or a supervisor. The oldest stays the same while its workers come and go.
  std::optional<ProcessSample> oldest;
  for (const auto& process : processes.large) {
    if (may_be_stock_server(process.command) && (!oldest || process.id.started < oldest->id.started)) oldest = process;
  }
  return oldest;
}

Result<void> ServerReader::identify() {
  const auto handle = ProcessHandle::open(procfs_, process_.id.pid);
  if (!handle) return tl::unexpected(handle.error());
  const auto line = (*handle)->watchdog().ask([process = *handle] { return process->read("cmdline"); });
  if (!line) return tl::unexpected(line.error());
  std::vector<std::string_view> arguments;
  for (std::string_view rest = *line; !rest.empty();) arguments.push_back(take_until(rest, '\0'));
  const auto* row = find_stock_server(process_.command, arguments);
  if (row == nullptr) return {};
  server_ = std::make_shared<const StockServer>(
      StockServer{.pid = process_.id.pid,
                  .name = std::string(row->name),
                  .lead = std::string(row->lead),
                  .cap_setting = std::string(row->cap_setting),
                  .cap = row->cap_in != nullptr ? unless_zero(row->cap_in(arguments)) : std::nullopt});
  if (row->has_redis_config) handle_ = *handle;
  return {};
}

void ServerReader::read_redis_cap() {
  const auto cap =
      handle_->watchdog().ask([handle = handle_, known = cap_address_] { return look_at_redis(handle, known); });
  if (!cap) {
    if (!cap_address_ && !cap.error().transient()) handle_.reset();
    return;
  }
  cap_address_ = cap->address;
  auto server = *server_;
  server.cap = unless_zero(cap->bytes);
  server_ = std::make_shared<const StockServer>(std::move(server));
}

std::shared_ptr<const StockServer> ServerReader::read() {
  if (passes_++ % kPassesBetweenLooks != 0) return server_;
  if (!is_identified_) is_identified_ = identify().has_value();
  if (handle_) read_redis_cap();
  return server_;
}

}  // namespace memscout::heaps
