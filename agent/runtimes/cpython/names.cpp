#include "agent/runtimes/cpython/names.h"

#include "agent/base/files.h"
#include "agent/runtimes/cpython/dicts.h"

namespace memscout::runtimes::cpython {

bool Names::has_each_part(std::string_view dotted) const {
  bool has_all = !dotted.empty();
  while (has_all && !dotted.empty()) {
    const auto part = take_until(dotted, '.');
    has_all = part == "<locals>" || code_.has(part);
  }
  return has_all;
}

std::string Names::of_member(std::string name) const {
  // In the class Store, the compiler writes `__cache` as `_Store__cache`.
  const std::string_view whole = name;
  const auto split = whole.starts_with('_') ? whole.find("__", 2) : std::string_view::npos;
  const bool is_private = split != std::string_view::npos && code_.has(whole.substr(split)) &&
                          (code_.has(whole.substr(1, split - 1)) || code_.has(whole.substr(0, split)));
  return is_private ? name : code_.shown(std::move(name));
}

std::string Names::of_module(const std::string& name) const { return has_each_part(name) ? name : "sys.modules[*]"; }

/// Empty if the code does not have it.
std::string Names::own_name(const Type& type) {
  auto name = objects_.plain_name(type);
  if (objects_.is_written_in_c(type)) return name;
  if (!code_.has(name)) return {};
  // Both names must agree, or the class was freed while it was read.
  auto qualified = objects_.text_at(objects_.memory().pointer(type.address + objects_.layout().type.ht_qualname));
  if (qualified.ends_with(name) && has_each_part(qualified)) name = std::move(qualified);
  const auto dict = Table::of_dict(objects_, type.dict);
  const auto module = dict ? objects_.text_at(dict->find(objects_, "__module__")) : "";
  return module != "builtins" && has_each_part(module) ? module + "." + name : name;
}

const std::string& Names::of_type(Address type) {
  constexpr int kMostMadeUpBases = 32;
  const auto [found, added] = types_.try_emplace(type);
  auto& name = found->second;
  const auto* next = added ? objects_.type_at(type) : nullptr;
  for (int step = 0; next != nullptr && step < kMostMadeUpBases; ++step, next = objects_.type_at(next->base)) {
    const auto own = own_name(*next);
    if (own.empty()) continue;
    name = step == 0 ? own : subclass_of(own);
    break;
  }
  return name;
}

}  // namespace memscout::runtimes::cpython
