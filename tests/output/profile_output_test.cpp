#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "agent/output/downloads/profile_files.h"
#include "agent/output/html/parts/flame.h"
#include "agent/output/json/model_json.h"
#include "agent/output/words/profile_words.h"

namespace memscout::output {
namespace {

std::string profile_lines(const Profile& profile) {
  return fmt::format("{}\n", fmt::join(texts_of(profile_paragraphs(profile)), "\n"));
}

EvidenceKind go_heap_kind() {
  return {"go_heap", "", "Go heap growth", "the growth was allocated by", "the Go runtime's heap profile"};
}
EvidenceKind threads_kind() {
  return {"threads", "thread", "New threads", "the new threads were created by", "thread births"};
}

Profile cart_profile() {
  const Frame allocator{.function = "runtime.makeslice"};
  const Frame serve{.function = "main.serve", .file = "/src/main.go", .line = 12};
  const auto reload = [](int line) { return Frame{.function = "main.reload", .file = "/src/config.go", .line = line}; };
  const Frame unknown{.module = "/usr/lib/libzip.so", .build_id = "3f9c", .offset = 0x1a2b};
  return {
      .target = "shop/cart/app",
      .started = WallTime(Seconds(1700000000)),
      .duration = Seconds(600),
      .evidence = {{go_heap_kind(),
                    Seconds(600),
                    {{"cart", {unknown}, 0, 40 * kMiB},
                     {"cart", {allocator, reload(88), serve}, 1, 35 * kMiB},
                     {"cart", {allocator, reload(90), serve}, 1, 25 * kMiB}},
                    100 * kMiB},
                   {threads_kind(), Seconds(600), {{"a;b", {{.function = "spawn<[u8; 4]>"}}, 0, 7}}, 7, 2}},
      .processes = {{41, "cart", 120 * kMiB, 7, {{MappingKind::shared_memory, "/dev/shm/queue", 20 * kMiB}}}},
      .thread_groups = {{"cart", "worker-N", "spawn", 7, Seconds(300)}},
      .lost_samples = 2,
      .notes = {"Something was missing."},
  };
}

TEST(ProfileText, StacksThatBlameOneFunctionCountTogether) {
  EXPECT_EQ(profile_headline(cart_profile()), "60% of the growth was allocated by main.reload (config.go:88).");
}

TEST(ProfileText, TellsEveryPartOfTheProfile) {
  EXPECT_EQ(
      profile_lines(cart_profile()),
      "60% of the growth was allocated by main.reload (config.go:88), called from main.serve: 60 MiB of 100 MiB "
      "in 10 min. Then libzip.so+0x1a2b (build id 3f9c) with 40%. This comes from the Go runtime's heap profile.\n"
      "100% of the new threads were created by spawn<[u8; 4]>: 7 of 7 threads in 10 min. This comes from "
      "thread births.\n"
      "cart (pid 41) grew by 120 MiB and 7 threads in 10 min: about 20 MiB in the tmpfs file /dev/shm/queue.\n"
      "Alive now: 7 threads named \"worker-N\" in cart, created by spawn, typically idle for 5 min.\n"
      "Samples lost: 2. The amounts may be too low.\n"
      "Something was missing.\n");
}

TEST(ProfileText, NamesWhoCalledIntoAnImportedPackage) {
  const std::vector<Frame> frames{{"a.org/codec.(*D).text", "d.go", 3}, {"a.org/codec.Decode"}, {"b.org/jobs.Apply"}};
  const Profile profile{.evidence = {{go_heap_kind(), Seconds(1), {{"app", frames, 0, 1}}, 1}}};
  EXPECT_THAT(profile_lines(profile), ::testing::HasSubstr("(d.go:3), called from b.org/jobs.Apply:"));
}

TEST(ProfileText, AFunctionWithSeveralCallersGivesTheirShares) {
  const auto via = [](const char* caller, std::uint64_t held) {
    return HeldStack{"app", {{"copy"}, {caller}}, 0, held};
  };
  const Profile profile{.evidence = {{go_heap_kind(), Seconds(1), {via("save", 70), via("audit", 30)}, 100}}};
  EXPECT_THAT(profile_lines(profile), ::testing::HasSubstr("by copy, called from save (70%) and audit (30%):"));
}

Profile java_profile() {
  const auto type = [](const char* name, Bytes bytes) { return HeldStack{"java", {{name}}, 0, bytes, 41'234}; };
  return {.duration = Seconds(720),
          .evidence = {{{"objects", "", "By type", "the growth is", "censuses of its heap", false},
                        Seconds(720),
                        {type("String", 60 * kMiB), type("HashMap$Node", 28 * kMiB), type("int[]", kMiB)},
                        100 * kMiB},
                       {{"faults", "", "Pages", "the growth was first touched by", "page faults"},
                        Seconds(720),
                        {{"java", {{"G1ParScanThreadState::copy"}}, 0, 300 * kMiB}},
                        300 * kMiB,
                        0,
                        "its stacks end in a collector"}},
          .heaps = {{.process = "java",
                     .name = "Java",
                     .managed = true,
                     .censuses = 9,
                     .duration = Seconds(720),
                     .used_growth = 100 * kMiB,
                     .largest_types = {{"String", 1, 90 * kMiB}},
                     .holders = {{"the static field", "Checkout.sessions", "HashMap", 50'000, 41'020, true}}},
                    {.name = "glibc", .used_growth = 0, .kept_free_growth = 3 * kMiB}}};
}

TEST(ProfileText, NamesTheTypesTheirHolderAndWhereTheGrowthIs) {
  const auto profile = nlohmann::json(java_profile()).get<Profile>();
  EXPECT_EQ(
      profile_lines(profile),
      "88% of the growth is String and HashMap$Node, held by the static field Checkout.sessions, a HashMap that "
      "gained 41,000 entries in 12 min. That is 60 MiB of String (41,200 more) and 28 MiB of HashMap$Node (41,200 "
      "more), out of 100 MiB in 12 min. This comes from censuses of its heap.\n"
      "In 12 min it gained 3.0 MiB of free memory that glibc keeps and 100 MiB of objects in the Java heap. No "
      "growth shows in native memory in use.\n");
  EXPECT_THAT(profile_next_step(profile).text(), ::testing::HasSubstr("adds to Checkout.sessions"));
  EXPECT_THAT(profile_folded(profile), ::testing::HasSubstr("G1ParScan"));
  EXPECT_THAT(profile_folded(profile, "objects"), ::testing::HasSubstr("java;String 62914560"));
}

TEST(ProfileText, GivesTheLineThatAddsToTheHolder) {
  auto stored = java_profile();
  stored.heaps.front().holders.front().added_by = {{"checkout", "shop.py", 9}, {"serve", "web.py", 31}};
  const auto profile = nlohmann::json(stored).get<Profile>();
  EXPECT_THAT(profile_lines(profile),
              ::testing::HasSubstr(" are added at shop.py:9, in checkout, called from web.py:31, in serve. "));
  EXPECT_EQ(profile_next_step(profile).text(),
            "Start at shop.py:9, in checkout, and ask what should remove from Checkout.sessions.");
}

TEST(ProfileText, WhatIsInDoubtIsNeverNamed) {
  auto profile = java_profile();
  profile.evidence.erase(profile.evidence.begin());
  profile.next_step = "Compare two histograms.";
  const auto all = profile_lines(profile) + profile_headline(profile) + flame_graphs(profile);
  EXPECT_THAT(all, ::testing::Not(::testing::HasSubstr("G1ParScan")));
  EXPECT_THAT(all, ::testing::HasSubstr("left out, because its stacks end in a collector"));
  EXPECT_THAT(profile_headline(profile), ::testing::HasSubstr("largest in the Java heap of java were String (90 MiB)"));
  EXPECT_EQ(profile_next_step(profile).text(), "Compare two histograms.");
}

TEST(ProfileText, AnEmptyProfileBlamesNobody) {
  const Profile profile{.duration = Seconds(30)};
  EXPECT_EQ(profile_headline(profile), "");
  EXPECT_EQ(profile_lines(profile), "Nothing can be blamed after 30 s of profiling.\n");
  EXPECT_EQ(profile_folded(profile), "");
}

TEST(ProfileFolded, ListsTheMostTellingEvidenceFromTheOutermostFrame) {
  EXPECT_EQ(profile_folded(cart_profile()),
            "cart;libzip.so+0x1a2b (build id 3f9c) 41943040\n"
            "cart;main.serve;main.reload;runtime.makeslice 62914560\n");
}

TEST(ProfileFolded, NamesCannotAddFrames) {
  EXPECT_EQ(profile_folded(cart_profile(), "threads"), "a:b;spawn<[u8: 4]> 7\n");
}

TEST(ProfileJson, SurvivesTheRoundTrip) {
  const nlohmann::json json = cart_profile();
  EXPECT_EQ(json["evidence"][0]["stacks"][1]["blamed"], "main.reload");
  const auto read = json.get<Profile>();
  EXPECT_EQ(nlohmann::json(read), json);
  EXPECT_EQ(profile_lines(read), profile_lines(cart_profile()));
}

TEST(ProfileJson, SkipsWhatItCannotShow) {
  nlohmann::json json = cart_profile();
  json["evidence"][1]["stacks"].clear();
  json["evidence"][0]["stacks"][0]["blamed_frame"] = 9;
  const auto read = json.get<Profile>();
  ASSERT_THAT(read.evidence, ::testing::SizeIs(1));
  EXPECT_THAT(read.evidence[0].stacks, ::testing::SizeIs(2));
}

}  // namespace
}  // namespace memscout::output
