#include "memscout/code_names.h"

#include <gtest/gtest.h>

namespace memscout {
namespace {

TEST(CodeNames, LoseOnlyTheArgumentsOfTemplates) {
  for (const auto& [name, shown] : {
           std::pair{"std::map<int, std::less<int> >::insert<Cart>", "std::map<…>::insert<…>"},
           {"Set<int>::operator<<", "Set<…>::operator<<"},
           {"Set<int>::operator->", "Set<…>::operator->"},
           {"call<Box<fn() -> u8>>::run", "call<…>::run"},
           {"<shop::Cart<T> as Drop>::drop", "<shop::Cart<…> as Drop>::drop"},
           {"Cart.<init>", "Cart.<init>"},
           {"main.(*Cart).add", "main.(*Cart).add"},
       }) {
    EXPECT_EQ(without_template_arguments(name), shown);
  }
}

}  // namespace
}  // namespace memscout
