#include "agent/history/codec.h"

#include <gtest/gtest.h>

#include "memscout/verdict.h"

namespace memscout::history {
namespace {

struct OlderRecord {
  Shape shape = Shape::flat;
  ByResource<double> levels;
  std::uint32_t dropped_later = 7;

  static void fields(auto& codec, auto& self) {
    codec(1, self.shape);
    codec(2, self.levels);
    codec(3, self.dropped_later);
  }
};

/// Plain text stands for a shape and a resource that this version has never heard of.
struct NewerRecord {
  std::string shape;
  std::map<std::string, double> levels;
  Seconds added{60};

  static void fields(auto& codec, auto& self) {
    codec(4, self.added);
    codec(2, self.levels);
    codec(1, self.shape);
  }
};

TEST(Codec, ANewerVersionReadsNamesAndKeepsItsDefaults) {
  NewerRecord newer;
  ASSERT_TRUE(decode(encode(OlderRecord{Shape::staircase, {{Resource::threads, 3}}}), newer));
  EXPECT_EQ(newer.shape, "staircase");
  EXPECT_EQ(newer.levels, (std::map<std::string, double>{{"threads", 3}}));
  EXPECT_EQ(newer.added, Seconds(60));
}

TEST(Codec, AnOlderVersionPassesOverWhatItDoesNotKnow) {
  OlderRecord older;
  ASSERT_TRUE(decode(encode(NewerRecord{"spiral", {{"gadgets", 1}, {"mounts", 2}}}), older));
  EXPECT_EQ(older.shape, Shape::flat);
  EXPECT_EQ(older.levels, (ByResource<double>{{Resource::mounts, 2}}));
  EXPECT_EQ(older.dropped_later, 7);
}

TEST(Codec, RefusesWrongTypesAndNumbersThatAreNotFinite) {
  OlderRecord older;
  EXPECT_FALSE(decode("\x08\x01", older)) << "a number under the shape's tag";
  for (const double level : {double{NAN}, HUGE_VAL, 1e300}) {
    EXPECT_FALSE(decode(encode(NewerRecord{.levels = {{"memory", level}}}), older)) << level;
  }
}

}  // namespace
}  // namespace memscout::history
