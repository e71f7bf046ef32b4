#include "agent/host/cgroup/strain_files.h"

#include <unistd.h>

#include <chrono>
#include <cstdint>

namespace memscout::host {
namespace {

Bytes base_page_bytes() { return static_cast<Bytes>(::getpagesize()); }

std::optional<Bytes> pages_as_bytes(std::optional<std::uint64_t> pages) {
  return pages ? std::optional(*pages * base_page_bytes()) : std::nullopt;
}

}  // namespace

Strain strain_in_stat(const KeyedNumbers& rows, bool v1) {
  auto refaults = rows[v1 ? "total_workingset_refault_file" : "workingset_refault_file"];
  if (refaults) *refaults += rows[v1 ? "total_workingset_refault_anon" : "workingset_refault_anon"].value_or(0);
  return {.reclaimed = pages_as_bytes(rows["pgsteal"]),
          .refaulted = pages_as_bytes(refaults),
          .major_faults = rows[v1 ? "total_pgmajfault" : "pgmajfault"]};
}

std::optional<HugePages> huge_pages_in_stat(const KeyedNumbers& rows, bool v1) {
  const auto held = rows[v1 ? "total_rss_huge" : "anon_thp"];
  if (!held) return {};
  // A huge page is what one page of page-table entries maps.
  const Bytes page = base_page_bytes();
  HugePages huge{.held = *held, .page_size = page, .huge_page_size = page / sizeof(std::uint64_t) * page};
  const auto faulted = rows["thp_fault_alloc"];
  const auto collapsed = rows["thp_collapse_alloc"];
  if (faulted && collapsed) huge.made = {*faulted * huge.huge_page_size, *collapsed * huge.huge_page_size};
  return huge;
}

std::optional<Seconds> parse_stall_time(std::string_view pressure) {
  while (!pressure.empty()) {
    const auto line = take_until(pressure, '\n');  // "full avg10=0.00 avg60=0.00 avg300=0.00 total=1234"
    if (!line.starts_with("full ")) continue;
    constexpr std::string_view kTotal = "total=";
    const auto start = line.find(kTotal);
    const auto total =
        start == std::string_view::npos ? std::nullopt : parse_number(line.substr(start + kTotal.size()));
    if (total) return std::chrono::duration<double, std::micro>(static_cast<double>(*total));
  }
  return {};
}

}  // namespace memscout::host
