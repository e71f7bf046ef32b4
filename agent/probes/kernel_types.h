#pragma once

#include <bpf/btf.h>

#include <optional>
#include <string>

#include "agent/base/owned.h"
#include "memscout/result.h"

namespace memscout::probes {

/// Answers questions about the running kernel from its BTF, so that nothing is chosen by version.
class KernelTypes {
 public:
  static Result<KernelTypes> load();

  /// Absent if the kernel has no such tracepoint.
  [[nodiscard]] std::optional<unsigned> tracepoint_arguments(const std::string& name) const;

  [[nodiscard]] bool has_enum(const std::string& name) const { return find(name, BTF_KIND_ENUM) != nullptr; }

  /// The width of the node number in a page's flags: the kernel's NODES_SHIFT.
  [[nodiscard]] std::optional<unsigned> node_bits() const;

 private:
  explicit KernelTypes(btf* types) : types_(types) {}
  [[nodiscard]] const btf_type* find(const std::string& name, unsigned kind) const;

  Owned<btf, btf__free> types_;
};

}  // namespace memscout::probes
