#include "agent/output/json/document.h"

#include <exception>
#include <nlohmann/json.hpp>

namespace memscout::output {

std::string dump_document(const std::function<void(nlohmann::json&)>& fill, int indent) {
  nlohmann::json json;
  fill(json);
  return json.dump(indent, ' ', false, nlohmann::json::error_handler_t::replace) + "\n";
}

Result<void> parse_document(std::string_view text, const std::function<void(const nlohmann::json&)>& use) {
  try {
    use(nlohmann::json::parse(text));
    return {};
  } catch (const std::exception& error) {
    return fail("{}", error.what());
  }
}

std::string indent_json(std::string_view text) {
  return dump_document([text](nlohmann::json& json) { json = nlohmann::json::parse(text); }, kIndented);
}

}  // namespace memscout::output
