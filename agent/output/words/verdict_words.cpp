#include "agent/output/words/verdict_words.h"

#include <algorithm>
#include <cmath>

#include "agent/base/text.h"
#include "agent/output/words/heap_words.h"

namespace memscout::output {
namespace {

struct RatePeriod {
  double seconds;
  const char* name;
};

RatePeriod period_for_rate(Resource resource, double per_second) {
  const double one = resource->unit == Unit::bytes ? kMiB : 1;
  if (per_second >= 10 * one) return {1, "s"};
  return per_second * 3600 >= one ? RatePeriod{3600, "h"} : RatePeriod{86400, "day"};
}

/// "range 1.8 to 2.0", in the unit that the rate itself is shown in.
std::string rate_range(Resource resource, const Growth& growth) {
  double scale = period_for_rate(resource, growth.per_second).seconds;
  while (resource->unit == Unit::bytes && growth.per_second * scale >= 1024) scale /= 1024;
  const int decimals = resource->unit == Unit::bytes && growth.per_second * scale < 9.95 ? 1 : 0;
  const auto low = fmt::format("{:.{}f}", std::max(growth.low_per_second, 0.0) * scale, decimals);
  const auto high = fmt::format("{:.{}f}", growth.high_per_second * scale, decimals);
  return low == high ? "" : fmt::format("range {} to {}", low, high);
}

std::string growth_clause(Resource resource, const Verdict& verdict) {
  const auto& growth = *verdict.growth;
  const auto rate = format_rate(resource, growth.per_second);
  const auto range = rate_range(resource, growth);
  const auto observed = format_duration(growth.observed);
  if (verdict.steps) {
    return fmt::format("+{} every {} for {} ({}{}{})", format_amount(resource, verdict.steps->size),
                       format_duration(verdict.steps->period), observed, rate, range.empty() ? "" : ", ", range);
  }
  const auto amount = fmt::format("{} for {}{}", rate, observed, range.empty() ? "" : " (" + range + ")");
  if (verdict.shape == Shape::sawtooth) return "the troughs between its peaks have risen by " + amount;
  return fmt::format("+{}{}", amount, verdict.shape == Shape::staircase ? ", in steps" : "");
}

std::string what_leaks(Resource resource, const Verdict& verdict) {
  return verdict.heap ? pool_words(*verdict.heap) : std::string(resource->many);
}

std::string_view why_only_suspect(const Verdict& verdict) {
  if (verdict.doubt == Doubt::garbage)
    return "It may all be garbage: no collection has reached the objects that pile up.";
  if (verdict.doubt == Doubt::may_be_heap) return "It may only be touching more of its runtime's heap.";
  if (verdict.doubt == Doubt::workers_starting)
    return "Its workers are young, and a pool that recycles them would look the same so far.";
  return verdict.shape == Shape::warm_up ? "It began at a start, so it may only be warming up."
                                         : "That is not yet enough to tell a leak from a cache that is filling.";
}

std::string growing_sentences(std::string_view subject, Resource resource, const Verdict& verdict) {
  auto text = fmt::format("{} {} leaking", subject, verdict.state == State::leaking ? "is" : "may be");
  if (resource != Resource::memory) text += " " + what_leaks(resource, verdict);
  if (!verdict.growth && verdict.earlier_leak_per_second && verdict.shape != Shape::crash_loop) {
    return fmt::format("{}: it grew by {} in its previous instance, and {}.", text,
                       format_rate(resource, *verdict.earlier_leak_per_second),
                       verdict.state == State::leaking ? "nothing shows yet that this is fixed"
                                                       : "it is too early to tell whether that is fixed");
  }
  if (verdict.shape == Shape::crash_loop) {
    text += ": it grows until it is killed";
    text += verdict.recent_kills > 1 ? fmt::format(", {} times in a row", verdict.recent_kills) : ", again and again";
    if (verdict.growth) text += fmt::format(", at {}", format_rate(resource, verdict.growth->per_second));
  } else if (verdict.growth) {
    text += ": " + growth_clause(resource, verdict);
  }
  text += ".";
  if (verdict.growth && verdict.growth->paused) text += " The growth has stopped for now, so there is no forecast.";
  if (verdict.earlier_leak_per_second) {
    text += fmt::format(" It also leaked in its previous instance, at {}.",
                        format_rate(resource, *verdict.earlier_leak_per_second));
  }
  if (verdict.state == State::suspect) text += fmt::format(" {}", why_only_suspect(verdict));
  return text;
}

std::string filling_reason(const Filling& filling) {
  const auto ceiling = format_bytes(filling.ceiling);
  if (filling.part == Part::server_cache)
    return fmt::format("its cache is filling up to the size that {} sets, and it will then hold about {}",
                       filling.setting, ceiling);
  if (filling.part == Part::unshared)
    return fmt::format("its forked processes are copying the pages that they shared, which ends at about {} at most",
                       ceiling);
  return fmt::format("it is filling shared memory that it has mapped at a fixed size, which ends at about {} at most",
                     ceiling);
}

}  // namespace

std::string calm_reason(Resource resource, const Verdict& verdict) {
  if (verdict.drift_per_second) {
    const auto* why = verdict.expected_size            ? "expected"
                      : verdict.shape == Shape::cyclic ? "no news, since it held more in its previous instance"
                                                       : "not yet enough growth to count as a leak";
    const bool fills = verdict.shape == Shape::filling || verdict.shape == Shape::heap_filling;
    const auto* what = fills                              ? "beside what fills up to a ceiling, it rises"
                       : verdict.shape == Shape::sawtooth ? "its troughs rise"
                                                          : "it rises";
    return fmt::format("{} by {}, which is {}", what, format_rate(resource, *verdict.drift_per_second), why);
  }
  switch (verdict.shape) {
    case Shape::flat:
      return resource->unit == Unit::bytes ? "what it holds is level or falling" : "their number is level or falling";
    case Shape::steady:
    case Shape::staircase:
      return "it rises, but too slowly to count as a leak";
    case Shape::sawtooth:
      return "it rises and drops like a saw, as under a garbage collector, and the troughs are level";
    case Shape::crash_loop:
      return "it was killed again and again, but has now stayed up";
    case Shape::warm_up:
      return "it has grown since its start, but ever more slowly, as programs do while they warm up";
    case Shape::plateau:
      if (!verdict.plateau_rise) return "it grew, then stopped";
      return fmt::format("it grew by {}, then stopped", format_amount(resource, *verdict.plateau_rise));
    case Shape::cache:
      return "what grows is page cache, which the kernel takes back when memory runs short";
    case Shape::heap_filling:
      return "what grows is its runtime's heap, which fills up to its maximum while what is alive in it does not grow";
    case Shape::filling:
      return verdict.filling ? filling_reason(*verdict.filling) : "it is filling up to a known ceiling";
    case Shape::cyclic:
      return "it rises and falls back, as with batch jobs or a daily cycle";
    case Shape::fixed:
      return fmt::format(
          "it leaked{} in its previous instance, and has grown far more slowly or not at all since",
          verdict.earlier_leak_per_second ? " " + format_rate(resource, *verdict.earlier_leak_per_second) : "");
    case Shape::unknown:
      break;
  }
  return "it shows no lasting growth";
}

std::string format_amount(Resource resource, double amount) {
  if (resource->unit == Unit::bytes) return format_bytes(amount);
  return fmt::format("{:.0f} {}", amount, std::round(amount) == 1 ? resource->one : resource->many);
}

std::string format_rate(Resource resource, double per_second) {
  const auto period = period_for_rate(resource, per_second);
  return fmt::format("{}/{}", format_amount(resource, per_second * period.seconds), period.name);
}

std::string verdict_sentences(std::string_view subject, Resource resource, const Verdict& verdict) {
  if (verdict.state >= State::suspect) return growing_sentences(subject, resource, verdict);
  if (verdict.state == State::learning) {
    return fmt::format("{} has not been seen for long enough{} to judge{}.", subject,
                       verdict.restarts > 0 ? " in this instance" : "",
                       verdict.shape == Shape::warm_up ? ", and is still warming up" : "");
  }
  const auto what = resource == Resource::memory ? std::string() : " " + what_leaks(resource, verdict);
  if (verdict.shape == Shape::fixed) return fmt::format("{} looks fixed: {}.", subject, calm_reason(resource, verdict));
  auto text = fmt::format("{} is not leaking{}: {}.", subject, what, calm_reason(resource, verdict));
  if (verdict.expected_size) {
    text += fmt::format(" The configuration lets it grow to {}.", format_amount(resource, *verdict.expected_size));
  }
  return text;
}

std::string format_time_left(Seconds left) {
  if (left < std::chrono::minutes(1)) return "under a minute";
  return left > std::chrono::days(365) ? "more than a year" : "about " + format_duration(left);
}

}  // namespace memscout::output
