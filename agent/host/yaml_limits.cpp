#include "agent/host/yaml_limits.h"

#include <fmt/core.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <map>
#include <optional>
#include <sstream>
#include <string_view>
#include <vector>

#include "memscout/units.h"

namespace memscout::host {
namespace {

/// yaml-cpp may scan all of a text before it tells of any, and keeps some hundred bytes for each of these.
constexpr std::string_view kYamlPunctuation = "[]{},:-?&*!\"'";
constexpr std::size_t kMostYamlPunctuation = 50'000;

constexpr std::size_t kDeepestYaml = 32;
constexpr Bytes kLargestYamlWithAliases = 2 * kMiB;

void check_yaml_punctuation(std::string_view text) {
  YAML::Mark mark;
  std::size_t count = 0;
  for (const char letter : text) {
    if (letter == '\n') ++mark.line;
    if (kYamlPunctuation.find(letter) != std::string_view::npos && ++count > kMostYamlPunctuation) {
      throw YAML::ParserException(mark, fmt::format("it has over {} marks of punctuation", kMostYamlPunctuation));
    }
  }
}

/// Measures a text as it would be with each alias written out.
class YamlMeasure final : public YAML::EventHandler {
 public:
  using Mark = YAML::Mark;
  using Anchor = YAML::anchor_t;

  void OnDocumentStart(const Mark& mark) override {
    // At a token that can begin nothing, such as a comma, yaml-cpp finds one empty document after another.
    if (last_start_ == mark.pos) throw YAML::ParserException(mark, "a stray character follows the document");
    last_start_ = mark.pos;
  }
  void OnDocumentEnd() override {}
  void OnNull(const Mark& mark, Anchor anchor) override { add_value(mark, anchor, 1); }
  void OnAlias(const Mark& mark, Anchor anchor) override { add_value(mark, YAML::NullAnchor, anchored_[anchor]); }
  void OnScalar(const Mark& mark, const std::string& /*tag*/, Anchor anchor, const std::string& value) override {
    add_value(mark, anchor, value.size() + 1);
  }
  void OnSequenceStart(const Mark& mark, const std::string& /*tag*/, Anchor anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(mark, anchor);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapStart(const Mark& mark, const std::string& /*tag*/, Anchor anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(mark, anchor);
  }
  void OnMapEnd() override { close(); }

 private:
  struct Open {
    Anchor anchor;
    Bytes size_before;
  };

  void add_value(const Mark& mark, Anchor anchor, Bytes bytes) {
    anchored_[anchor] = bytes;
    size_ += bytes;
    if (size_ <= kLargestYamlWithAliases) return;
    throw YAML::ParserException(mark,
                                fmt::format("with its aliases it has over {} MiB", kLargestYamlWithAliases / kMiB));
  }
  void open(const Mark& mark, Anchor anchor) {
    if (open_.size() == kDeepestYaml)
      throw YAML::ParserException(mark, fmt::format("it is nested over {} deep", kDeepestYaml));
    open_.push_back({anchor, size_++});
  }
  void close() {
    anchored_[open_.back().anchor] = size_ - open_.back().size_before;
    open_.pop_back();
  }

  std::optional<int> last_start_;
  Bytes size_ = 0;
  std::vector<Open> open_;
  std::map<Anchor, Bytes> anchored_;
};

}  // namespace

void check_yaml_limits(const std::string& text) {
  check_yaml_punctuation(text);
  std::istringstream input(text);
  YAML::Parser parser(input);
  YamlMeasure measure;
  while (parser.HandleNextDocument(measure)) {
  }
}

}  // namespace memscout::host
