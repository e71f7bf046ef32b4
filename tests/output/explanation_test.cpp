#include "agent/output/words/explanation.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <set>

#include "agent/output/words/verdict_words.h"
#include "tests/support/explained.h"

namespace memscout::output {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

TEST(Explanation, AStaircaseWithoutALimit) {
  const auto text = explained(staircase_target());
  EXPECT_THAT(
      text,
      StartsWith("shop/cart/app is leaking: +33 MiB every 60 s for 42 min (1.9 GiB/h, range 1.8 to 2.0). It has no "
                 "limit; the node runs out in about 6 h. The growth is anonymous memory, not page cache."));
  EXPECT_THAT(text, AllOf(HasSubstr("Threads are level."), HasSubstr("`memscout explain shop/cart/app --profile`"),
                          HasSubstr("runs every 60 s"), HasSubstr("Give it a memory limit")));
}

TEST(Explanation, NamesTheBoundAndTheTypeThatGrows) {
  auto target = staircase_target();
  target.sample.limit = 2 * kGiB;
  target.sample.rooms = {{Bound::pod, 600 * kMiB, 2 * kGiB}};
  target.verdicts.at(Resource::memory).exhaustion = {Bound::pod, Seconds(1200)};
  target.verdicts.at(Resource::memory).growing_type = MemoryType::shmem;
  EXPECT_THAT(explained(target),
              AllOf(HasSubstr("reaches its pod's limit of 2.0 GiB in about 20 min"), HasSubstr("growth is tmpfs"),
                    HasSubstr("/dev/shm"), Not(HasSubstr("Give it a memory limit"))));
}

TEST(Explanation, DoesNotTakeASandboxesOwnFileForTmpfs) {
  auto target = staircase_target();
  target.sample.identity.kind = "k8s_sandbox";
  target.verdicts.at(Resource::memory).growing_type = MemoryType::shmem;
  EXPECT_THAT(explained(target), AllOf(HasSubstr("Look inside the pod"), Not(HasSubstr("growth is tmpfs")),
                                       Not(HasSubstr("/dev/shm")), Not(HasSubstr("--profile"))));
}

TEST(Explanation, NamesTheCodeWhenItIsKnown) {
  auto target = staircase_target();
  target.profile = profile_blaming("reload_config");
  EXPECT_THAT(explained(target),
              AllOf(HasSubstr("75% of the growth"), HasSubstr("reload_config"), Not(HasSubstr("--profile"))));
}

TEST(Explanation, IdleThreadsAfterABurstAreNoAlarm) {
  auto target = stable_target();
  target.sample.tasks = {.threads = 400, .idle = 384};
  target.sample.memory->kernel_stacks = 400 * 32 * kKiB;
  target.verdicts[Resource::threads] = {.state = State::stable, .shape = Shape::plateau, .plateau_rise = 380};
  EXPECT_THAT(explained(target), AllOf(HasSubstr("not leaking threads: it grew by 380 threads, then stopped"),
                                       HasSubstr("384 of its 400 threads are idle. They pin about 12 MiB"),
                                       HasSubstr("Nothing needs doing")));
}

TEST(Explanation, ZombiesComeFirstWhenTheyAreTheLeak) {
  auto target = stable_target();
  target.sample.tasks = {.threads = 1, .processes = 1, .zombies = 300};
  target.sample.rooms = {{Bound::pids, 723, 1024}};
  target.verdicts[Resource::processes] = {.state = State::leaking,
                                          .shape = Shape::steady,
                                          .growth = Growth{0.1, 0.09, 0.11, Seconds(3000)},
                                          .exhaustion = Exhaustion{Bound::pids, Seconds(7230)}};
  EXPECT_THAT(explained(target),
              AllOf(StartsWith("shop/cart/app is leaking processes: +360 processes/h for 50 min (range 324 to 396). "
                               "It reaches the pid limit of 1024 in about 2 h. It has 300 zombies"),
                    HasSubstr("As for its memory"), HasSubstr("wait for its children")));
}

TEST(Explanation, APostMortemTellsOnlyWhatIsKnown) {
  TargetReport target{.sample = {.identity = {.name = "job"}}, .gone = true};
  target.post_mortem = PostMortem{.kill = {.time = WallTime(Seconds(kReportTime - 180))}, .kills = 1};
  EXPECT_THAT(explained(target),
              AllOf(StartsWith("job has ended."), HasSubstr("3 min ago, at 2025-01-31 23:57:00 UTC"),
                    HasSubstr("did not say which limit"), HasSubstr("too soon after a start"), Not(HasSubstr(" 0 B"))));

  auto& known = *target.post_mortem;
  known.kills = 4;
  known.kill.victim = {41, "cart", 500 * kMiB};
  known.kill.bound = Bound::container;
  known.kill.limit = 512 * kMiB;
  known.memory = MemoryUse{.anon = 490 * kMiB, .shmem = 2 * kMiB};
  known.verdicts = staircase_target().verdicts;
  known.profile = profile_blaming("reload_config");
  EXPECT_THAT(explained(target), AllOf(HasSubstr("killed cart (pid 41)"), HasSubstr("the last of 4 kills"),
                                       HasSubstr("its limit of 512 MiB (inferred)"),
                                       HasSubstr("490 MiB of anonymous memory and 2.0 MiB of tmpfs"),
                                       HasSubstr("verdict then was leaking"), HasSubstr("reload_config"),
                                       HasSubstr("only put off the next kill")));

  known.kill.bound = Bound::numa_node;
  known.kill.numa_nodes = {1};
  known.kill.caused_by = "neighbour";
  EXPECT_THAT(explained(target), AllOf(HasSubstr("NUMA node 1"), HasSubstr("made by neighbour")));
}

TEST(Explanation, ACrashLoopIsALeakEvenBetweenStarts) {
  TargetReport target{.sample = {.identity = {.name = "job"}}, .gone = true};
  target.verdicts[Resource::memory] = {
      .state = State::leaking, .shape = Shape::crash_loop, .exhaustion = Exhaustion{}, .recent_kills = 3};
  EXPECT_EQ(explained(target),
            "job is leaking: it grows until it is killed, 3 times in a row. It was killed, and is not running now.");
}

TEST(Explanation, AfterARestartItSaysWhetherTheLeakIsFixed) {
  auto target = stable_target();
  target.verdicts[Resource::memory] = {
      .state = State::suspect, .shape = Shape::steady, .earlier_leak_per_second = 1e5, .restarts = 1};
  EXPECT_THAT(explained(target),
              AllOf(HasSubstr("343 MiB/h in its previous instance"), HasSubstr("too early to tell")));
  target.verdicts.at(Resource::memory).state = State::stable;
  target.verdicts.at(Resource::memory).shape = Shape::fixed;
  EXPECT_THAT(explained(target), StartsWith("shop/cart/app looks fixed: it leaked 343 MiB/h"));
}

TEST(Explanation, EachCalmShapeHasItsOwnWords) {
  std::set<std::string> sentences;
  for (const auto shape : {Shape::unknown, Shape::flat, Shape::steady, Shape::sawtooth, Shape::crash_loop,
                           Shape::warm_up, Shape::plateau, Shape::cache, Shape::cyclic, Shape::fixed}) {
    const auto text = verdict_sentences("x", Resource::memory, {.state = State::stable, .shape = shape});
    EXPECT_TRUE(sentences.insert(text).second) << text;
    EXPECT_THAT(text, Not(HasSubstr("is leaking")));
  }
}

TEST(Explanation, NamesStayTextInTheTerminalAndInCommands) {
  EXPECT_THAT(explained(staircase_target("a\x1b[2J'; reboot")),
              AllOf(Not(HasSubstr("\x1b")), HasSubstr(R"(explain 'a\x1b[2J'\''; reboot' --profile)")));
}

TEST(Explanation, AProfileJustTakenIsNotAskedForAgain) {
  auto target = staircase_target();
  target.profile = std::make_shared<Profile>();
  const auto told = texts_of(explain({.target = target, .report = report_of(), .just_profiled = true}).all());
  EXPECT_THAT(told, ::testing::Contains(StartsWith("Profiled just now: Nothing can be blamed")));
  EXPECT_THAT(told, ::testing::Each(Not(HasSubstr("--profile"))));
}

TEST(Explanation, WhatCannotBeSeenRulesOutTheAllClear) {
  auto target = stable_target();
  ASSERT_THAT(explained(target), HasSubstr("Nothing needs doing"));
  target.blind_spots = {{"its Java heap", "it may not be read", "Set `profiling.enabled`."}};
  EXPECT_THAT(explained(target), AllOf(HasSubstr("cannot see its Java heap: it may not be read. Set `profiling"),
                                       Not(HasSubstr("Nothing needs doing"))));
}

TEST(Paragraph, OnlyTheFormatMarksCode) {
  const auto words = say("{} needs `run {}`, {:.1f} times.", "a`b`", "{`}", 2.0);
  ASSERT_EQ(words.pieces().size(), 3U);
  EXPECT_EQ(words.pieces()[0].text, "a`b` needs ");
  EXPECT_EQ(words.pieces()[1].text, "run {`}");
  EXPECT_TRUE(words.pieces()[1].code);
  EXPECT_EQ((words + "" + "So.").text(), "a`b` needs `run {`}`, 2.0 times. So.");
}

TEST(Explanation, WrapsAtSpacesOnly) {
  EXPECT_EQ(wrap_paragraph("one two three unbreakable word", 7), "one two\nthree\nunbreakable\nword\n");
}

std::vector<std::string> in_brief(const TargetReport& target) {
  return texts_of(explain({target, report_of()}).in_brief());
}

std::shared_ptr<const Profile> profile_that_ended(Seconds ago) {
  auto profile = *profile_blaming("reload_config");
  profile.started = report_of().time - ago - profile.duration;
  profile.notes = {"Some of its cgroups are not traced."};
  profile.processes = {{.pid = 7,
                        .command = "cart",
                        .growth_bytes = 6 * kMiB,
                        .mappings = {{MappingKind::anonymous, "", 18 * kMiB}, {MappingKind::heap, "", 6 * kMiB}}}};
  return std::make_shared<const Profile>(std::move(profile));
}

TEST(ShortAnswer, IsWhatIsWrongItsCauseAndWhatToDo) {
  auto target = staircase_target();
  target.profile = profile_that_ended(Seconds(5));
  EXPECT_THAT(
      in_brief(target),
      ::testing::ElementsAre(
          "shop/cart/app is leaking: +33 MiB every 60 s for 42 min (1.9 GiB/h, range 1.8 to 2.0). It has no "
          "limit; the node runs out in about 6 h.",
          AllOf(StartsWith("75% of the growth was first touched by reload_config"), Not(HasSubstr("not traced"))),
          AllOf(StartsWith("What next: Start at reload_config, "),
                ::testing::EndsWith(" `--verbose` shows the evidence."), Not(HasSubstr("  ")))));
  EXPECT_THAT(explained(target), HasSubstr("not traced"));
}

TEST(ShortAnswer, KeepsWhatIsUnseenAndWhyNothingIsBlamed) {
  auto target = staircase_target();
  target.blind_spots = {{"its Java heap", "it has no counters", ""}};
  target.profile = std::make_shared<const Profile>(Profile{.started = report_of().time, .notes = {"It runs Ruby."}});
  EXPECT_THAT(in_brief(target), ::testing::ElementsAre(HasSubstr("cannot see its Java heap"),
                                                       HasSubstr("It runs Ruby."), StartsWith("What next:")));
}

TEST(Explanation, DoesNotTakeBackALeakInItsNextSentence) {
  auto target = stable_target();
  target.verdicts[Resource::threads] = {
      .state = State::leaking, .shape = Shape::steady, .growth = Growth{1, 1, 1, Seconds(600)}};
  EXPECT_THAT(explained(target), AllOf(HasSubstr("is leaking threads"), Not(HasSubstr("not leaking")),
                                       HasSubstr("As for its memory as a whole, what it holds is level")));
}

TEST(Explanation, GivesNoAllClearBesideGrowth) {
  auto drifting = stable_target();
  drifting.verdicts.at(Resource::memory).drift_per_second = 2 * kMiB;
  auto profiled = stable_target();
  profiled.profile = profile_that_ended(Seconds(5));
  for (const auto& target : {drifting, profiled}) {
    EXPECT_THAT(explained(target),
                AllOf(HasSubstr("What next:"), Not(HasSubstr("Nothing needs doing")), Not(HasSubstr("too slow"))));
  }
}

TEST(Explanation, DatesTheProfileOfAnEarlierInstance) {
  auto target = stable_target();
  target.verdicts.at(Resource::memory).shape = Shape::fixed;
  target.profile = profile_that_ended(Seconds(60));
  target.endings = {{.time = report_of().time - Seconds(55), .exit_code = 0}};
  EXPECT_THAT(explained(target),
              HasSubstr("From a profile that ended 60 s ago, of growth that is over: 75% of the growth"));
  EXPECT_THAT(in_brief(target), ::testing::Each(Not(HasSubstr("reload_config"))));
}

TEST(Explanation, NoPartOfAProcessesGrowthExceedsTheWhole) {
  auto target = staircase_target();
  target.profile = profile_that_ended(Seconds(5));
  EXPECT_THAT(explained(target),
              HasSubstr("grew by 6.0 MiB in 10 min: about 4.5 MiB in anonymous mappings, 1.5 MiB in"));
}

}  // namespace
}  // namespace memscout::output
