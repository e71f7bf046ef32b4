#include "agent/runtimes/cpython/python_insertions.h"

#include <algorithm>

#include "agent/runtimes/cpython/members.h"
#include "agent/runtimes/cpython/source_lines.h"

namespace memscout::runtimes::cpython {
namespace {

class PythonInsertions final : public InsertionReader {
 public:
  PythonInsertions(const Interpreter& interpreter, Address collection)
      : interpreter_(interpreter), collection_(collection) {}

  Result<WatchRecipe> aim(Memory& memory) override {
    // The same in every version.
    constexpr Bytes kSize = 2 * kWord, kSetUsed = 3 * kWord, kMaKeys = 4 * kWord, kInterpOfThread = 2 * kWord;
    constexpr Bytes kSwitchNumberAfterHolder = 2 * kWord;
    const auto& layout = interpreter_.layout;
    if (layout.frame.instr_ptr == 0) return fail("that takes Python 3.11 or later");
    Objects objects(memory, interpreter_);
    const auto collection = collection_in(objects);
    if (!collection) return fail("it is not a dict, a list, a set or a deque that stays in one place");
    const auto state = state_in(memory);
    const auto last_holder = (layout.minor < 12 ? interpreter_.runtime : state) + layout.state.gil_last_holder;
    if (memory.pointer(memory.pointer(last_holder) + kInterpOfThread) != state)
      return fail("the thread that has the GIL was not found");

    WatchRecipe recipe{.size = collection_ + (collection->type->kind == Kind::set ? kSetUsed : kSize),
                       .running_thread = last_holder,
                       .thread_switches = last_holder + kSwitchNumberAfterHolder,
                       .to_frame = layout.state.current_frame,
                       .then_to_frame = layout.state.cframe_current_frame,
                       .previous = layout.frame.previous,
                       .code = layout.frame.f_executable,
                       .instruction = layout.frame.instr_ptr};
    if (const auto table = Table::of_dict(objects, collection_)) recipe.keys = table->recipe(collection_ + kMaKeys);
    return recipe;
  }

  std::optional<Elements> identify(Memory& memory, std::span<const Addition> additions) override {
    return ask_members(memory, additions, &Members::added_by);
  }

  std::optional<Elements> follow(Memory& memory, std::span<const Element> elements) override {
    return ask_members(memory, elements, &Members::find_again);
  }

  std::vector<std::vector<SourceLine>> name(Memory& memory, std::span<const RawStack> stacks) override {
    Objects objects(memory, interpreter_);
    return name_stacks(objects, state_in(memory), words_, stacks);
  }

 private:
  Address state_in(Memory& memory) const {
    return memory.pointer(interpreter_.runtime + interpreter_.layout.state.interpreters_head);
  }

  std::optional<Object> collection_in(Objects& objects) const {
    constexpr std::array kWatchable{Kind::dict, Kind::list, Kind::set, Kind::deque};
    const auto object = objects.at(collection_);
    return object && std::ranges::count(kWatchable, object->type->kind) > 0 ? object : std::nullopt;
  }

  template <typename Question>
  std::optional<Elements> ask_members(Memory& memory, std::span<const Question> questions,
                                      std::optional<Element> (Members::*ask)(const Question&)) const {
    Objects objects(memory, interpreter_);
    const auto collection = collection_in(objects);
    if (!collection) return std::nullopt;
    Members members(objects, *collection);
    Elements found;
    for (const auto& question : questions) found.push_back((members.*ask)(question));
    if (members.has_moved()) return std::nullopt;
    return found;
  }

  Interpreter interpreter_;
  Address collection_;
  SourceWords words_;
};

}  // namespace

std::unique_ptr<InsertionReader> make_insertion_reader(const Interpreter& interpreter, Address collection) {
  return std::make_unique<PythonInsertions>(interpreter, collection);
}

}  // namespace memscout::runtimes::cpython
