#include "agent/output/words/remote_words.h"

#include <fmt/format.h>

#include "agent/base/text.h"
#include "agent/output/words/memory_words.h"
#include "agent/output/words/numa_words.h"

namespace memscout::output {
namespace {

/// "160 MiB of huge pages", or just the size where it is all anonymous.
std::string amount_words(const NodeBytes& bytes) {
  constexpr Bytes kPartsOfWhole = 20;  // less than one of them is not worth naming
  const auto notable = [&](Bytes part) { return part > bytes.own() / kPartsOfWhole ? part : 0; };
  if (notable(bytes.shmem) + notable(bytes.huge_pages) == 0) return format_bytes(bytes.own());
  return list_of_sizes({{notable(bytes.huge_pages), "huge pages"},
                        {notable(bytes.shmem), "shared memory"},
                        {notable(bytes.anon), "anonymous memory"}});
}

Paragraph distance_words(const RemoteMemory& remote) {
  return say("That is {}at a distance of {}, where local memory is at 10.",
             remote.on_tier ? "a slower tier without CPUs, " : "", remote.apart.distance);
}

/// How to bring the pages home once there is room.
Paragraph move_words(const RemoteMemory& remote) {
  if (remote.pids.empty()) return "Restart it, so that its pages are placed anew.";
  Paragraph words = "Restart it, or move its pages as root:";
  for (const int pid : remote.pids)
    words += say("`migratepages {} {} {}`", pid, format_id_list(remote.memory_nodes), format_id_list(remote.cpu_nodes));
  return words;
}

Paragraph cause_words(const TargetNuma& target, const RemoteMemory& remote) {
  const auto home = format_nodes(remote.cpu_nodes);
  switch (remote.cause) {
    case RemoteCause::unpinned:
      return "No cpuset ties its threads to its memory.";
    case RemoteCause::confined:
      return say("Its cpuset or memory policy keeps its memory off {}.", home);
    case RemoteCause::interleaved:
      return say("It interleaves its memory over nodes that leave out {}.", home);
    case RemoteCause::home_full:
      return say("There is no room for it on {}.", home) + filler_words(target, remote.filler);
    case RemoteCause::home_cached:
      return say("Page cache fills {}, and the kernel turns to another node before it drops any.", home) +
             filler_words(target, remote.filler);
    case RemoteCause::no_huge_pages:
      return say("The pool of huge pages on {} has too few free.", home);
    case RemoteCause::left_behind:
      return say("The pages were placed before it was pinned, or when {} had no room.", home);
    case RemoteCause::crossed:
      break;
  }
  return {};
}

Paragraph remedy_for(const RemoteMemory& remote) {
  const auto home = format_id_list(remote.cpu_nodes);
  switch (remote.cause) {
    case RemoteCause::unpinned:
      return say(
          "Pin its threads to {}, where its memory is. If it needs more nodes, interleave it (`numactl "
          "--interleave=all`), "
          "or let the kernel move its pages (`sysctl kernel.numa_balancing=1`).",
          format_nodes(remote.memory_nodes));
    case RemoteCause::confined:
      return say(
          "Give it CPUs and memory on the same nodes: in Kubernetes, with the Topology Manager's single-numa-node or "
          "restricted policy; elsewhere, with matching `cpuset.cpus` and `cpuset.mems`, or `numactl -N {} -m {}`.",
          home, home);
    case RemoteCause::interleaved:
      return say("Start it without that policy, or with `numactl --interleave={}`.", home);
    case RemoteCause::home_full:
      return say(
          "A restart alone changes nothing. Move other workloads off {} first, or give it CPUs on another socket.",
          format_nodes(remote.cpu_nodes));
    case RemoteCause::home_cached:
      return say(
          "A restart alone changes nothing. Bind its memory to {}, so that the kernel drops cache to make room: with "
          "the kubelet's Static memory manager, `cpuset.mems={}` or `numactl -m {}`. Or cap that cache, by a lower "
          "memory "
          "limit on its owner.",
          format_nodes(remote.cpu_nodes), home, home);
    case RemoteCause::no_huge_pages:
      return say("Raise `nr_hugepages` under `/sys/devices/system/node/node{}/hugepages`, and then restart it.",
                 remote.cpu_nodes.empty() ? 0 : remote.cpu_nodes.front());
    case RemoteCause::left_behind:
      return move_words(remote);
    case RemoteCause::crossed:
      return "Have each worker allocate and first touch its own data once it is on its CPU, or pin the workers to the "
             "nodes "
             "that hold their data.";
  }
  return {};
}

}  // namespace

Paragraph filler_words(const TargetNuma& target, const std::optional<NodeFiller>& filler) {
  if (!filler) return {};
  return say("{} takes the most there, with {}.", filler->target == target.name ? "It" : filler->target,
             list_of_sizes({{filler->cache, "page cache"}, {filler->own, "memory of its own"}}));
}

Advice remote_advice(const TargetNuma& target, const RemoteMemory& remote) {
  const auto share = format_percent(remote.apart.ratio);
  const auto verdict = remote.cause == RemoteCause::crossed
                           ? say("{} of its accesses go to another socket, although its memory and its threads are "
                                 "spread alike over {}: "
                                 "they use each other's.",
                                 share, format_nodes(remote.cpu_nodes))
                           : say("{} of its memory is away from its threads: {} is on {}, while they run on {}.", share,
                                 amount_words(target.memory_on(remote.memory_nodes)), format_nodes(remote.memory_nodes),
                                 format_nodes(remote.cpu_nodes));
  return {verdict + distance_words(remote) + cause_words(target, remote), remedy_for(remote)};
}

}  // namespace memscout::output
