#pragma once

#include <nlohmann/json.hpp>
#include <stdexcept>
#include <string>
#include <vector>

#include "agent/base/parsing.h"
#include "memscout/units.h"

namespace memscout::host {

inline constexpr std::uint64_t kMostNumaNodes = 1024;      // the kernel's limit
inline constexpr std::size_t kMostKubeletNodes = 64;       // it keeps sets of nodes in 64 bits
inline constexpr std::size_t kLongestCheckpointKey = 253;  // of any name in Kubernetes

/// Thrown while walking a checkpoint, and caught before it leaves checkpoint.cpp.
struct CheckpointError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A value in a checkpoint, which knows where it is for the sake of error messages. As in Go, null is an empty map or
/// list.
class CheckpointValue {
 public:
  CheckpointValue(const nlohmann::json& value, std::string path) : value_(&value), path_(std::move(path)) {}

  [[nodiscard]] bool has(const std::string& key) const { return value_->contains(key); }

  CheckpointValue operator[](const std::string& key) const {
    static const nlohmann::json kAbsent;
    if (!value_->is_object()) reject("an object");
    return {has(key) ? value_->at(key) : kAbsent, path_.empty() ? key : path_ + "." + key};
  }

  [[nodiscard]] std::vector<std::pair<std::string, CheckpointValue>> members() const {
    if (!value_->is_object() && !value_->is_null()) reject("an object");
    std::vector<std::pair<std::string, CheckpointValue>> result;
    for (auto member = value_->begin(); member != value_->end(); ++member) {
      if (member.key().size() > kLongestCheckpointKey)
        reject(fmt::format("an object with keys of at most {} bytes", kLongestCheckpointKey));
      result.emplace_back(member.key(), (*this)[member.key()]);
    }
    return result;
  }

  [[nodiscard]] std::vector<CheckpointValue> elements() const {
    if (!value_->is_array() && !value_->is_null()) reject("a list");
    std::vector<CheckpointValue> result;
    for (const auto& element : *value_) result.emplace_back(element, fmt::format("{}[{}]", path_, result.size()));
    return result;
  }

  [[nodiscard]] const CheckpointValue& at_most(std::size_t most) const {
    if (value_->size() > most) throw CheckpointError(fmt::format("{} has over {} entries", path_, most));
    return *this;
  }

  [[nodiscard]] bool is_text() const { return value_->is_string(); }

  [[nodiscard]] const std::string& text() const {
    if (!is_text()) reject("a string");
    return value_->get_ref<const std::string&>();
  }

  [[nodiscard]] std::int64_t count() const {
    if (!value_->is_number_integer()) reject("a whole number");
    return value_->get<std::int64_t>();
  }

  [[nodiscard]] Bytes bytes() const {
    if (!value_->is_number_unsigned()) reject("a whole number of bytes");
    return value_->get<Bytes>();
  }

  [[nodiscard]] std::vector<int> nodes() const {
    std::vector<int> result;
    for (const auto& element : at_most(kMostKubeletNodes).elements()) {
      if (!element.value_->is_number_unsigned() || element.bytes() >= kMostNumaNodes) element.reject("a NUMA node");
      result.push_back(static_cast<int>(element.bytes()));
    }
    return result;
  }

  [[nodiscard]] std::vector<int> cpus() const {
    auto list = parse_id_list(text());
    if (!list) reject("a list of CPUs such as \"0-3,8\"");
    return std::move(*list);
  }

  [[noreturn]] void reject(std::string_view wanted) const {
    throw CheckpointError(value_->is_null() ? fmt::format("{} is missing", path_)
                                            : fmt::format("{} should be {}", path_, wanted));
  }

 private:
  const nlohmann::json* value_;
  std::string path_;
};

}  // namespace memscout::host
