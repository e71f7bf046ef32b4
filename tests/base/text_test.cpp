#include "agent/base/text.h"

#include <gtest/gtest.h>

namespace memscout {
namespace {

TEST(Text, OnlyWhatCouldHarmOrMisleadIsEscaped) {
  EXPECT_EQ(printable("café 日本 😀"), "café 日本 😀");
  EXPECT_EQ(printable("a\x1b[2J\n\x7f"), R"(a\x1b[2J\x0a\x7f)");
  EXPECT_EQ(printable("\xc2\x9b"), R"(\xc2\x9b)");                          // a control in two bytes
  EXPECT_EQ(printable("\xe2\x80\xa8"), R"(\xe2\x80\xa8)");                  // a line separator
  EXPECT_EQ(printable("\xc0\xaf\xed\xa0\x80"), R"(\xc0\xaf\xed\xa0\x80)");  // too long a form, and a surrogate
  EXPECT_EQ(printable("\xe6\x97"), R"(\xe6\x97)");                          // cut short
}

TEST(Text, WidthsAreThoseOfATerminal) {
  EXPECT_EQ(display_width("cart"), 4);
  EXPECT_EQ(display_width("日本"), 4);
  EXPECT_EQ(display_width("e\u0301"), 1);
}

TEST(Text, CutsNeverSplitACharacterOrPassTheWidth) {
  EXPECT_EQ(cut_end("cart", 4), "cart");
  EXPECT_EQ(cut_end("日本語", 4), "日…");
  EXPECT_EQ(cut_start("shop/cart", 5), "…cart");
  EXPECT_EQ(cut_start("日本語", 4), "…語");
}

}  // namespace
}  // namespace memscout
