#include "agent/runtimes/ruby/names.h"

#include <algorithm>

namespace memscout::runtimes::ruby {
namespace {

constexpr std::uint64_t kMemberBit = std::uint64_t{1} << 63;

/// The bytes of a string or an array that has been copied belong to a hidden one, which both share.
std::string name_of_hidden(Type type) {
  switch (type) {
    case Type::string:
      return "String";
    case Type::array:
      return "Array";
    case Type::hash:
      return "Hash";
    default:
      return "internal object";
  }
}

}  // namespace

std::uint64_t Names::type_of(const Slot& slot) {
  const bool is_hidden = slot.klass() == 0 || slot.type() >= Type::imemo;
  return is_hidden ? static_cast<std::uint64_t>(slot.type()) : objects_.real_class(slot.klass());
}

const std::string& Names::of_type(std::uint64_t type) {
  const auto [known, is_new] = types_.try_emplace(type);
  if (is_new && type != 0) {
    known->second = is_pointer(type) ? name_of_class(type) : name_of_hidden(static_cast<Type>(type));
  }
  return known->second;
}

std::string Names::name_of_class(Address klass) {
  constexpr int kMostBasesTried = 16;
  for (int step = 0; step < kMostBasesTried && klass != 0; ++step, klass = objects_.superclass(klass)) {
    if (auto name = of_namespace(klass); !name.empty()) return step == 0 ? name : subclass_of(name);
  }
  return {};
}

std::string Names::path_of(Address klass) {
  const auto classpath = objects_.layout().rclass.classpath;
  auto path = objects_.text_at(classpath != 0 ? objects_.memory().pointer(klass + classpath)
                                              : fields_.of_class(klass, "__classpath__"));
  if (path.empty() && classpath == 0) path = objects_.text_at(fields_.of_class(klass, "__tmp_classpath__"));
  // One that is inside an anonymous class is "#<Class:0x00007f3c63790000>::Shop".
  if (const auto anonymous = path.rfind('>'); anonymous != std::string::npos) path.erase(0, anonymous + 3);
  return path;
}

std::string Names::of_namespace(Address klass) {
  auto path = path_of(klass);
  for (std::size_t at = 0; at <= path.size();) {
    const auto end = std::min(path.find("::", at), path.size());
    if (!code_.has(std::string_view(path).substr(at, end - at))) return {};
    at = end + 2;
  }
  return path;
}

std::string Names::of_variable(Serial serial) {
  const std::string_view name = symbols_.text_of(serial);
  const auto sigils = name.starts_with("@@") ? 2U : name.starts_with('@') || name.starts_with('$') ? 1U : 0U;
  return std::string(code_.has(name.substr(sigils)) ? name : "");
}

std::uint64_t Names::member_key(Address owner, Serial serial) {
  constexpr std::uint64_t kScrambler = 0x9e3779b97f4a7c15;
  const auto key = (owner * kScrambler + serial) | kMemberBit;
  members_[key] = {owner, serial};
  return key;
}

std::string Names::of_member(std::uint64_t key) {
  if ((key & kMemberBit) == 0) return of_variable(static_cast<Serial>(key));
  const auto found = members_.find(key);
  if (found == members_.end()) return {};
  const auto [owner, serial] = found->second;
  const auto or_unnamed = [](const std::string& name) { return name.empty() ? "[*]" : name; };
  auto name = or_unnamed(of_variable(serial));
  if (owner == 0 || path_of(owner).empty()) return name;
  return or_unnamed(of_namespace(owner)) + (symbols_.text_of(serial).starts_with('@') ? "." : "::") + name;
}

}  // namespace memscout::runtimes::ruby
