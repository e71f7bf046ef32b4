#include "agent/runtimes/cpython/source_words.h"

#include <algorithm>

#include "agent/base/files.h"
#include "agent/runtimes/cpython/lexer.h"

namespace memscout::runtimes::cpython {

bool SourceWords::read(Objects& objects, Address interpreter, std::span<const Module> modules) {
  constexpr std::size_t kMostModulesRead = 1 << 16;  // some programs make modules without end
  auto& memory = objects.memory();
  bool complete = true;
  for (const auto& module : modules) {
    const auto key = std::hash<std::string>{}(module.name);
    if (!(module.has_file || module.is_main()) || modules_read_.contains(key)) continue;
    if (modules_read_.size() == kMostModulesRead) break;
    complete = code_.has_room() && memory.proceed();
    const auto from_file = complete ? read_file(memory, module) : Result<void>();
    complete = complete && (from_file || !from_file.error().transient());
    if (!complete) break;
    if (!from_file) read_compiled(objects, interpreter, module);
    modules_read_.insert(key);

    // Nothing need spell out the name of a module that is imported by a string, but its file is called that too.
    for (std::string_view rest = module.name; !rest.empty();) {
      const auto part = take_until(rest, '.');
      const auto is_in_path = [&](char next) {
        return module.file.find(fmt::format("/{}{}", part, next)) != std::string::npos;
      };
      if (module.is_main() || is_in_path('/') || is_in_path('.')) code_.add_word(part);
    }
  }
  return code_.end_round(complete);
}

Result<void> SourceWords::read_file(Memory& memory, const Module& module) {
  constexpr Bytes kPiece = 64 * kKiB, kLongestFile = 4 * kMiB;
  if (module.file.ends_with(".so")) return {};  // its names are in the code that uses it
  if (!module.file.starts_with('/') || module.file.ends_with(".pyc")) return fail("it has no source");
  return memory.open_file(module.file).map([&](const RawFile& file) {
    std::string text;
    while (text.size() % kPiece == 0 && text.size() < kLongestFile) {
      const auto piece = file.read_some<char>(text.size(), kPiece);
      if (piece.empty()) break;
      text.append(piece.data(), piece.size());
    }
    code_.add_source(text, find_identifiers);
  });
}

void SourceWords::read_compiled(Objects& objects, Address interpreter, const Module& module) {
  read_functions(objects, module.variables, true);
  if (!module.is_main()) return;
  // Its top level is still running, in the oldest thread.
  const auto threads = find_running_frames(objects, interpreter);
  if (threads.empty()) return;
  const auto top_level = std::ranges::find(threads.back(), "<module>", [&](const RunningFrame& running) {
    return objects.text_at(objects.memory().pointer(running.code + objects.layout().code.co_name));
  });
  if (top_level != threads.back().end()) read_code(objects, top_level->code);
}

void SourceWords::read_functions(Objects& objects, const Table& variables, bool with_classes) {
  constexpr std::uint64_t kMostDefinitions = 2048;
  auto& memory = objects.memory();
  for (const auto& [name, value] : variables.sample(memory, kMostDefinitions)) {
    if (const auto* type = with_classes && objects.at(value, Kind::type) ? objects.type_at(value) : nullptr) {
      if (const auto members = Table::of_dict(objects, type->dict)) read_functions(objects, *members, false);
    } else if (objects.at(value, Kind::function)) {
      // What `exec` compiles, as for a dataclass, is from "<string>" or the like.
      const auto code = memory.pointer(value + objects.layout().function.func_code);
      const auto file = objects.text_at(memory.pointer(code + objects.layout().code.co_filename()));
      if (!file.starts_with('<') || file == "<stdin>") read_code(objects, code);
    }
  }
}

void SourceWords::read_code(Objects& objects, Address code) {
  constexpr std::size_t kMostNested = 4096;
  auto& memory = objects.memory();
  const auto& layout = objects.layout().code;
  std::vector<Address> codes{code};
  for (std::size_t next = 0; next < std::min(codes.size(), kMostNested) && !memory.spent(); ++next) {
    const auto part = [&, at = codes[next]](Bytes offset) { return memory.pointer(at + offset); };
    code_.add_word(objects.text_at(part(layout.co_name)));
    for (const auto offset : {layout.co_names, layout.co_localsplusnames, layout.co_freevars}) {
      if (offset == 0) continue;
      for (const auto name : objects.items_at(part(offset))) code_.add_word(objects.text_at(name));
    }
    std::ranges::copy_if(objects.items_at(part(layout.co_consts)), std::back_inserter(codes), [&](Address constant) {
      return codes.size() < kMostNested && objects.at(constant, Kind::code);
    });
  }
}

}  // namespace memscout::runtimes::cpython
