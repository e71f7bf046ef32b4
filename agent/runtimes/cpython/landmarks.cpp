#include "agent/runtimes/cpython/landmarks.h"

#include <algorithm>

#include "agent/runtimes/cpython/scopes.h"

namespace memscout::runtimes::cpython {
namespace {

graph::Landmark defined_by(const Module& module, std::string text) {
  if (module.origin == Module::Origin::standard_library) return {};
  return {std::move(text), module.origin == Module::Origin::program ? graph::Author::program : graph::Author::package};
}

}  // namespace

graph::Landmark find_landmark(Objects& objects, Names& names, std::span<const Module> modules, Address address) {
  const auto object = objects.at(address);
  if (!object) return {};
  auto& memory = objects.memory();
  const auto& layout = objects.layout();
  const auto& type = names.of_type(object->type->address);
  const auto kind = object->type->kind;
  if (kind != Kind::function && kind != Kind::generator) {
    const auto module = std::ranges::find_if(modules, [&](const Module& each) {
      return each.has_file && type.starts_with(each.name) && type[each.name.size()] == '.';
    });
    return module != modules.end() && !objects.is_written_in_c(*object->type) ? defined_by(*module, type)
                                                                              : graph::Landmark();
  }
  const auto code = untagged(memory.pointer(kind == Kind::function
                                                ? address + layout.function.func_code
                                                : frame_of_generator(objects, address) + layout.frame.f_executable));
  if (!objects.at(code, Kind::code)) return {};
  // What `exec` compiles may claim any file.
  const auto file = objects.text_at(memory.pointer(code + layout.code.co_filename()));
  const auto module = std::ranges::find(modules, file, &Module::file);
  if (file.empty() || module == modules.end() || names.of_module(module->name) != module->name) return {};
  const auto name = names.of_member(objects.text_at(memory.pointer(code + layout.code.co_name)));
  return defined_by(*module,
                    fmt::format("{}{}{} ({}:{})", type, name.empty() ? "" : " ", name, file.substr(file.rfind('/') + 1),
                                memory.read<std::int32_t>(code + layout.code.co_firstlineno).value_or(0)));
}

}  // namespace memscout::runtimes::cpython
