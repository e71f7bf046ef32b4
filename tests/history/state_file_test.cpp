#include "agent/history/state_file.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/resource.h>

#include <csignal>
#include <sstream>

#include "tests/support/file_tree.h"

namespace memscout::history {
namespace {

using ::testing::HasSubstr;

class StateFileTest : public ::testing::Test {
 protected:
  StateFile open() { return StateFile::open(folder_.root()).value(); }

  std::string content(const std::string& name) {
    std::ostringstream bytes;
    bytes << std::ifstream(folder_ / name, std::ios::binary).rdbuf();
    return bytes.str();
  }

  const memscout::testing::FileTree folder_;
  const Sections sections_{{"clock", std::string("a\0b", 3)}, {"empty", ""}, {"leaks", "history"}};
};

TEST_F(StateFileTest, SavesIntoAFolderThatWasRemovedOrMadeAgain) {
  auto file = StateFile::open(folder_ / "in").value();
  for (const bool made_again : {true, false}) {
    folder_.remove("in");
    if (made_again) folder_.write("in/", "");
    ASSERT_TRUE(file.save(sections_));
    EXPECT_THAT(content("in/state"), HasSubstr("history"));
    EXPECT_EQ(StateFile::open(folder_ / "in").error().code, EWOULDBLOCK);
  }
}

TEST_F(StateFileTest, NeverOverwritesWhatAnotherPutInAFolderThatWasMadeAgain) {
  auto file = StateFile::open(folder_ / "in").value();
  folder_.remove("in");
  folder_.write("in/state", "another's");
  {
    const auto other_agent = StateFile::open(folder_ / "in").value();
    EXPECT_EQ(file.save(sections_).error().code, EWOULDBLOCK);
  }
  ASSERT_TRUE(file.save(sections_));
  EXPECT_EQ(content("in/state.set-aside.1"), "another's");
}

TEST_F(StateFileTest, AFirstStartMakesTheFolderAndFindsNothing) {
  const auto loaded = StateFile::open(folder_ / "new/deep")->load();
  EXPECT_TRUE(loaded.sections.empty());
  EXPECT_FALSE(loaded.warning);
}

TEST_F(StateFileTest, ReturnsWhatWasSavedDespiteADraftLeftByACrash) {
  ASSERT_TRUE(open().save(sections_));
  folder_.write("state.new", "half a file");
  EXPECT_EQ(open().load().sections, sections_);
  ASSERT_TRUE(open().save({}));
  EXPECT_FALSE(open().load().warning);
  EXPECT_FALSE(std::filesystem::exists(folder_ / "state.new"));
}

TEST_F(StateFileTest, EveryDamageIsFoundAndEachFileIsKept) {
  ASSERT_TRUE(open().save(sections_));
  const auto sound = content("state");
  std::vector<std::string> damaged{sound + "x"};
  for (std::size_t i = 0; i < sound.size(); ++i) {
    damaged.push_back(sound.substr(0, i));
    damaged.push_back(sound);
    damaged.back()[i] ^= 0x10;
  }
  for (const auto& bytes : damaged) {
    folder_.write("state", bytes);
    const auto loaded = open().load();
    EXPECT_TRUE(loaded.sections.empty());
    EXPECT_THAT(loaded.warning.value_or(""), HasSubstr("it is now " + (folder_ / "state.set-aside.").string()));
  }
  ASSERT_TRUE(open().save(sections_));
  for (std::size_t i = 0; i < damaged.size(); ++i)
    EXPECT_EQ(content(fmt::format("state.set-aside.{}", i + 1)), damaged[i]);
}

TEST_F(StateFileTest, ANewerFormatIsNamedAndSetAside) {
  const std::string newer("memscout\x03\0\0\0 something else", 27);
  folder_.write("state", newer);
  EXPECT_THAT(*open().load().warning, HasSubstr("it has format 3, and this version reads formats 1 to 2"));
  EXPECT_EQ(content("state.set-aside.1"), newer);
}

TEST_F(StateFileTest, AFileOfFormatOneStaysUntouchedUntilASaveAndIsThenKept) {
  std::filesystem::copy(MEMSCOUT_TESTS_DIR "/history/state-format-1.bin", folder_ / "state");
  const auto released = content("state");
  auto file = open();
  const auto migrated = file.load().sections;
  ASSERT_TRUE(migrated.contains("leaks"));
  EXPECT_EQ(content("state"), released);
  for (int saves = 0; saves < 2; ++saves) ASSERT_TRUE(file.save(migrated));
  EXPECT_EQ(content("state.format-1"), released);
  EXPECT_NE(content("state"), released);
  EXPECT_EQ(file.load().sections, migrated);
}

TEST_F(StateFileTest, AFolderInItsPlaceIsSetAside) {
  folder_.write("state/file", "kept");
  auto file = open();
  EXPECT_THAT(*file.load().warning, HasSubstr("not a regular file"));
  EXPECT_TRUE(file.save(sections_));
  EXPECT_EQ(content("state.set-aside.1/file"), "kept");
}

TEST_F(StateFileTest, AWriteThatRunsOutOfSpaceLeavesThePreviousFile) {
  auto file = open();
  ASSERT_TRUE(file.save(sections_));
  // A limit on file size cuts a write short as a full disk does, and needs no mount.
  rlimit before{};
  ::getrlimit(RLIMIT_FSIZE, &before);
  const rlimit small{4096, before.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  ::setrlimit(RLIMIT_FSIZE, &small);
  const auto saved = file.save({{"leaks", std::string(10'000, 'x')}});
  ::setrlimit(RLIMIT_FSIZE, &before);
  std::signal(SIGXFSZ, handler);

  ASSERT_FALSE(saved);
  EXPECT_EQ(saved.error().code, EFBIG);
  EXPECT_THAT(saved.error().message, HasSubstr(file.path().string()));
  EXPECT_EQ(file.load().sections, sections_);
  EXPECT_FALSE(std::filesystem::exists(folder_ / "state.new"));
}

TEST_F(StateFileTest, OnlyOneAgentHasTheFolderAtATime) {
  {
    const auto first = open();
    const auto second = StateFile::open(folder_.root());
    ASSERT_FALSE(second);
    EXPECT_EQ(second.error().code, EWOULDBLOCK);
    EXPECT_THAT(second.error().message, HasSubstr("another agent"));
  }
  EXPECT_TRUE(StateFile::open(folder_.root()));
}

}  // namespace
}  // namespace memscout::history
