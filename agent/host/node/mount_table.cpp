#include "agent/host/node/mount_table.h"

#include <unordered_map>
#include <utility>

#include "agent/base/files.h"
#include "agent/base/text.h"

namespace memscout::host {
namespace {

/// The kernel's default limit of 100,000 mounts, with the long paths of a kubelet.
constexpr Bytes kMostMountinfoBytes = 32 * kMiB;

/// More are counted by their folder, which keeps a look at a full table small.
constexpr std::size_t kMostNamedMounts = 4096;

std::optional<Mount> parse_mount(std::string_view line) {
  take_until(line, ' ');  // its id
  take_until(line, ' ');  // its parent's
  Mount mount{.device = std::string(take_until(line, ' '))};
  take_until(line, ' ');  // the folder of that device which is mounted
  mount.point = take_until(line, ' ');
  take_until(line, ' ');  // its options
  for (auto tag = take_until(line, ' '); tag != "-"; tag = take_until(line, ' ')) {
    if (line.empty()) return {};
    const auto name = take_until(tag, ':');
    if (name == "shared") mount.shared = parse_number(tag);
    if (name == "master") mount.master = parse_number(tag);
  }
  mount.type = take_until(line, ' ');
  return mount;
}

}  // namespace

Result<MountTable> parse_mountinfo(std::string_view text) {
  MountTable table;
  while (!text.empty()) {
    auto mount = parse_mount(take_until(text, '\n'));
    if (!mount) return fail("line {} of mountinfo is not a mount", table.size() + 1);
    table.push_back(std::move(*mount));
  }
  return table;
}

Result<MountTable> read_mounts(const Roots& roots, int pid) {
  return read_file(roots.procfs / std::to_string(pid) / "mountinfo", kMostMountinfoBytes).and_then(parse_mountinfo);
}

MountTable without_those_of(const MountTable& host, MountTable table) {
  // A bind mount joins the group of its source, so only as many are copies as the host has in that group.
  std::unordered_map<std::uint64_t, std::size_t> copies;
  for (const auto& mount : host) {
    if (mount.shared) ++copies[*mount.shared];
  }
  std::erase_if(table, [&](const Mount& mount) {
    for (const auto& group : {mount.master, mount.shared}) {
      const auto left = group ? copies.find(*group) : copies.end();
      if (left == copies.end() || left->second == 0) continue;
      --left->second;
      return true;
    }
    return false;
  });
  return table;
}

PileCounts piles_of(const MountTable& table) {
  PileCounts counts;
  for (const auto& mount : table) {
    auto path = printable(mount.point);
    if (counts.size() >= kMostNamedMounts) path = path.substr(0, path.rfind('/')) + "/*";
    ++counts[{.kind = PileKind::mount, .type = printable(mount.type), .path = std::move(path)}];
  }
  return counts;
}

}  // namespace memscout::host
