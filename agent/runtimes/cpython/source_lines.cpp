// Turns copied frames into lines. A frame is named only if its file is that of a loaded module, and its function is a
// word of the code in those files (core/program_code.h).

#include "agent/runtimes/cpython/source_lines.h"

#include <algorithm>
#include <array>
#include <set>

#include "agent/runtimes/cpython/line_table.h"
#include "agent/runtimes/cpython/names.h"

namespace memscout::runtimes::cpython {
namespace {

/// `Queue.put` or `call_later` adds on its caller's behalf, in fewer calls than this. What is deeper in the standard
/// library, as an event loop's own work is, is not the doing of the line that started it.
constexpr std::ptrdiff_t kMostCallsOnBehalf = 4;
constexpr auto kCompilersNames =
    std::to_array<std::string_view>({"<module>", "<lambda>", "<genexpr>", "<listcomp>", "<setcomp>", "<dictcomp>"});

struct CodeFrame {
  Address code = 0;
  std::string file;
  std::optional<int> line;
  const Module* module = nullptr;

  [[nodiscard]] bool is_standard() const {
    return module != nullptr ? module->origin == Module::Origin::standard_library : file.starts_with("<frozen ");
  }
};

std::optional<int> line_at(Objects& objects, Address code, Address instruction) {
  constexpr Bytes kUnit = 2, kLongestTable = kMiB, kBytesOfBytes = 4 * kWord;  // ob_sval
  auto& memory = objects.memory();
  const auto& layout = objects.layout().code;
  const auto table = objects.at(memory.pointer(code + layout.co_linetable), Kind::bytes);
  const auto start = code + layout.co_code_adaptive;
  if (!table || table->head.size > kLongestTable || instruction < start) return std::nullopt;
  return line_of_unit(memory.read_array<std::uint8_t>(table->address + kBytesOfBytes, table->head.size),
                      memory.read<std::int32_t>(code + layout.co_firstlineno).value_or(0),
                      (instruction - start) / kUnit);
}

/// Empty if the JIT has compiled any of them, since its code does not keep a frame's instruction up to date.
std::vector<CodeFrame> read_frames(Objects& objects, std::span<const Module> modules, const RawStack& stack) {
  auto& memory = objects.memory();
  const auto& layout = objects.layout().code;
  std::vector<CodeFrame> frames;
  for (const auto& raw : stack) {
    const auto code = untagged(raw.code);
    const bool is_code = objects.at(code, Kind::code).has_value();
    auto file = is_code ? objects.text_at(memory.pointer(code + layout.co_filename())) : "";
    // The interpreter puts a frame of its own wherever C calls Python, and beneath each `__init__`.
    const bool is_shim = !is_code || file == "<shim>" || file == "__init__" || file == "<interpreter trampoline>";
    if (is_shim && &raw != &stack.front()) continue;
    if (is_shim || (layout.co_executors != 0 && memory.pointer(code + layout.co_executors) != 0)) return {};
    const auto module = file.empty() ? modules.end() : std::ranges::find(modules, file, &Module::file);
    frames.push_back(
        {code, std::move(file), line_at(objects, code, raw.instruction), module != modules.end() ? &*module : nullptr});
  }
  const auto own = std::ranges::find_if_not(frames, &CodeFrame::is_standard);
  if (own != frames.end() && own - frames.begin() <= kMostCallsOnBehalf) frames.erase(frames.begin(), own);
  return frames;
}

/// It ends before the first that cannot be named.
std::vector<SourceLine> lines_of(Objects& objects, const Names& names, std::span<const CodeFrame> frames) {
  std::vector<SourceLine> lines;
  for (const auto& [code, file, line, module] : frames) {
    if (module == nullptr || !line || names.of_module(module->name) != module->name) break;
    auto function = objects.text_at(objects.memory().pointer(code + objects.layout().code.co_name));
    if (std::ranges::count(kCompilersNames, function) == 0) function = names.of_member(std::move(function));
    if (function.empty()) break;
    lines.push_back({std::move(function), file.substr(file.rfind('/') + 1), *line});
  }
  return lines;
}

}  // namespace

std::vector<std::vector<SourceLine>> name_stacks(Objects& objects, Address interpreter, SourceWords& words,
                                                 std::span<const RawStack> stacks) {
  const auto modules = find_modules(objects, interpreter);
  std::vector<std::vector<CodeFrame>> read;
  std::set<const Module*> seen{nullptr};
  std::vector<Module> passed_through;
  for (const auto& stack : stacks) {
    for (const auto& frame : read.emplace_back(read_frames(objects, modules, stack))) {
      if (seen.insert(frame.module).second) passed_through.push_back(*frame.module);
    }
  }
  std::vector<std::vector<SourceLine>> named(stacks.size());
  if (!words.read(objects, interpreter, passed_through)) return named;
  const Names names(objects, words.code());
  std::ranges::transform(read, named.begin(), [&](const auto& frames) { return lines_of(objects, names, frames); });
  return named;
}

}  // namespace memscout::runtimes::cpython
