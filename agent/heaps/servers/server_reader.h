#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include "agent/heaps/servers/stock_servers.h"
#include "agent/process/handle.h"
#include "memscout/accounts.h"
#include "memscout/processes.h"

namespace memscout::heaps {

/// The process of a target that may be a stock server: its main one, or else the oldest large one.
std::optional<ProcessSample> server_candidate(const ProcessTable& processes);

/// Finds out which server one process is, and follows its cap.
class ServerReader {
 public:
  ServerReader(std::filesystem::path procfs, ProcessSample process)
      : procfs_(std::move(procfs)), process_(std::move(process)) {}

  [[nodiscard]] const ProcessId& process() const { return process_.id; }

  /// Once a pass. Null if it is no stock server, or cannot be read for now.
  std::shared_ptr<const StockServer> read();

 private:
  Result<void> identify();
  void read_redis_cap();

  std::filesystem::path procfs_;
  ProcessSample process_;
  SharedHandle handle_;  ///< Only of a server whose cap may change.
  bool is_identified_ = false;
  std::optional<std::uint64_t> cap_address_;
  unsigned passes_ = 0;
  std::shared_ptr<const StockServer> server_;
};

}  // namespace memscout::heaps
