#include "agent/profile/sources/thread_census.h"

#include <algorithm>

#include "agent/base/files.h"
#include "agent/process/task_stat.h"

namespace memscout::profile {

std::vector<ThreadGroup> ThreadCensus::take(const Process& process, Clock::time_point now,
                                            const std::function<Birth(int thread)>& birth_of) {
  constexpr std::size_t kMostListed = 1 << 17;
  constexpr std::size_t kMostRead = 4096;
  const auto ids = process.handle().list("task", kMostListed);
  const auto stride = ids.size() / kMostRead + 1;

  struct Members {
    std::uint64_t count = 0;
    std::vector<Seconds> idle;
  };
  struct Family {
    std::uint64_t count = 0;
    std::map<std::string, Members, std::greater<>> by_creator;  ///< Those with no known creator come last.
  };
  std::map<std::string, Family> families;
  std::map<int, Seen> alive;
  for (std::size_t index = 0; index < ids.size(); index += stride) {
    const int id = ids[index];
    const auto status = process.handle().read(fmt::format("task/{}/status", id));
    if (!status) continue;
    const KeyedNumbers numbers(*status);
    Seen seen{numbers["voluntary_ctxt_switches"].value_or(0) + numbers["nonvoluntary_ctxt_switches"].value_or(0), now};
    const auto birth = birth_of(id);
    auto& family = families[thread_family(status_row(*status, "Name"))];
    auto& members = family.by_creator[birth.creator];
    family.count += stride;
    members.count += stride * birth.weight;
    if (const auto before = threads_.find(id); before != threads_.end()) {
      const bool ran = before->second.switches != seen.switches || status_row(*status, "State").starts_with('R');
      if (!ran) seen.ran = before->second.ran;
      members.idle.emplace_back(now - seen.ran);
    }
    alive[id] = seen;
  }
  threads_ = std::move(alive);

  std::vector<ThreadGroup> groups;
  const auto command = process.command();
  for (auto& [name, family] : families) {
    for (auto& [creator, members] : family.by_creator) {
      const auto count = creator.empty() ? family.count : std::min(members.count, family.count);
      family.count -= count;
      if (count == 0) continue;
      auto& group = groups.emplace_back(ThreadGroup{command, name, creator, count});
      std::ranges::sort(members.idle);
      if (!members.idle.empty()) group.idle = members.idle[members.idle.size() / 2];
    }
  }
  return groups;
}

}  // namespace memscout::profile
