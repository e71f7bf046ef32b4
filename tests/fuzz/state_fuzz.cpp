// The state file's framing, and the leak history inside it. The checksum would stop nearly every change at the
// door, so the same bytes are also given to the judge as its section, in either format.

#include <cstdlib>

#include "agent/analysis/leak/leak_judge.h"
#include "agent/history/format_1/migrate.h"
#include "agent/history/state_file.h"
#include "tests/support/file_tree.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace memscout;
  const std::string bytes(reinterpret_cast<const char*>(data), size);

  static const memscout::testing::FileTree folder;
  folder.write("state", bytes);
  const auto loaded = history::StateFile::open(folder.root())->load();
  if (loaded.warning && !loaded.sections.empty()) std::abort();
  folder.remove("state.set-aside.1");

  analysis::LeakJudge judge;
  if (!judge.restore(history::format_1::migrate_leaks(bytes).value_or(bytes))) return 0;
  // The seed's own targets, from where it ends: one goes on, one restarts, and one is replaced.
  std::vector<TargetSample> samples{{.identity = {.name = "leaking", .workload = "leaking", .id = 2}},
                                    {.identity = {.name = "mended", .workload = "mended", .id = 9}},
                                    {.identity = {.name = "gone-b", .workload = "gone", .id = 10}}};
  for (std::uint64_t minute = 60; minute < 80; ++minute) {
    for (auto& sample : samples) {
      sample.memory = MemoryUse{.anon = (minute < 76 ? minute * 33 : 100) * kMiB};
      sample.tasks = TaskCounts{.threads = minute * 10, .processes = 1};
      sample.rooms = {{Bound::node, kGiB, 4 * kGiB}};
    }
    for (const auto& judgement : judge.judge(Time{std::chrono::minutes{minute}}, samples)) {
      for (const auto& [resource, verdict] : judgement.verdicts) {
        if (name_of(verdict.state).empty() || name_of(verdict.shape).empty()) std::abort();
      }
    }
  }
  static_cast<void>(judge.serialise());
  return 0;
}
