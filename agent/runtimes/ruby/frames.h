#pragma once

// Compiled code and its local variables, in running threads and in closures. Upstream: vm_core.h.

#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "agent/runtimes/ruby/objects.h"

namespace memscout::runtimes::ruby {

/// An instruction sequence: a method, a block or a file's top level.
struct Code {
  std::string file;
  std::uint32_t first_lineno = 0;
  std::vector<std::uint64_t> local_table;  ///< IDs.
};

struct Frame {
  const Code* code = nullptr;  ///< It lives as long as `Frames`.
  std::uint64_t self = 0;
  Address ep = 0;  ///< Its local variables end just below this.
};

struct Thread {
  std::vector<Frame> frames;        ///< Oldest first.
  std::vector<Pair> local_storage;  ///< `Thread.current[key]`, by serial.
};

class Frames {
 public:
  explicit Frames(Objects& objects) : objects_(objects) {}

  /// Null if no instruction sequence is there.
  const Code* code_at(std::uint64_t iseq);
  /// Those of the main Ractor, from `main_thread` as in `Interpreter`.
  std::vector<Thread> threads(Address main_thread);
  /// The environment that a Proc or a Binding keeps; nothing for any other object.
  std::optional<Slot> environment_of(const Slot& closure);
  /// That of the enclosing block or method, if it has moved to the heap.
  std::optional<Slot> outer_environment(Address ep);
  std::optional<Frame> frame_of(const Slot& environment);
  /// IDs and values.
  std::vector<Pair> locals_of(const Frame& frame);

  /// Of all the code that has been met.
  [[nodiscard]] std::vector<std::string> files() const;

 private:
  std::optional<Slot> environment_at(Address ep);
  std::vector<Frame> frames_of(Address ec);

  Objects& objects_;
  std::unordered_map<Address, Code> codes_;
};

}  // namespace memscout::runtimes::ruby
