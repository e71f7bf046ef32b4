#include "agent/runtimes/ruby/scopes.h"

#include <map>
#include <tuple>
#include <unordered_set>

namespace memscout::runtimes::ruby {
namespace {

/// As `Scope::delay`. A frame often has in a variable what a constant or a class keeps for good, a few steps from its
/// name. If the frame named it, the holder would change its name from one census to the next.
constexpr std::uint8_t kLibraryDelay = 2, kFrameDelay = 4;

std::uint8_t delay_of(std::string_view file) { return author_of(file) == graph::Author::program ? 0 : kLibraryDelay; }

class ScopeList {
 public:
  explicit ScopeList(Heap& heap) : heap_(heap) {}

  void add_constants(const Constants& constants, Address object_class) {
    for (const auto& constant : constants.all) {
      const auto delay = delay_of(constants.files[constant.file]);
      if (constant.is_namespace) {
        add_class_variables(constant.value, delay);
      } else if (!add_top_level(constant, object_class)) {
        const auto owner = constant.owner == object_class ? 0 : constant.owner;
        add({.kind = "the constant", .delay = delay}, heap_.names.member_key(owner, constant.name), constant.value);
      }
    }
  }

  void add_globals(Address table) {
    constexpr Bytes kData = 8;  // in rb_global_variable; it is the value itself, unless C code defined the variable
    auto& memory = heap_.objects.memory();
    for (const auto& [name, entry] : read_id_table(memory, table)) {
      add({.kind = "the global variable"}, name, memory.pointer(memory.pointer(entry) + kData));
    }
  }

  void add_thread(const Thread& thread) {
    for (const auto& [name, value] : thread.local_storage) {
      add({.kind = "the thread-local variable", .delay = kFrameDelay}, name, value);
    }
    for (const auto& frame : thread.frames) {
      const auto delay = static_cast<std::uint8_t>(kFrameDelay + delay_of(frame.code->file));
      add_locals(frame, delay);
      const auto self = heap_.objects.at(frame.self, Type::object);
      if (!self || !added_.insert(frame.self).second) continue;
      const auto& type = heap_.names.of_type(heap_.names.type_of(*self));
      const graph::Scope scope{
          .kind = "the instance variable", .after = type == "Object" ? place_of(frame) : " of " + type, .delay = delay};
      for (const auto& [id, value] : heap_.fields.of(*self)) add(scope, serial_of(id), value);
    }
  }

  std::vector<graph::Scope> finish() && { return std::move(scopes_); }

 private:
  void add(const graph::Scope& scope, std::uint64_t name, std::uint64_t value) {
    if (!is_pointer(value)) return;
    const auto [known, is_new] = numbers_.try_emplace({scope.kind, scope.after, scope.delay}, scopes_.size());
    if (is_new) scopes_.push_back(scope);
    scopes_[known->second].variables.push_back({value, graph::Link::variable, name});
  }

  void add_class_variables(Address klass, std::uint8_t delay) {
    constexpr std::uint64_t kIdScopeMask = 0x0e, kIdInstance = 0x02, kIdClass = 0x0c;
    for (const auto& [id, value] : heap_.fields.of(heap_.objects.at(klass).value_or(Slot()))) {
      const auto scope = id & kIdScopeMask;
      if (!is_pointer(value) || (scope != kIdInstance && scope != kIdClass)) continue;
      add({.kind = scope == kIdClass ? "the class variable" : "the instance variable", .delay = delay},
          heap_.names.member_key(klass, serial_of(id)), value);
    }
  }

  /// The main script's variables are in TOPLEVEL_BINDING, also once it has ended and `at_exit` runs the server.
  bool add_top_level(const Constant& constant, Address object_class) {
    if (constant.owner != object_class || constant.file != 0 ||
        heap_.symbols.text_of(constant.name) != "TOPLEVEL_BINDING") {
      return false;
    }
    const auto environment = heap_.frames.environment_of(heap_.objects.at(constant.value).value_or(Slot()));
    if (const auto frame = environment ? heap_.frames.frame_of(*environment) : std::nullopt) add_locals(*frame, 1);
    return true;
  }

  /// With those of the blocks around it, whose own frames may have returned.
  void add_locals(Frame frame, std::uint8_t delay) {
    constexpr int kDeepestNesting = 16;
    for (int depth = 0; depth < kDeepestNesting && added_.insert(frame.ep).second; ++depth) {
      const graph::Scope scope{.kind = "the local variable", .after = place_of(frame), .delay = delay};
      for (const auto& [id, value] : heap_.frames.locals_of(frame)) add(scope, serial_of(id), value);
      const auto environment = heap_.frames.outer_environment(frame.ep);
      const auto outer = environment ? heap_.frames.frame_of(*environment) : std::nullopt;
      if (!outer) break;
      frame = *outer;
    }
  }

  [[nodiscard]] std::string place_of(const Frame& frame) const {
    const auto file = heap_.words.shown_file(frame.code->file);
    return file.empty() ? "" : " in " + file;
  }

  Heap& heap_;
  std::vector<graph::Scope> scopes_;
  std::map<std::tuple<std::string, std::string, std::uint8_t>, std::size_t> numbers_;
  std::unordered_set<Address> added_;  ///< Environments, and the objects that frames run in.
};

}  // namespace

std::vector<graph::Scope> find_scopes(Heap& heap, const Interpreter& interpreter, const Constants& constants,
                                      std::span<const Thread> threads) {
  auto& memory = heap.objects.memory();
  ScopeList list(heap);
  list.add_globals(memory.pointer(interpreter.global_tbl));
  list.add_constants(constants, memory.pointer(interpreter.c_object));
  for (const auto& thread : threads) list.add_thread(thread);
  return std::move(list).finish();
}

}  // namespace memscout::runtimes::ruby
