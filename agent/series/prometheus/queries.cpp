#include "agent/series/prometheus/queries.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "agent/base/text.h"

namespace memscout::series {
namespace {

/// What was refused is asked for in this many parts, so that a server that refuses everything is not asked for long.
constexpr long kPartsOfRefused = 4;
/// A server that cannot answer for one pod in this many windows, or list this long a time, will answer nothing useful.
constexpr long kFewestWindows = 8;
constexpr long kShortestListingSeconds = 900;
/// A refusal may have come of a busy moment, so after this many answers twice as many pods are tried.
constexpr int kAnswersBeforeAskingForMore = 32;

bool is_regex_syntax(char character) {
  return std::string_view(R"(\.+*?()|[]{}^$)").find(character) != std::string::npos;
}

tl::unexpected<Error> not_prometheus() {
  return fail("the answer is not from Prometheus's API; is that a login page, or does the URL lack a path prefix?");
}

}  // namespace

std::string label_among(std::string_view label, const std::set<std::string>& values) {
  std::string pattern;
  for (const auto& value : values) {
    if (!pattern.empty()) pattern += '|';
    for (const char character : value) {
      if (is_regex_syntax(character)) pattern += '\\';
      pattern += character;
    }
  }
  // PromQL quotes as JSON does.
  return fmt::format("{}=~{}", label,
                     nlohmann::json(pattern).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
}

Result<void> Queries::list(const std::string& selector, long start, long end,
                           const std::function<void(const Labels&)>& take) {
  using Json = nlohmann::json;
  const auto body =
      ask_("series", {{"match[]", selector}, {"start", std::to_string(start)}, {"end", std::to_string(end)}});
  if (!body) {
    if (body.error().code != E2BIG || end - start <= kShortestListingSeconds) return tl::unexpected(body.error());
    for (long part = 0; part < kPartsOfRefused; ++part) {
      const auto edge = [&](long index) { return start + (end - start) * index / kPartsOfRefused; };
      if (auto listed = list(selector, edge(part), edge(part + 1), take); !listed) return listed;
    }
    return {};
  }

  // Each set of labels is dropped once it is taken, since all of them as a tree would be ten times the body.
  const auto take_and_drop = [&take](int depth, Json::parse_event_t event, const Json& value) {
    if (depth != 2 || event != Json::parse_event_t::object_end) return true;
    Labels labels;
    for (const auto& label : value.items()) {
      if (label.value().is_string()) labels[label.key()] = label.value().get<std::string>();
    }
    take(labels);
    return false;
  };
  const auto rest = Json::parse(*body, take_and_drop, /*allow_exceptions=*/false);
  if (!rest.contains("status") || rest["status"] != "success") return not_prometheus();
  for (const auto& warning : rest.value("warnings", Json::array())) {
    if (warning.is_string()) keep_warning(warning.get<std::string>());
  }
  return {};
}

Result<void> Queries::read(const WindowQuery& query, std::span<const PodName> pods,
                           const std::function<void(const LabelledSeries&)>& take) {
  const auto portion_before = portion_;
  std::vector<std::pair<std::span<const PodName>, Windows>> pending{{pods, query.windows}};
  while (!pending.empty()) {
    const auto [some, windows] = pending.back();
    pending.pop_back();
    if (some.empty() || windows.count == 0) continue;
    if (some.size() > portion_.pods) {
      pending.emplace_back(some.subspan(portion_.pods), windows);
      pending.emplace_back(some.first(portion_.pods), windows);
    } else if (windows.count > portion_.windows) {
      const Windows first{windows.start, windows.length, portion_.windows};
      pending.emplace_back(some, Windows{first.end(), windows.length, windows.count - first.count});
      pending.emplace_back(some, first);
    } else if (const auto matrix = request(query, some, windows)) {
      std::ranges::for_each(matrix->series, take);
    } else if (matrix.error().code == E2BIG && ask_for_less_than(some.size(), windows.count)) {
      pending.emplace_back(some, windows);
    } else {
      portion_ = portion_before;
      return tl::unexpected(matrix.error());
    }
  }
  return {};
}

Result<Matrix> Queries::request(const WindowQuery& query, std::span<const PodName> pods, const Windows& windows) {
  std::set<std::string> namespaces;
  std::set<std::string> names;
  for (const auto& [pod_namespace, pod] : pods) {
    namespaces.insert(pod_namespace);
    names.insert(pod);
  }
  const auto text = fmt::format("{}({}{{{},{},{}}}[{}s])", query.function, query.metric, query.matchers,
                                label_among("namespace", namespaces), label_among("pod", names), windows.length);
  const auto body = ask_("query_range", {{"query", text},
                                         {"start", std::to_string(windows.start + windows.length)},
                                         {"end", std::to_string(windows.end())},
                                         {"step", std::to_string(windows.length)}});
  if (!body) return tl::unexpected(body.error());
  auto matrix = read_matrix(*body);
  if (!matrix) return fail("the answer cannot be read: {}", matrix.error().message);
  if (matrix->result_type != "matrix") return not_prometheus();
  for (const auto& warning : matrix->warnings) keep_warning(warning);
  if (++answered_in_a_row_ % kAnswersBeforeAskingForMore == 0) {
    portion_.pods = std::min(2 * portion_.pods, Portion().pods);
  }
  return matrix;
}

/// Fewer pods first, which costs the server least. If even one is too much, the limit is on time.
bool Queries::ask_for_less_than(std::size_t pods, long windows) {
  answered_in_a_row_ = 0;
  if (pods > 1) {
    portion_.pods = (pods + kPartsOfRefused - 1) / kPartsOfRefused;
    return true;
  }
  if (windows <= kFewestWindows) return false;
  portion_ = {.windows = (windows + kPartsOfRefused - 1) / kPartsOfRefused};
  return true;
}

void Queries::keep_warning(const std::string& warning) {
  if (warnings_.size() < kMostWarnings) warnings_.insert(printable(warning));
}

}  // namespace memscout::series
