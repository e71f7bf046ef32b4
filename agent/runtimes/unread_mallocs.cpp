#include "agent/runtimes/unread_mallocs.h"

#include <algorithm>
#include <array>
#include <string_view>

#include "agent/runtimes/jemalloc/jemalloc.h"
#include "agent/runtimes/musl/mallocng.h"

namespace memscout::runtimes {
namespace {

struct UnreadMalloc {
  std::string_view name;
  std::string_view library;
  std::array<std::string_view, 2> symbols;  ///< In a program that has it linked in.
  std::string_view advice;
  std::string_view unless_symbol;  ///< A program that has this carries the malloc, but does not use it.
};

constexpr std::array kUnreadMallocs{
    UnreadMalloc{"a jemalloc from before 5.3 or with pages over 4 KiB",
                 "libjemalloc",
                 {"mallctl", "_rjem_malloc"},
                 "Its own stats.allocated and stats.resident tell the two apart, and "
                 "MALLOC_CONF=background_thread:true gives free pages back sooner"},
    UnreadMalloc{"tcmalloc",
                 "libtcmalloc",
                 {"tc_malloc", "TCMallocInternalMalloc"},
                 "Its own MallocExtension::GetStats tells the two apart, and ReleaseFreeMemory gives free pages back"},
    // Only CPython's free-threaded builds use the mimalloc that it has.
    UnreadMalloc{"mimalloc",
                 "libmimalloc",
                 {"mi_malloc", "mi_malloc_aligned"},
                 "Its own mi_stats_print tells the two apart, and mi_collect gives free pages back",
                 "PyType_Type"},
    UnreadMalloc{"that of a musl from before 1.2.1", "ld-musl", {}, "It has no statistics and no settings"},
};

const UnreadMalloc* find_unread_malloc(Memory& memory) {
  const auto* found = std::ranges::find_if(
      kUnreadMallocs, [&](const UnreadMalloc& other) { return memory.library(other.library) != nullptr; });
  if (found != kUnreadMallocs.end()) return found;
  const auto symbols = memory.symbols(
      memory.program(), {"mallctl", "_rjem_malloc", "tc_malloc", "TCMallocI", "mi_malloc", "PyType_Type"});
  found = std::ranges::find_if(kUnreadMallocs, [&](const UnreadMalloc& other) {
    return !symbols.contains(other.unless_symbol) &&
           std::ranges::any_of(other.symbols, [&](std::string_view name) { return symbols.contains(name); });
  });
  return found != kUnreadMallocs.end() ? found : nullptr;
}

}  // namespace

Result<std::unique_ptr<HeapReader>> refuse_unread_malloc(Memory& memory) {
  const auto* other = find_unread_malloc(memory);
  if (other == nullptr || jemalloc::find_malloc(memory) || musl::find_malloc(memory)) return nullptr;
  return fail("its malloc is {}, in which memory in use cannot be told from free memory that is only kept. {}",
              other->name, other->advice);
}

}  // namespace memscout::runtimes
