#pragma once

// What censuses show beside growth by type. Each thing has one word: a "heap" is a runtime's own, "native memory in
// use" is what malloc has handed out, and "free memory" is what an allocator keeps without using it.

#include <string>
#include <vector>

#include "memscout/profile.h"

namespace memscout::output {

/// "an Array".
std::string with_article(const std::string& noun);

/// "a, b and c".
std::string join_with_and(const std::vector<std::string>& parts);
/// "41,000": three digits are all that a sample is good for.
std::string format_about(std::uint64_t count);

/// The main holder, as in "the static field Cart.all, a HashMap that gained 41,000 entries in 12 min", or else nothing.
std::string holder_of_growth(const Profile& profile);
/// "shop.py:9, in checkout".
std::string line_words(const Frame& frame);
/// A sentence on the line that adds to the main holder, and its callers; empty if that is not known.
std::string adding_line(const Profile& profile);
/// A sentence on the other collections that grow; empty if there are none.
std::string other_growing_holders(const Profile& profile);
/// A sentence that splits the growth into heaps, native memory in use and free memory; empty if none of them grew.
std::string growth_by_heap(const Profile& profile);
/// Sentences on what the fullest heap held at its last census; empty without one.
std::string last_census(const Profile& profile);

}  // namespace memscout::output
