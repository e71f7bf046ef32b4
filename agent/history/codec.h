#pragma once

// The state file's sections are protocol buffers. A type lists its fields once, in a `fields` function that serves
// both directions:
//
//   static void fields(auto& codec, auto& self) {
//     codec(1, self.kills_);
//     codec(2, self.last_kill_);
//   }
//
// A reader passes over tags and names that it does not know, and a field that the file lacks keeps its default. So a
// field may be added or dropped freely, but a tag is never used again for something else.

#include <cmath>
#include <concepts>
#include <cstdint>
#include <map>
#include <optional>
#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "memscout/boxed.h"
#include "memscout/names.h"
#include "memscout/resource.h"
#include "memscout/units.h"

namespace memscout::history {

using Tag = protozero::pbf_tag_type;

/// A map is a list of entries, each with these two fields.
inline constexpr Tag kKeyTag = 1;
inline constexpr Tag kValueTag = 2;

class Writer {
 public:
  explicit Writer(protozero::pbf_writer message) : message_(std::move(message)) {}

  void operator()(Tag tag, double value) { message_.add_double(tag, value); }
  void operator()(Tag tag, float value) { message_.add_float(tag, value); }
  void operator()(Tag tag, std::unsigned_integral auto value) { message_.add_uint64(tag, value); }
  void operator()(Tag tag, Seconds duration) { (*this)(tag, duration.count()); }
  void operator()(Tag tag, Time time) { (*this)(tag, time.time_since_epoch()); }
  void operator()(Tag tag, WallTime time) { (*this)(tag, time.time_since_epoch()); }
  void operator()(Tag tag, const std::string& text) { message_.add_string(tag, text); }
  void operator()(Tag tag, Named auto value) { (*this)(tag, std::string(name_of(value))); }
  void operator()(Tag tag, Resource resource) { (*this)(tag, std::string(resource->name)); }
  void operator()(Tag tag, const std::vector<double>& all) { message_.add_packed_double(tag, all.begin(), all.end()); }
  void operator()(Tag tag, const std::vector<float>& all) { message_.add_packed_float(tag, all.begin(), all.end()); }

  template <typename T>
  void operator()(Tag tag, const std::optional<T>& value) {
    if (value) (*this)(tag, *value);
  }
  template <typename T>
  void operator()(Tag tag, const Boxed<T>& value) {
    if (value) (*this)(tag, *value);
  }
  template <typename T>
  void operator()(Tag tag, const std::vector<T>& items) {
    for (const auto& item : items) (*this)(tag, item);
  }
  template <typename Key, typename T, typename Order>
  void operator()(Tag tag, const std::map<Key, T, Order>& entries) {
    for (const auto& [key, value] : entries) {
      Writer entry({message_, tag});
      entry(kKeyTag, key);
      entry(kValueTag, value);
    }
  }
  template <typename T>
  requires std::is_class_v<T>
  void operator()(Tag tag, const T& record) {
    Writer inner({message_, tag});
    T::fields(inner, record);
  }

  /// Only a reader has anything to check.
  void require(bool /*condition*/) {}

 private:
  protozero::pbf_writer message_;
};

/// Throws a protozero::exception at the first fault, which `decode` catches.
class Reader {
 public:
  explicit Reader(protozero::pbf_reader message) : message_(message) {}

  template <typename T>
  void operator()(Tag tag, T& value) const {
    for (auto field = message_; field.next(tag);) get(field, value);
  }

  static void require(bool condition) {
    if (!condition) throw protozero::exception();
  }

 private:
  using Field = protozero::pbf_reader;
  using Wire = protozero::pbf_wire_type;

  /// Far beyond any time or size, and far enough from infinity that sums and products stay finite.
  static constexpr float kLargestNumber = 1e20F;

  static Field& of_type(Field& field, Wire type) {
    require(field.wire_type() == type);
    return field;
  }
  static Field& delimited(Field& field) { return of_type(field, Wire::length_delimited); }
  template <typename Number>
  static Number finite(Number number) {
    require(std::abs(number) <= kLargestNumber);
    return number;
  }
  template <typename T>
  static T next(Field& field) {
    T value{};
    get(field, value);
    return value;
  }

  static void get(Field& field, double& value) { value = finite(of_type(field, Wire::fixed64).get_double()); }
  static void get(Field& field, float& value) { value = finite(of_type(field, Wire::fixed32).get_float()); }
  template <std::unsigned_integral T>
  static void get(Field& field, T& value) {
    value = static_cast<T>(of_type(field, Wire::varint).get_uint64());
  }
  static void get(Field& field, Seconds& duration) { duration = Seconds(next<double>(field)); }
  static void get(Field& field, Time& time) { time = Time(next<Seconds>(field)); }
  static void get(Field& field, WallTime& time) { time = WallTime(next<Seconds>(field)); }
  static void get(Field& field, std::string& text) { text = delimited(field).get_string(); }
  template <Named Enum>
  static void get(Field& field, Enum& value) {
    value = named<Enum>(next<std::string>(field)).value_or(value);
  }
  static void get(Field& field, std::optional<Resource>& value) { value = Resource::named(next<std::string>(field)); }
  static void get(Field& field, std::vector<double>& all) {
    for (const double number : delimited(field).get_packed_double()) all.push_back(finite(number));
  }
  static void get(Field& field, std::vector<float>& all) {
    for (const float number : delimited(field).get_packed_float()) all.push_back(finite(number));
  }
  template <typename T>
  static void get(Field& field, std::optional<T>& value) {
    value = next<T>(field);
  }
  template <typename T>
  static void get(Field& field, Boxed<T>& value) {
    value = next<T>(field);
  }
  template <typename T>
  static void get(Field& field, std::vector<T>& items) {
    items.push_back(next<T>(field));
  }
  template <typename Key, typename T, typename Order>
  static void get(Field& field, std::map<Key, T, Order>& entries) {
    const Reader entry(delimited(field).get_message());
    std::optional<Key> key;
    entry(kKeyTag, key);
    if (key) entry(kValueTag, entries[*key]);
  }
  template <typename T>
  requires std::is_class_v<T>
  static void get(Field& field, T& record) {
    Reader inner(delimited(field).get_message());
    T::fields(inner, record);
  }

  protozero::pbf_reader message_;
};

template <typename T>
std::string encode(const T& record) {
  std::string bytes;
  Writer writer{protozero::pbf_writer(bytes)};
  T::fields(writer, record);
  return bytes;
}

/// Fills in a fresh `record`. Returns false, with it half filled, if the bytes are damaged.
template <typename T>
[[nodiscard]] bool decode(std::string_view bytes, T& record) {
  try {
    Reader reader({bytes.data(), bytes.size()});
    T::fields(reader, record);
    return true;
  } catch (const protozero::exception&) {
    return false;
  }
}

}  // namespace memscout::history
