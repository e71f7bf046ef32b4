#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "agent/profile/ranking.h"
#include "tests/support/declared_session.h"

namespace memscout::profile {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

/// Blames one function for all that the process grew by, once threads are suspected.
struct GrowthSource : EvidenceSource {
  std::optional<StackSet> report(Draft& draft) override {
    if (draft.processes.empty()) return std::nullopt;
    const auto bytes = grown_bytes(draft.processes.front().growth);
    return StackSet{.duration = draft.profile.duration, .stacks = {{"cart", {{"keep"}}, 0, bytes}}, .held = bytes};
  }
};
const std::vector<SourceRow> kGrowthRows{
    {.kind = {"made_up"}, .start = [](const Inquiry& inquiry) -> std::unique_ptr<EvidenceSource> {
       return inquiry.suspect.resources.contains(Resource::threads) ? std::make_unique<GrowthSource>() : nullptr;
     }}};

TEST(Session, GrowthThatNothingExplainsGetsANote) {
  DeclaredTarget target;
  Session session(target.suspect, target.bench, kGrowthRows);
  EXPECT_THAT(session.report()->notes, IsEmpty());
  target.run("/usr/bin/cart", 13 * kMiB);
  const auto profile = session.report().value();
  EXPECT_EQ(profile.processes.at(0).growth_bytes, 3 * kMiB);
  EXPECT_THAT(profile.notes, ElementsAre(HasSubstr("Nothing here explains the 3.0 MiB")));
}

TEST(Session, StartsASourceWhenItsResourceComesUnderSuspicionAndKeepsIt) {
  DeclaredTarget target;
  Session session(target.suspect, target.bench, kGrowthRows);
  target.run("/usr/bin/cart", 13 * kMiB);
  auto later = target.suspect;
  later.resources = {Resource::threads};
  ASSERT_TRUE(session.follow(later));
  ASSERT_TRUE(session.follow(target.suspect));
  const auto profile = session.report().value();
  EXPECT_EQ(profile.evidence.at(0).kind.name, "made_up");
  EXPECT_THAT(profile.notes, IsEmpty());

  later.cgroup_ids = {12};
  EXPECT_FALSE(session.follow(later)) << "it has restarted";
}

TEST(Session, HasNoMoreToSayOnceTheProcessThatGrewHasEnded) {
  DeclaredTarget target;
  Session session(target.suspect, target.bench, kGrowthRows);
  target.run("/usr/bin/cart", 13 * kMiB);
  ASSERT_TRUE(session.report());
  target.end();
  EXPECT_FALSE(session.report());
}

TEST(Session, NamesARuntimeThatItCannotReadAndGivesItsOwnNextStep) {
  for (const auto& [program, name, step] : {std::tuple{"/usr/bin/perl5.36", "runs Perl", "Devel::MAT"},
                                            {"/app/libphp.so", "runs PHP", "memory_get_usage"}}) {
    DeclaredTarget target;
    target.run(program, kMiB);
    const auto profile = Session(target.suspect, target.bench, kGrowthRows).report().value();
    EXPECT_THAT(profile.notes, Contains(HasSubstr(name)));
    EXPECT_THAT(profile.next_step, HasSubstr(step));
  }
}

TEST(Session, SaysWhyAProcessCannotBeReadAndReadsItOnceItCanBe) {
  DeclaredTarget target;
  target.tree.remove("proc/41/maps");
  target.tree.write("proc/41/maps/", "");  // a read fails, and not because the process has gone
  Session session(target.suspect, target.bench, {});
  EXPECT_THAT(session.report()->notes, ElementsAre("cart (pid 41) cannot be read, because maps: Is a directory."));
  target.tree.remove("proc/41/maps");
  target.run("/usr/bin/cart", 10 * kMiB);
  EXPECT_THAT(session.report()->notes, IsEmpty());
}

TEST(Session, SaysThatAProgramHas32BitsAndNotThatItsRuntimeIsUnknown) {
  DeclaredTarget target;
  target.run("/usr/bin/python3", 10 * kMiB);
  target.tree.write("proc/41/maps", "ffd00000-ffd21000 rw-p 00000000 00:00 0 [stack]\n");
  EXPECT_THAT(Session(target.suspect, target.bench, {}).report()->notes, ElementsAre(HasSubstr("a 32-bit program")));
}

struct Offer {
  std::string kind;
  std::uint64_t held = 0;
  Frame frame{.function = "keep", .module = "/app"};
  std::string doubt;
};

/// The kinds in order, with "?" after each that is in doubt.
std::string ranked(const std::vector<Offer>& offers) {
  std::vector<Draft::Entry> entries;
  for (const auto& [kind, held, frame, doubt] : offers) {
    const auto& row =
        *std::ranges::find(evidence_sources(), kind, [](const SourceRow& next) { return next.kind.name; });
    entries.push_back({&row, {row.kind, Seconds(60), {{"app", {frame}, 0, held}}, held, 0, doubt}});
  }
  std::string order;
  for (const auto& set : rank_evidence(entries)) order += set.kind.name + (set.doubt.empty() ? " " : "? ");
  return order;
}

TEST(Ranking, WhoTookItComesBeforeWhatItIsAndWhoTouchedIt) {
  EXPECT_EQ(ranked({{"faults", 9 * kMiB}, {"objects", 9 * kMiB}, {"allocations", 8 * kMiB}}),
            "allocations objects faults ");
}

TEST(Ranking, EvidenceThatExplainsLittleIsNoPlaceToStart) {
  EXPECT_EQ(ranked({{"go_heap", kMiB}, {"faults", 50 * kMiB}}), "faults go_heap? ");
  EXPECT_EQ(ranked({{"allocations", kMiB}, {"objects", 50 * kMiB}}), "objects allocations? ");
}

TEST(Ranking, ObjectsLeadThoughTheirHeapExpandsFaster) {
  const Frame collector{.function = "G1ParScanThreadState::trim", .module = "/jdk/lib/server/libjvm.so"};
  EXPECT_EQ(ranked({{"faults", 200 * kMiB, collector}, {"objects", 9 * kMiB}}), "objects faults? ");
}

TEST(Ranking, NoInterpreterOrGeneratedCodeIsAPlaceToStart) {
  for (const Frame& frame : std::vector<Frame>{{.function = "list_resize", .module = "/usr/bin/python3.11"},
                                               {.module = "/usr/lib/libruby-3.1.so.3.1", .offset = 0x1f00},
                                               {.function = "v8::internal::Scavenger::Run", .module = "/app/server"},
                                               {.function = "encode", .module = "/py/lib-dynload/_json.so"},
                                               {.offset = 0x7f001234}}) {
    EXPECT_EQ(ranked({{"allocations", kMiB, frame}}), "allocations? ") << frame.label();
  }
  EXPECT_EQ(ranked({{"allocations", kMiB, {.function = "decode", .module = "/py/site-packages/zip.so"}}}),
            "allocations ");
}

TEST(Ranking, ThreadsLeadOnlyWhenTheyAreManyAndTheMemoryIsTheirs) {
  EXPECT_EQ(ranked({{"faults", 2 * kMiB}, {"threads", 100}}), "threads faults? ") << "stacks are used again";
  EXPECT_EQ(ranked({{"allocations", 2 * kMiB}, {"threads", 100}}), "threads allocations ");
  EXPECT_EQ(ranked({{"faults", 200 * kMiB}, {"threads", 100}}), "faults threads ");
  EXPECT_EQ(ranked({{"threads", 100}, {.kind = "faults", .held = 200 * kMiB, .doubt = "shared"}}), "faults? threads ");
  EXPECT_EQ(ranked({{"threads", 3}}), "threads? ");
}

}  // namespace
}  // namespace memscout::profile
