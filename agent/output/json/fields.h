#pragma once

// A type's JSON is one list of its fields, `void describe(Fields&, T&)`, which serves for writing and for reading.

#include <fmt/core.h>

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "memscout/names.h"

namespace memscout::output {

/// An enumerator that only another version has. The optional, element or entry that holds it is left out.
struct UnknownName : std::runtime_error {
  using std::runtime_error::runtime_error;
};

template <typename T>
concept HasName = requires(T value) {
  name_of(value);
};
template <typename T>
concept MayBeAbsent = requires(T value) {
  *value;
};
template <typename T>
concept JsonList = requires(T value) {
  value.emplace_back();
};
template <typename T>
concept JsonMap = requires {
  typename T::mapped_type;
};

/// One JSON value that is being written or read. Reading throws where the document has another shape, and writing
/// changes nothing that it is given.
///
/// It takes numbers, strings (made `printable`), durations and times (as seconds), enums and resources (by name),
/// described types, and optionals, shared pointers, vectors and maps of those.
class Fields {
 public:
  Fields(nlohmann::json& value, bool reading) : value_(&value), reading_(reading) {}

  [[nodiscard]] bool reading() const { return reading_; }

  /// An empty optional or pointer has no field. A list or a map may be missing when read; all else must be there.
  template <typename T>
  void operator()(std::string_view key, T& value) {
    if (reading_ && (MayBeAbsent<T> || JsonList<T> || JsonMap<T>)&&!has(key)) return;
    if constexpr (MayBeAbsent<T>) {
      if (!reading_ && !value) return;
    }
    member(key).take(value);
  }

  /// No field for 0, false, or an empty string or list. Also for a field that older documents lack.
  template <typename T>
  void unless_empty(std::string_view key, T& value) {
    if (reading_ ? has(key) : !is_empty(value)) member(key).take(value);
  }

  /// An empty optional is null.
  template <typename T>
  void nullable(std::string_view key, std::optional<T>& value) {
    if (!reading_) member(key);
    (*this)(key, value);
  }

  /// Written for the reader's convenience, and not read back.
  template <typename T>
  void derived(std::string_view key, T value) {
    if (!reading_) (*this)(key, value);
  }

  /// An optional whose fields stand among its owner's. It is there if `key` is.
  template <typename T>
  void flattened(std::string_view key, std::optional<T>& value) {
    if (reading_ && has(key)) value.emplace();
    if (value) describe(*this, *value);
  }

  /// A list whose elements `each(Fields&, T&)` describes.
  template <typename T, typename Each>
  void list(std::vector<T>& values, Each each) {
    if (reading_) values.clear();
    for (std::size_t index = 0, size = begin_list(values.size()); index < size; ++index) {
      auto slot = element(index);
      try {
        each(slot, reading_ ? values.emplace_back() : values[index]);
      } catch (const UnknownName&) {
        values.pop_back();
      }
    }
  }

  /// A map as a list of objects, each with its key in the field `key_name`: `each(Fields&, Key, Value&)`.
  template <JsonMap Map, typename Each>
  void rows(std::string_view key_name, Map& map, Each each) {
    std::vector<typename Map::key_type> keys;
    keys.reserve(map.size());
    for (const auto& entry : map) keys.push_back(entry.first);
    list(keys, [&](Fields& row, auto& key) {
      row(key_name, key);
      each(row, key, reading_ ? map[key] : map.at(key));
    });
  }

  /// A list as an object, each element under its own `key`.
  template <typename T, typename Key>
  void keyed(std::vector<T>& values, Key T::*key) {
    std::map<Key, T> by_key;
    for (const auto& value : values) by_key.emplace(value.*key, value);
    take_as(std::move(by_key), [&](std::map<Key, T> read) {
      values.clear();
      for (auto& [name, value] : read) values.emplace_back(std::move(value)).*key = name;
    });
  }

  /// The value of a field. It is made if this is writing.
  Fields member(std::string_view key);
  Fields element(std::size_t index);
  /// Whether a field is there and not null.
  [[nodiscard]] bool has(std::string_view key) const;

  /// Writes or reads this value itself.
  template <typename T>
  void take(T& value) {
    if constexpr (std::is_same_v<T, bool> || std::is_same_v<T, double> || std::is_same_v<T, std::string>) {
      take_scalar(value);
    } else if constexpr (std::is_same_v<T, std::string_view> || std::is_same_v<T, const char*>) {
      take_as(std::string(value), [](const auto&) {});  // only ever derived
    } else if constexpr (requires(Fields & fields) { describe(fields, value); }) {
      describe(*this, value);
    } else if constexpr (std::is_integral_v<T>) {
      std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t> wide = value;
      take_scalar(wide);
      if (reading_) value = static_cast<T>(wide);
    } else if constexpr (HasName<T>) {
      take_as(key_text(value), [&](const std::string& name) { value = key_from<T>(name); });
    } else if constexpr (requires { value.time_since_epoch(); }) {
      take_as(value.time_since_epoch(), [&](auto since) { value = T(since); });
    } else if constexpr (requires { value.count(); }) {
      take_as(value.count(), [&](auto count) { value = T(count); });
    } else if constexpr (MayBeAbsent<T>) {
      take_present(value);
    } else if constexpr (JsonList<T>) {
      list(value, [](Fields& slot, auto& one) { slot.take(one); });
    } else {
      take_map(value);
    }
  }

  /// Writes `written`, or reads a value of its type and hands that to `keep`.
  template <typename T, typename Keep>
  void take_as(T written, Keep keep) {
    take(written);
    if (reading_) keep(std::move(written));
  }

 private:
  template <typename T>
  static bool is_empty(const T& value) {
    if constexpr (requires { value.empty(); }) {
      return value.empty();
    } else {
      return value == T{};
    }
  }

  template <typename Key>
  static std::string key_text(const Key& key) {
    if constexpr (HasName<Key>) {
      return std::string(name_of(key));
    } else {
      return fmt::format("{}", key);
    }
  }

  template <typename Key>
  static Key key_from(const std::string& text) {
    if constexpr (HasName<Key>) {
      std::optional<Key> known;
      if constexpr (std::is_enum_v<Key>) {
        known = named<Key>(text);
      } else {
        known = Key::named(text);
      }
      if (!known) throw UnknownName("this version does not know '" + text + "'");
      return *known;
    } else if constexpr (std::is_integral_v<Key>) {
      return static_cast<Key>(std::stoll(text));
    } else {
      return text;
    }
  }

  template <typename T>
  void take_present(T& holder) {
    using Value = std::remove_cvref_t<decltype(*holder)>;
    if (!reading_) return take(const_cast<Value&>(*holder));
    try {
      Value value{};
      take(value);
      if constexpr (requires { holder.use_count(); }) {
        holder = std::make_shared<Value>(std::move(value));
      } else {
        holder = std::move(value);
      }
    } catch (const UnknownName&) {
      holder.reset();
    }
  }

  template <JsonMap Map>
  void take_map(Map& map) {
    const auto keys = begin_object();
    if (!reading_) {
      for (auto& [key, value] : map) member(key_text(key)).take(value);
      return;
    }
    for (const auto& key : keys) {
      try {
        const auto known = key_from<typename Map::key_type>(key);
        typename Map::mapped_type value{};
        member(key).take(value);
        map[known] = std::move(value);
      } catch (const UnknownName&) {
        continue;
      }
    }
  }

  std::size_t begin_list(std::size_t size_to_write);
  std::vector<std::string> begin_object();
  void take_scalar(bool& value);
  void take_scalar(double& value);
  void take_scalar(std::int64_t& value);
  void take_scalar(std::uint64_t& value);
  void take_scalar(std::string& value);

  nlohmann::json* value_;
  bool reading_;
};

}  // namespace memscout::output
