#include "agent/output/html/parts/flame.h"

#include <algorithm>
#include <span>

#include "agent/base/text.h"
#include "agent/output/html/parts/types.h"
#include "agent/output/html/svg_markup.h"
#include "agent/output/words/evidence_words.h"
#include "memscout/code_names.h"

namespace memscout::output {
namespace {

constexpr std::size_t kMaxFlameFrames = 48;  // of one stack; the innermost are kept
constexpr double kLeastFlameShare = 0.002;
constexpr std::size_t kMaxFlameLabel = 520;
constexpr std::size_t kFlameRowPixels = 20;

struct FlameStack {
  std::vector<std::string> labels;  ///< The process, then its frames from the outermost.
  std::size_t blamed_depth = 0;     ///< 0 if that frame was cut off.
  std::uint64_t held = 0;
};

FlameStack to_flame_stack(const HeldStack& stack) {
  FlameStack flame{.labels = {stack.process}, .held = stack.held};
  const auto kept = std::min(stack.frames.size(), kMaxFlameFrames);
  if (kept < stack.frames.size()) flame.labels.emplace_back("(outer frames)");
  for (auto frame = kept; frame-- > 0;) {
    if (frame == stack.blamed) flame.blamed_depth = flame.labels.size();
    flame.labels.push_back(stack.frames[frame].label());
  }
  return flame;
}

class FlameDrawing {
 public:
  explicit FlameDrawing(const StackSet& set) : kind_(set.kind) {
    std::vector<FlameStack> stacks;
    stacks.reserve(set.stacks.size());
    for (const auto& stack : set.stacks) total_ += stacks.emplace_back(to_flame_stack(stack)).held;
    total_ = std::max({total_, set.held, std::uint64_t{1}});
    std::ranges::sort(stacks, {}, &FlameStack::labels);
    add_box("all", "other", 0, 0, total_);
    add_boxes(stacks, 0, 0);
  }

  [[nodiscard]] std::string html() const {
    return fmt::format("<div class=\"flame\" style=\"height:{}px\">{}</div>\n", rows_ * kFlameRowPixels, boxes_);
  }

 private:
  /// `stacks` are sorted and agree below `depth`, so those that share the next label are neighbours.
  void add_boxes(std::span<const FlameStack> stacks, std::size_t depth, std::uint64_t left) {
    while (!stacks.empty() && stacks.front().labels.size() <= depth) stacks = stacks.subspan(1);
    while (!stacks.empty()) {
      const auto& label = stacks.front().labels[depth];
      std::size_t count = 0;
      std::uint64_t held = 0;
      bool blamed = false;
      for (; count < stacks.size() && stacks[count].labels[depth] == label; ++count) {
        held += stacks[count].held;
        blamed |= depth > 0 && stacks[count].blamed_depth == depth;
      }
      if (percent(held) >= 100 * kLeastFlameShare) {
        add_box(label, blamed ? "blamed" : depth % 2 == 0 ? "frame" : "other", depth + 1, left, held);
        add_boxes(stacks.first(count), depth + 1, left);
      }
      left += held;
      stacks = stacks.subspan(count);
    }
  }

  void add_box(std::string_view label, std::string_view style, std::size_t row, std::uint64_t left,
               std::uint64_t held) {
    rows_ = std::max(rows_, row + 1);
    boxes_ += fmt::format(
        R"html(<div class="{0}" style="left:{1:.4f}%;width:{2:.4f}%;bottom:{3}px" title="{4}: {5} ({2:.1f}%)">{6}</div>)html",
        style, percent(left), percent(held), row * kFlameRowPixels, escape_markup(cut_start(label, kMaxFlameLabel)),
        kind_.counts_bytes() ? format_bytes(held) : std::to_string(held),
        escape_markup(cut_start(kind_.has_code ? without_template_arguments(label) : label, kMaxFlameLabel)));
  }

  [[nodiscard]] double percent(std::uint64_t held) const {
    return 100 * static_cast<double>(held) / static_cast<double>(total_);
  }

  EvidenceKind kind_;
  std::uint64_t total_ = 0;
  std::size_t rows_ = 0;
  std::string boxes_;
};

}  // namespace

std::string flame_graphs(const Profile& profile) {
  std::string html;
  for (const auto& set : profile.evidence) {
    if (!set.doubt.empty() || lists_types(set)) continue;
    html += fmt::format("<h3>{} <span class=\"faint\">+{} in {}</span></h3>{}", escape_markup(set.kind.title),
                        escape_markup(held_amount(set.kind, set.held)), format_duration(set.duration),
                        FlameDrawing(set).html());
    html += fmt::format("<p class=\"faint\">Width is growth that is still held.{}</p>",
                        set.kind.has_code ? " Callers are below, and the blamed function is red. Click a frame, or use "
                                            "the arrow keys and Enter, to zoom in; the lowest, or Escape, zooms out."
                                          : "");
  }
  return html;
}

}  // namespace memscout::output
