#include "agent/runtimes/ruby/frames.h"

#include <algorithm>
#include <set>

#include "agent/runtimes/ruby/interpreter.h"

namespace memscout::runtimes::ruby {
namespace {

/// ep[0] has an environment's flags, ep[-1] the ep around it, and ep[1] its object once it is in the heap.
constexpr std::uint64_t kVmEnvFlagLocal = 0x2, kVmEnvFlagEscaped = 0x4;

}  // namespace

std::vector<Thread> Frames::threads(Address main_thread) {
  constexpr std::size_t kMostThreads = 256;
  constexpr Bytes kEcThreadPtr = 48;
  auto& memory = objects_.memory();
  const auto& layout = objects_.layout().vm;
  std::vector<Thread> threads;
  std::set<Address> seen;
  // A thread begins with its link in a ring, of which one link is the Ractor's.
  for (auto at = memory.pointer(main_thread); seen.size() < kMostThreads && seen.insert(at).second;
       at = memory.pointer(at)) {
    const auto ec = is_thread(objects_, at) ? memory.pointer(at + layout.thread_ec) : 0;
    if (ec == 0 || memory.pointer(ec + kEcThreadPtr) != at) continue;
    threads.push_back({frames_of(ec), read_id_table(memory, memory.pointer(ec + layout.ec_local_storage))});
  }
  return threads;
}

std::vector<Frame> Frames::frames_of(Address ec) {
  // A variable that outlives many requests is in one of a thread's oldest frames. These are about 64.
  constexpr std::uint64_t kOldestWords = 512;
  struct Context {
    Address vm_stack;
    std::uint64_t vm_stack_size;
    Address cfp;
  };
  auto& memory = objects_.memory();
  const auto context = memory.read<Context>(ec).value_or(Context{});
  const auto end = context.vm_stack + context.vm_stack_size * kWord;
  const auto count = std::min(minus_or_zero(end, context.cfp) / kWord, kOldestWords);
  const auto words = memory.read_array<std::uint64_t>(end - count * kWord, count);
  // The size of a control frame depends on the build, but each has `iseq`, `self` and `ep` in a row.
  std::vector<Frame> frames;
  for (auto at = words.size(); at >= 3; --at) {
    const auto ep = words[at - 1];
    const auto* code = is_pointer(ep) ? code_at(words[at - 3]) : nullptr;
    if (code != nullptr && (AddressRange{context.vm_stack, context.cfp}.contains(ep) || environment_at(ep))) {
      frames.push_back({code, words[at - 2], ep});
    }
  }
  return frames;
}

const Code* Frames::code_at(std::uint64_t iseq) {
  constexpr Bytes kPathobj = 64, kFirstLineno = 88;
  constexpr std::uint32_t kMostLocals = 1024;
  if (const auto known = codes_.find(iseq); known != codes_.end()) return &known->second;
  const auto slot = objects_.at(iseq);
  if (!slot || !slot->is(Imemo::iseq)) return nullptr;
  auto& memory = objects_.memory();
  const auto& layout = objects_.layout().vm;
  const auto body = slot->words[2];
  auto& code = codes_[iseq];
  // It is a path, or an array of that and the real path, which `eval` does not have.
  const auto pathobj = memory.pointer(body + kPathobj);
  code.file = objects_.text_at(pathobj);
  for (const auto path : objects_.items_at(pathobj, 2)) {
    if (auto text = objects_.text_at(path); !text.empty()) code.file = std::move(text);
  }
  code.first_lineno =
      memory.read<std::uint32_t>(body + kFirstLineno).value_or(0) >> (layout.first_lineno_is_fixnum ? 1 : 0);
  if (const auto count = memory.read<std::uint32_t>(body + layout.body_local_table_size);
      count && count <= kMostLocals) {
    code.local_table = memory.read_array<std::uint64_t>(memory.pointer(body + layout.body_local_table), *count);
  }
  return &code;
}

std::optional<Slot> Frames::environment_at(Address ep) {
  auto& memory = objects_.memory();
  const auto slot =
      (memory.pointer(ep) & kVmEnvFlagEscaped) != 0 ? objects_.at(memory.pointer(ep + kWord)) : std::nullopt;
  return slot && slot->is(Imemo::env) && slot->words[2] == ep ? slot : std::nullopt;
}

std::optional<Slot> Frames::environment_of(const Slot& closure) {
  const auto [kind, block] = objects_.unwrap(closure);
  return kind == "proc" || kind == "binding" ? environment_at(objects_.memory().pointer(block + kWord)) : std::nullopt;
}

std::optional<Slot> Frames::outer_environment(Address ep) {
  constexpr Address kTagBits = 3;
  auto& memory = objects_.memory();
  if ((memory.pointer(ep) & kVmEnvFlagLocal) != 0) return std::nullopt;
  return environment_at(memory.pointer(ep - kWord) & ~kTagBits);
}

std::optional<Frame> Frames::frame_of(const Slot& environment) {
  const auto* code = code_at(environment.words[1]);
  return code != nullptr ? std::optional(Frame{.code = code, .ep = environment.words[2]}) : std::nullopt;
}

std::vector<Pair> Frames::locals_of(const Frame& frame) {
  constexpr std::uint64_t kWordsBelowEp = 2;
  const auto& ids = frame.code->local_table;
  std::vector<Pair> locals;
  for (const auto value :
       objects_.memory().read_array<std::uint64_t>(frame.ep - (ids.size() + kWordsBelowEp) * kWord, ids.size())) {
    locals.push_back({ids[locals.size()], value});
  }
  return locals;
}

std::vector<std::string> Frames::files() const {
  std::set<std::string> files;
  for (const auto& [iseq, code] : codes_) files.insert(code.file);
  return {files.begin(), files.end()};
}

}  // namespace memscout::runtimes::ruby
