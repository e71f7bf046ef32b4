#include "agent/runtimes/hotspot/class_names.h"

#include <algorithm>

#include "agent/runtimes/core/program_code.h"

namespace memscout::runtimes::hotspot {

std::optional<Object> ClassNames::field_of(const std::optional<Object>& object, std::string_view field) {
  if (!object) return std::nullopt;
  const auto [offset, added] = offsets_.try_emplace({object->klass, field});
  for (const auto& reference : added ? std::span(object->klass->references) : std::span<const Reference>()) {
    if (heap_.classes.field_name(reference, false) == field) offset->second = reference.offset;
  }
  return offset->second ? heap_.object_at(heap_.reference_at(object->address + *offset->second)) : std::nullopt;
}

/// Until JDK 24 the JVM adds that field itself, and no table says where, so every word is tried.
std::optional<Object> ClassNames::protection_domain(const Object& mirror) {
  const auto& layout = heap_.layout.objects;
  auto& known = offsets_[{mirror.klass, "(protection domain)"}];
  const Offset end = known ? *known + 1 : heap_.static_reference(*mirror.klass, 0).offset;
  for (auto offset = known.value_or(0); offset < end; offset += layout.reference_bytes()) {
    const auto object = heap_.object_at(heap_.reference_at(mirror.address + offset));
    if (!object || object->klass->name != "java.security.ProtectionDomain") continue;
    known = offset;
    return object;
  }
  return std::nullopt;
}

bool ClassNames::begins_with(const std::optional<Object>& string, std::string_view prefix) {
  const auto letters = field_of(string, "value");
  if (!letters || letters->length < prefix.size()) return false;
  return std::ranges::equal(heap_.view.read_array<char>(heap_.element_slot(*letters, 0), prefix.size()), prefix);
}

bool ClassNames::has_a_file(const Klass& klass) {
  constexpr std::string_view kPlaceOfGroovyScripts = "/groovy/";  // made up, for what is compiled from a string
  const auto mirror = heap_.object_at(heap_.reference_in(klass.address, heap_.layout.classes.mirror));
  if (!mirror || mirror->klass->role != Role::mirror) return false;
  if (klass.is_array()) {
    const auto element = field_of(mirror, "componentType");
    const auto* of_element = element ? heap_.classes.describe(heap_.class_of_mirror(element->address)) : nullptr;
    return of_element != nullptr && of_element->name.size() < klass.name.size() && is_code(*of_element);
  }
  const auto place = field_of(field_of(protection_domain(*mirror), "codesource"), "location");
  return place && !begins_with(field_of(place, "path"), kPlaceOfGroovyScripts);
}

bool ClassNames::is_code(const Klass& klass) {
  if (klass.is_jdk()) return true;
  if (const auto known = is_code_.find(&klass); known != is_code_.end()) return known->second;
  const bool has_one = has_a_file(klass);
  return is_code_[&klass] = has_one;
}

std::string ClassNames::nearest_shown(const Klass& klass) {
  constexpr int kMostMadeUpBases = 64;  // a damaged table can have a ring of them
  const auto* next = &klass;
  for (int step = 0; next != nullptr && step < kMostMadeUpBases; ++step, next = next->super) {
    if (is_code(*next)) return next->name;
  }
  return klass.is_array() ? "java.lang.Object[]" : "java.lang.Object";
}

std::string ClassNames::of_type(const Klass& klass) {
  const auto name = is_code(klass) ? klass.name : subclass_of(nearest_shown(klass));
  return klass.role == Role::loader ? name + " (class loader)" : name;
}

}  // namespace memscout::runtimes::hotspot
