#pragma once

// Little-endian fields, for the state file and its sections. A type lists its fields once, in a `fields` function
// that serves both directions.

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "memscout/units.h"

namespace memscout::history {

static_assert(std::endian::native == std::endian::little);

template <typename T>
concept Scalar = std::is_arithmetic_v<T> || std::is_enum_v<T>;

class Writer {
 public:
  template <typename... Fields>
  void operator()(const Fields&... fields) {
    (put(fields), ...);
  }

  /// Only a reader has anything to check.
  void require(bool /*condition*/) {}

  [[nodiscard]] std::string& bytes() { return bytes_; }

 private:
  template <Scalar T>
  void put(T value) {
    bytes_.append(reinterpret_cast<const char*>(&value), sizeof value);
  }
  void put(Seconds duration) { put(duration.count()); }
  void put(Time time) { put(time.time_since_epoch()); }
  void put(const std::string& text) {
    put(static_cast<std::uint32_t>(text.size()));
    bytes_ += text;
  }
  template <typename T>
  void put(const std::optional<T>& value) {
    put(value.has_value());
    if (value) put(*value);
  }
  template <typename T, std::size_t N>
  void put(const std::array<T, N>& items) {
    for (const auto& item : items) put(item);
  }
  template <typename T>
  void put(const std::vector<T>& items) {
    put(static_cast<std::uint32_t>(items.size()));
    for (const auto& item : items) put(item);
  }
  template <typename T>
  requires std::is_class_v<T>
  void put(const T& record) { T::fields(*this, record); }

  std::string bytes_;
};

/// After the first fault every field reads as zero, so callers check once, at the end.
class Reader {
 public:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}

  template <typename... Fields>
  void operator()(Fields&... fields) {
    (get(fields), ...);
  }

  void require(bool condition) { sound_ = sound_ && condition; }

  [[nodiscard]] bool sound() const { return sound_; }
  [[nodiscard]] bool finished() const { return sound_ && rest_.empty(); }

 private:
  /// Far beyond any time or size, and far enough from infinity that sums and products stay finite.
  static constexpr float kLargestNumber = 1e20F;

  std::string_view take(std::size_t size) {
    require(size <= rest_.size());
    if (!sound_) return {};
    const auto taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }
  template <typename T>
  T next() {
    T value{};
    get(value);
    return value;
  }

  template <Scalar T>
  void get(T& value) {
    value = {};
    if (const auto bytes = take(sizeof value); sound_) std::memcpy(&value, bytes.data(), sizeof value);
    if constexpr (std::is_floating_point_v<T>) require(std::abs(value) <= kLargestNumber);
  }
  void get(bool& value) { value = next<std::uint8_t>() != 0; }
  void get(Seconds& duration) { duration = Seconds{next<double>()}; }
  void get(Time& time) { time = Time{next<Seconds>()}; }
  void get(std::string& text) { text = take(next<std::uint32_t>()); }
  template <typename T>
  void get(std::optional<T>& value) {
    value.reset();
    if (next<bool>()) value = next<T>();
  }
  template <typename T, std::size_t N>
  void get(std::array<T, N>& items) {
    for (auto& item : items) get(item);
  }
  template <typename T>
  void get(std::vector<T>& items) {
    items.clear();
    for (auto left = next<std::uint32_t>(); left > 0 && sound_; --left) items.push_back(next<T>());
    items.shrink_to_fit();
  }
  template <typename T>
  requires std::is_class_v<T>
  void get(T& record) { T::fields(*this, record); }

  std::string_view rest_;
  bool sound_ = true;
};

}  // namespace memscout::history
