#include "agent/probes/kernel_types.h"

#include <bit>
#include <span>
#include <string_view>

namespace memscout::probes {

Result<KernelTypes> KernelTypes::load() {
  auto* types = btf__load_vmlinux_btf();
  if (types == nullptr) {
    return fail("/sys/kernel/btf/vmlinux cannot be read; use a kernel built with CONFIG_DEBUG_INFO_BTF");
  }
  return KernelTypes(types);
}

const btf_type* KernelTypes::find(const std::string& name, unsigned kind) const {
  const int id = btf__find_by_name_kind(types_.get(), name.c_str(), kind);
  return id > 0 ? btf__type_by_id(types_.get(), id) : nullptr;
}

std::optional<unsigned> KernelTypes::tracepoint_arguments(const std::string& name) const {
  const auto* alias = find("btf_trace_" + name, BTF_KIND_TYPEDEF);
  if (alias == nullptr) return std::nullopt;
  const auto* pointer = btf__type_by_id(types_.get(), alias->type);
  return btf_vlen(btf__type_by_id(types_.get(), pointer->type)) - 1;  // the first is the tracer's own
}

std::optional<unsigned> KernelTypes::node_bits() const {
  // A zone list has room for every zone of every possible node, and an end mark. The size of a node mask would be
  // simpler to read, but it is the same for all kernels of up to 64 nodes.
  const auto* list = find("zonelist", BTF_KIND_STRUCT);
  const auto* entry = find("zoneref", BTF_KIND_STRUCT);
  const auto* zones = find("zone_type", BTF_KIND_ENUM);
  if (list == nullptr || entry == nullptr || zones == nullptr) return std::nullopt;
  for (const auto& value : std::span(btf_enum(zones), btf_vlen(zones))) {
    if (std::string_view(btf__name_by_offset(types_.get(), value.name_off)) != "__MAX_NR_ZONES") continue;
    const unsigned nodes = (list->size / entry->size - 1) / value.val;
    if (std::has_single_bit(nodes)) return std::countr_zero(nodes);
  }
  return std::nullopt;
}

}  // namespace memscout::probes
