#include "agent/cli/plugin/kubectl.h"

#include <nlohmann/json.hpp>

#include "agent/base/text.h"

namespace memscout::cli {
namespace {

Kubectl::Arguments command_line(const Kubectl& kubectl, const Kubectl::Arguments& arguments) {
  Kubectl::Arguments line{"kubectl"};
  if (!kubectl.kubeconfig.empty()) line.push_back("--kubeconfig=" + kubectl.kubeconfig);
  if (!kubectl.context.empty()) line.push_back("--context=" + kubectl.context);
  line.insert(line.end(), arguments.begin(), arguments.end());
  return line;
}

/// From "Forwarding from 127.0.0.1:40123 -> 9477", once that has come whole.
std::optional<std::string> forwarded_address(const std::string& output) {
  constexpr std::string_view kLead = "Forwarding from ";
  const auto lead = output.find(kLead);
  const auto end = output.find(" -> ", lead);
  if (end == std::string::npos) return std::nullopt;
  return output.substr(lead + kLead.size(), end - lead - kLead.size());
}

std::string last_line_of(std::string_view text) {
  text = text.substr(0, text.find_last_not_of('\n') + 1);
  return std::string(text.substr(text.rfind('\n') + 1));
}

}  // namespace

Result<std::string> Kubectl::run(const Arguments& arguments, std::optional<std::string> input) const {
  ChildProcess child(command_line(*this, arguments), {.input = std::move(input), .stop = stop});
  const auto code = child.finish();
  if (!code) return tl::unexpected(code.error());
  if (*code == ChildProcess::kNotFound) return tl::unexpected(Error{"kubectl is not on the PATH", ENOENT});
  if (*code != 0) return fail("`kubectl {} {}` failed", arguments.at(0), arguments.at(1));
  return child.output();
}

Result<nlohmann::json> Kubectl::get(Arguments arguments) const {
  arguments.insert(arguments.begin(), "get");
  arguments.insert(arguments.end(), {"-o", "json"});
  const auto text = run(arguments);
  if (!text) return tl::unexpected(text.error());
  auto object = nlohmann::json::parse(*text, nullptr, /*allow_exceptions=*/false);
  if (!object.is_object()) return fail("`kubectl get {}` did not print JSON", arguments.at(1));
  return object;
}

Result<Tunnel> Kubectl::forward(const std::string& pod_namespace, const std::string& pod, int port,
                                Seconds timeout) const {
  const Arguments arguments{"port-forward",        "-n",         pod_namespace,
                            "--address=127.0.0.1", "pod/" + pod, fmt::format(":{}", port)};
  auto child = std::make_unique<ChildProcess>(command_line(*this, arguments),
                                              ChildProcess::Options{.input = "", .keep_errors = true, .stop = stop});
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::ceil<std::chrono::milliseconds>(timeout);
  while (true) {
    const auto more = child->read_more(deadline);
    if (!more && more.error().code == ETIMEDOUT) return fail("no connection within {}", format_duration(timeout));
    if (!more) return tl::unexpected(more.error());
    if (!*more) return fail("`kubectl port-forward` failed: {}", last_line_of(child->output()));
    if (const auto address = forwarded_address(child->output())) return Tunnel{std::move(child), "http://" + *address};
  }
}

std::string text_at(const nlohmann::json& object, const std::string& pointer) {
  const nlohmann::json::json_pointer place(pointer);
  return object.contains(place) && object[place].is_string() ? object[place].get<std::string>() : "";
}

nlohmann::json list_at(const nlohmann::json& object, const std::string& pointer) {
  const nlohmann::json::json_pointer place(pointer);
  return object.contains(place) && object[place].is_array() ? object[place] : nlohmann::json::array();
}

}  // namespace memscout::cli
