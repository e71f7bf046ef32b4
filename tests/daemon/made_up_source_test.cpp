// A source that the product does not have, added in one place, reaches every output.

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <zlib.h>

#include "agent/output/downloads/profile_files.h"
#include "agent/output/html/pages.h"
#include "agent/output/json/model_json.h"
#include "tests/support/declared_session.h"
#include "tests/support/explained.h"
#include "tests/support/sample_reports.h"

namespace memscout::profile {
namespace {

struct LockSource : EvidenceSource {
  std::optional<StackSet> report(Draft& draft) override {
    const HeldStack locks{.process = draft.processes.at(0).growth.command, .frames = {{"/data/ledger.db"}}, .held = 40};
    return StackSet{.duration = Seconds(60), .stacks = {locks}, .held = 40};
  }
};

SourceRow locks_row() {
  return {.kind = {.name = "locks",
                   .counts = "lock",
                   .title = "New locks, by file",
                   .clause = "the new locks are on",
                   .basis = "the kernel's list of locks",
                   .has_code = false},
          .trust = Trust::count,
          .start = [](const Inquiry&) -> std::unique_ptr<EvidenceSource> { return std::make_unique<LockSource>(); }};
}

std::string gunzipped(const testing::FileTree& tree, const std::string& packed) {
  tree.write("profile.gz", packed);
  std::string plain(4096, '\0');
  auto* file = ::gzopen((tree / "profile.gz").c_str(), "r");
  plain.resize(::gzread(file, plain.data(), static_cast<unsigned>(plain.size())));
  ::gzclose(file);
  return plain;
}

TEST(MadeUpSource, ReachesEveryOutput) {
  using ::testing::AllOf;
  using ::testing::HasSubstr;
  DeclaredTarget declared;
  const std::vector rows{locks_row()};
  const auto profile = Session(declared.suspect, declared.bench, rows).report().value();
  auto target = output::staircase_target();
  target.profile = std::make_shared<Profile>(profile);

  const auto words = output::explained(target);
  EXPECT_THAT(words, HasSubstr("100% of the new locks are on /data/ledger.db: 40 of 40 locks in 60 s. This "
                               "comes from the kernel's list of locks."));
  EXPECT_THAT(output::write_json(profile), AllOf(HasSubstr("\"locks\""), HasSubstr("\"/data/ledger.db\"")));
  EXPECT_THAT(output::target_page({target, {}}), AllOf(HasSubstr("New locks, by file"), HasSubstr("ledger.db: 40 (")));
  EXPECT_EQ(output::profile_folded(profile, "locks"), "cart;/data/ledger.db 40\n");
  EXPECT_THAT(gunzipped(declared.tree, output::profile_pprof(profile)),
              AllOf(HasSubstr("locks"), HasSubstr("ledger.db")));
}

}  // namespace
}  // namespace memscout::profile
