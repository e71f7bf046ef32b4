#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "agent/profile/sources/survivors/ledger.h"

namespace memscout::profile::survivors {

/// Joins the census with the samples. The census says how much each type grew, which a sample of calls cannot; the
/// survivors say whose blocks those are.
class Sharing {
 public:
  /// `types` is the evidence `objects`, which must outlive this.
  explicit Sharing(const StackSet& types) : types_(types) {}

  /// The types that grow in the processes with this command.
  [[nodiscard]] std::set<std::string> types_of(const std::string& command) const;
  void add(Process& process, const std::vector<Survivor>& survivors);

  /// Growth that no function has enough survivors for counts in the total, under no stack. Nothing if that is most.
  [[nodiscard]] std::optional<StackSet> finish() const;

 private:
  struct Share {
    Process* process = nullptr;
    const Origin* origin = nullptr;
    std::string function;
    double weight = 0;
  };
  const StackSet& types_;
  std::map<std::pair<std::string, std::string>, std::vector<Share>> shares_;  ///< By command and type.
  std::map<std::string, std::size_t> survivors_by_function_;
};

}  // namespace memscout::profile::survivors
