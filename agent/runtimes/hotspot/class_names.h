#pragma once

#include <map>
#include <optional>
#include <string>
#include <unordered_map>

#include "agent/runtimes/hotspot/objects.h"

namespace memscout::runtimes::hotspot {

/// Which of a JVM's classes are the program's code, in the sense of program_code.h. A class loader says where it read a
/// class from, in the class's ProtectionDomain. One that is made at run time, such as a proxy or a script, has no such
/// place.
class ClassNames {
 public:
  explicit ClassNames(Heap& heap) : heap_(heap) {}

  /// Whether its name and those of its fields may be shown.
  bool is_code(const Klass& klass);
  /// Its own name if that may be shown, and otherwise that of the nearest base whose may.
  std::string nearest_shown(const Klass& klass);
  /// What a census calls the objects of a class.
  std::string of_type(const Klass& klass);

 private:
  bool has_a_file(const Klass& klass);
  std::optional<Object> protection_domain(const Object& mirror);
  std::optional<Object> field_of(const std::optional<Object>& object, std::string_view field);
  bool begins_with(const std::optional<Object>& string, std::string_view prefix);

  Heap& heap_;
  std::unordered_map<const Klass*, bool> is_code_;
  std::map<std::pair<const Klass*, std::string_view>, std::optional<Offset>> offsets_;
};

}  // namespace memscout::runtimes::hotspot
