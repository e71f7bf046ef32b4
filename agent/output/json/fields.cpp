#include "agent/output/json/fields.h"

#include <nlohmann/json.hpp>

#include "agent/base/text.h"

namespace memscout::output {
namespace {

template <typename T>
void transfer_scalar(nlohmann::json& json, bool reading, T& value) {
  if (reading) {
    json.get_to(value);
  } else {
    json = value;
  }
}

}  // namespace

Fields Fields::member(std::string_view key) {
  const std::string name(key);
  return {reading_ ? value_->at(name) : (*value_)[name], reading_};
}

Fields Fields::element(std::size_t index) { return {reading_ ? value_->at(index) : (*value_)[index], reading_}; }

bool Fields::has(std::string_view key) const {
  const auto found = value_->find(key);
  return found != value_->end() && !found->is_null();
}

std::size_t Fields::begin_list(std::size_t size_to_write) {
  if (!reading_) *value_ = nlohmann::json::array_t(size_to_write);
  return value_->get_ref<nlohmann::json::array_t&>().size();
}

std::vector<std::string> Fields::begin_object() {
  if (!reading_) *value_ = nlohmann::json::object();
  std::vector<std::string> keys;
  for (const auto& [key, value] : value_->get_ref<nlohmann::json::object_t&>()) keys.push_back(key);
  return keys;
}

void Fields::take_scalar(bool& value) { transfer_scalar(*value_, reading_, value); }
void Fields::take_scalar(double& value) { transfer_scalar(*value_, reading_, value); }
void Fields::take_scalar(std::int64_t& value) { transfer_scalar(*value_, reading_, value); }
void Fields::take_scalar(std::uint64_t& value) { transfer_scalar(*value_, reading_, value); }

void Fields::take_scalar(std::string& value) {
  if (reading_) {
    value = printable(value_->get_ref<const std::string&>());
  } else {
    *value_ = printable(value);
  }
}

}  // namespace memscout::output
