#include "agent/profile/symbols/blame.h"

#include <algorithm>
#include <initializer_list>
#include <set>

#include "agent/base/quantity.h"

namespace memscout::profile {
namespace {

using Prefixes = std::initializer_list<std::string_view>;

bool starts_with_any(std::string_view text, Prefixes prefixes) {
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return text.starts_with(prefix); });
}

bool is_one_of(std::string_view text, Prefixes names) { return std::ranges::find(names, text) != names.end(); }

/// The way into an allocator or the thread library, whose inner functions have names of all kinds.
bool is_allocator_entry(const Frame& frame) {
  return is_one_of(frame.function, {"malloc", "calloc", "realloc", "posix_memalign", "aligned_alloc", "memalign",
                                    "mallocx", "rallocx", "pthread_create", "__pthread_create"}) ||
         starts_with_any(frame.function, {"operator new", "_rjem_", "__rust_alloc", "__rust_realloc", "PyMem_",
                                          "PyObject_Malloc", "_PyObject_Malloc"});
}

bool is_go_library(const Frame& frame) {
  if (!frame.file.ends_with(".go") && !frame.file.ends_with(".s")) return false;
  const std::string_view name = frame.function;
  const auto top_package = name.substr(0, name.find_first_of("./"));
  const bool is_domain = name.substr(0, name.find('/')).find('.') != std::string_view::npos &&
                         name.substr(0, name.find_first_of("([")).find('/') != std::string_view::npos;
  return !is_domain &&
         is_one_of(top_package, {"runtime", "internal", "bufio",   "bytes",  "compress", "container", "context",
                                 "crypto",  "encoding", "errors",  "fmt",    "io",       "maps",      "math",
                                 "net",     "os",       "reflect", "regexp", "slices",   "strconv",   "strings",
                                 "sync",    "syscall",  "time",    "unique", "vendor"});
}

bool is_library(const Frame& frame) {
  const auto file = std::string_view(frame.module).substr(frame.module.rfind('/') + 1);
  return starts_with_any(file, {"libc.", "libc-", "ld-", "libpthread", "libstdc++", "libc++", "libgcc", "libjemalloc",
                                "libtcmalloc", "libmimalloc", "libstd-"}) ||
         starts_with_any(frame.function,
                         {"std::", "__gnu_cxx::", "alloc::", "core::", "hashbrown::", "<std::", "<alloc::", "<core::",
                          "<T as ", "<u8 as ", "__rustc", "__mem", "__str", "__libc_"}) ||
         is_one_of(frame.function, {"memset", "memcpy", "memmove", "strdup", "read", "_start"}) ||
         is_allocator_entry(frame) || is_go_library(frame);
}

/// A program's own wrapper or pool, such as palloc, zmalloc, xstrdup or MemoryContextAllocZero.
bool is_own_allocator(const Frame& frame) {
  const auto name = lower_case(std::string_view(frame.function).substr(frame.function.rfind(':') + 1));
  const auto stem = std::string_view(name).substr(0, name.find_last_not_of("0123456789_") + 1);
  const auto ends_with_any = [stem](Prefixes ends) {
    return std::ranges::any_of(ends, [stem](auto end) { return stem.ends_with(end); });
  };
  return ends_with_any({"alloc", "strdup", "strndup"}) ||
         starts_with_any(frame.function, {"MemoryContext", "AllocSet", "PyDataMem_", "npy_alloc"}) ||
         name.find("malloc") != std::string::npos || name.find("calloc") != std::string::npos ||
         name.find("palloc") != std::string::npos;
}

bool can_be_blamed(const Frame& frame) {
  return !frame.function.empty() && !is_library(frame) && !is_own_allocator(frame);
}

/// Stacks that differ only in the instruction inside a known function are one.
std::string stack_identity(const HeldStack& stack) {
  auto identity = stack.process;
  for (const auto& frame : stack.frames) identity += fmt::format("\n{}:{}", frame.label(), frame.line);
  return identity;
}

}  // namespace

void blame_common_caller(std::vector<HeldStack>& stacks, Bytes unnamed) {
  constexpr double kMostBytes = 0.5, kNearlyAll = 0.85, kAll = 0.99;
  struct Caller {
    double blamed = 0, passed = 0, depths = 0;
    bool recurses = false;
  };
  std::map<std::string, Caller> callers;
  double total = 0;
  for (const auto& stack : stacks) {
    const auto held = static_cast<double>(stack.held);
    total += held;
    callers[stack.frames[stack.blamed].label()].blamed += held;
    std::set<std::string_view> counted;
    for (auto depth = stack.blamed; depth < stack.frames.size(); ++depth) {
      const auto& frame = stack.frames[depth];
      if (!can_be_blamed(frame)) continue;
      if (!counted.insert(frame.function).second) {
        callers[frame.function].recurses = true;
        continue;
      }
      callers[frame.function].passed += held;
      callers[frame.function].depths += held * static_cast<double>(depth);
    }
  }
  std::erase_if(callers, [](const auto& each) { return each.second.recurses; });
  // Stacks of only a part of the growth say little of the rest, unless all of them agree.
  const double whole = total + static_cast<double>(unnamed);
  const double least_passed = (total >= kMostBytes * whole ? kNearlyAll : kAll) * total;
  if (std::ranges::any_of(callers, [&](const auto& each) { return each.second.blamed >= kMostBytes * whole; })) return;
  std::erase_if(callers, [&](const auto& each) {
    return each.second.passed < least_passed || each.first == "main" || each.first == "main.main";
  });
  const auto deepest =
      std::ranges::min_element(callers, {}, [](const auto& each) { return each.second.depths / each.second.passed; });
  if (deepest == callers.end()) return;
  for (auto& stack : stacks) {
    const auto common = std::ranges::find(stack.frames, deepest->first, &Frame::function);
    if (common != stack.frames.end()) stack.blamed = common - stack.frames.begin();
  }
}

std::size_t blamed_frame(std::span<const Frame> frames) {
  const auto entry = std::ranges::find_if(frames, is_allocator_entry);
  const auto from = entry == frames.end() ? frames.begin() : entry;
  auto found = std::find_if_not(from, frames.end(), is_library);
  // Within its own file, a function without a name is a static helper of the next that has one.
  const auto named = std::find_if(found, frames.end(), can_be_blamed);
  if (named != frames.end() && named->function != "main" &&
      (is_own_allocator(*found) || named->module == found->module))
    found = named;
  if (found == frames.end()) {  // a library at work on its own
    found = std::find_if(from, frames.end(), [](const Frame& frame) {
      return !frame.function.empty() && !frame.function.starts_with("runtime.") && !is_allocator_entry(frame);
    });
  }
  return found == frames.end() ? 0 : found - frames.begin();
}

Bytes bytes_of(const StackSet& set) {
  Bytes bytes = 0;
  for (const auto& stack : set.stacks) bytes += bytes_of(stack);
  return bytes;
}

std::uint64_t AgedAmount::still_held(double young_share) const {
  constexpr double kLeeway = 2;  // growth is uneven, and so are samples
  const auto expected = static_cast<double>(old) * young_share / (1 - young_share);
  return old + std::min(young, static_cast<std::uint64_t>(kLeeway * expected));
}

Bytes bytes_of(const HeldStack& stack) {
  Bytes bytes = sizeof stack + stack.frames.capacity() * sizeof(Frame) + stack.levels.size() * sizeof(Bytes);
  for (const auto& frame : stack.frames) {
    bytes += frame.function.size() + frame.file.size() + frame.module.size() + frame.build_id.size();
  }
  return bytes;
}

void StackTally::add(Process& process, const Trace& trace, AgedAmount amount) {
  constexpr std::size_t kMostTraces = 8192;
  amounts_[{&process, trace}] += amount;
  if (amounts_.size() < kMostTraces) return;
  std::vector<decltype(amounts_)::iterator> entries;
  for (auto entry = amounts_.begin(); entry != amounts_.end(); ++entry) entries.push_back(entry);
  std::ranges::sort(entries, {}, [](auto entry) { return entry->second.old; });
  for (const auto entry : std::span(entries).first(kMostTraces / 2)) {
    forgotten_ += entry->second.old;
    amounts_.erase(entry);
  }
}

std::optional<StackSet> StackTally::finish(Seconds duration, double young_share) const {
  constexpr std::size_t kMostNamed = 500;
  constexpr std::size_t kMostKept = 100;
  // Enough for that many stacks of ordinary depth, with ordinary names.
  constexpr Bytes kMostNamedBytes = 4 * kMiB;
  constexpr Bytes kMostKeptBytes = 768 * kKiB;
  std::vector<const decltype(amounts_)::value_type*> largest;
  largest.reserve(amounts_.size());
  for (const auto& entry : amounts_) largest.push_back(&entry);
  std::ranges::stable_sort(largest, std::greater{}, [](const auto* entry) { return entry->second.old; });

  StackSet set{.duration = duration, .held = forgotten_};
  Bytes named_bytes = 0;
  std::map<std::string, std::pair<HeldStack, AgedAmount>> merged;
  std::map<const Process*, std::string> commands;
  for (std::size_t rank = 0; rank < largest.size(); ++rank) {
    const auto& [place, amount] = *largest[rank];
    const auto& [process, trace] = place;
    if (rank >= kMostNamed || named_bytes > kMostNamedBytes || trace.empty()) {
      set.held += amount.old;
      continue;
    }
    if (!commands.contains(process)) commands[process] = process->command();
    HeldStack stack{.process = commands[process], .frames = process->name(trace, traces_ != Traces::complete)};
    const auto identity = stack_identity(stack);
    if (!merged.contains(identity)) named_bytes += bytes_of(stack);
    merged.try_emplace(identity, std::move(stack), AgedAmount{}).first->second.second += amount;
  }
  for (auto& [identity, entry] : merged) {
    auto& [stack, amount] = entry;
    stack.held = amount.still_held(young_share);
    stack.blamed = traces_ == Traces::by_origin ? stack.frames.size() - 1 : blamed_frame(stack.frames);
    set.held += stack.held;
    if (stack.held > 0) set.stacks.push_back(std::move(stack));
  }
  if (set.stacks.empty()) return std::nullopt;
  if (traces_ != Traces::by_origin) blame_common_caller(set.stacks);
  std::ranges::stable_sort(set.stacks, std::greater{}, &HeldStack::held);
  std::size_t kept = 0;
  for (Bytes bytes = 0; kept < std::min(set.stacks.size(), kMostKept) && bytes < kMostKeptBytes; ++kept) {
    bytes += bytes_of(set.stacks[kept]);
  }
  set.stacks.resize(kept);
  return set;
}

}  // namespace memscout::profile
