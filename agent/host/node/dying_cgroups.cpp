#include "agent/host/node/dying_cgroups.h"

#include <map>
#include <string>

#include "agent/base/files.h"
#include "agent/base/text.h"
#include "agent/host/cgroup/walker.h"

namespace memscout::host {
namespace {

Result<std::uint64_t> dying_below(const Hierarchy& hierarchy, const std::string& cgroup) {
  const auto path = hierarchy.memory.native() + cgroup + "/cgroup.stat";
  return read_file(path).and_then([&](const std::string& text) -> Result<std::uint64_t> {
    if (const auto dying = KeyedNumbers(text)["nr_dying_descendants"]) return *dying;
    return fail("{} has no nr_dying_descendants", path);
  });
}

/// On v1: all the cgroups that the kernel keeps for the memory controller, alive or not.
Result<std::uint64_t> memory_cgroups_kept(const Roots& roots) {
  const auto text = read_file(roots.procfs / "cgroups");
  if (!text) return tl::unexpected(text.error());
  for (std::string_view rest = *text; !rest.empty();) {
    auto row = take_until(rest, '\n');
    if (take_until(row, '\t') != "memory") continue;
    take_until(row, '\t');  // the hierarchy's number
    if (const auto kept = parse_number(take_until(row, '\t'))) return *kept;
  }
  return fail("{} does not count the memory controller's cgroups", (roots.procfs / "cgroups").native());
}

}  // namespace

Result<std::uint64_t> count_dying_cgroups(const Roots& roots, const Hierarchy& hierarchy,
                                          std::optional<std::uint64_t> alive) {
  if (!hierarchy.v1) return dying_below(hierarchy, "");
  if (!alive) {
    alive = 0;
    const auto walked = Walker().walk(hierarchy, "", [&](const std::string& /*path*/, CgroupId /*id*/) { ++*alive; });
    if (!walked) return tl::unexpected(walked.error());
  }
  return memory_cgroups_kept(roots).map([&](std::uint64_t kept) { return minus_or_zero(kept, *alive); });
}

Result<PileCounts> dying_cgroups_by_parent(const Hierarchy& hierarchy) {
  if (hierarchy.v1) return fail("cgroup v1 does not tell their parent");
  // Each count takes in those of the children, which are visited later and taken off it.
  std::map<std::string, std::uint64_t, std::less<>> own;
  const auto walked = Walker().walk(hierarchy, "", [&](const std::string& path, CgroupId /*id*/) {
    const auto parent = own.find(parent_cgroup(path));
    if (!path.empty() && parent == own.end()) return;
    const auto dying = dying_below(hierarchy, path).value_or(0);
    if (dying == 0) return;
    if (!path.empty()) parent->second = minus_or_zero(parent->second, dying);
    own[path] = dying;
  });
  if (!walked) return tl::unexpected(walked.error());
  PileCounts counts;
  for (const auto& [path, dying] : own) {
    if (dying > 0) counts[{.kind = PileKind::cgroup, .path = path.empty() ? "/" : printable(path)}] = dying;
  }
  return counts;
}

}  // namespace memscout::host
