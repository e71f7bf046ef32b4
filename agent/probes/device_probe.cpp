#include "agent/probes/device_probe.h"

#include <string>

#include "agent/probes/iterator.h"
#include "memscout/bpf_holdings.h"

namespace memscout::probes {
namespace {

Result<Program<devices_bpf>> load_devices(const LoadContext& context) {
  if (auto seen = sees_all_tasks(context); !seen) return tl::unexpected(seen.error());
  return attached(load_program<devices_bpf>(context, {}, [](devices_bpf& /*program*/) {}), context.confinement);
}

}  // namespace

DeviceProbe::DeviceProbe(const LoadContext& context) : program_(load_devices(context)) {}

Result<std::vector<HeldDevice>> DeviceProbe::held() const {
  if (!program_) return tl::unexpected(program_.error());
  std::vector<HeldDevice> devices;
  for (const auto* iterator : {(*program_)->links.visit_device_file, (*program_)->links.visit_network}) {
    const auto records = read_records<held_device>(iterator);
    if (!records) return tl::unexpected(records.error());
    for (const auto& record : *records) {
      const auto [major, minor] = split_device_number(record.number);
      auto& device = devices.emplace_back(HeldDevice{record.cgroup, major, minor});
      if (record.number != 0) continue;
      for (const auto& parent : record.parents) device.parents.emplace_back(text_in(parent));
    }
  }
  return devices;
}

}  // namespace memscout::probes
