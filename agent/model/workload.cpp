#include "memscout/workload.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

namespace memscout {
namespace {

/// A name, cut at its dashes.
using NameParts = std::vector<std::string_view>;

constexpr std::size_t kRandomLength = 5;
constexpr std::size_t kLongestGeneratedName = 63;

bool is_spelt_with(std::string_view text, std::string_view characters) {
  return !text.empty() && text.find_first_not_of(characters) == std::string_view::npos;
}

/// Kubernetes draws generated suffixes from these, so that they never spell a word.
bool looks_generated(std::string_view text) { return is_spelt_with(text, "bcdfghjklmnpqrstvwxz2456789"); }
bool is_digits(std::string_view text) { return is_spelt_with(text, "0123456789"); }
bool is_hexadecimal(std::string_view text) { return is_spelt_with(text, "0123456789abcdef"); }

bool is_random_suffix(std::string_view text) { return text.size() == kRandomLength && looks_generated(text); }
bool is_template_hash(std::string_view text) { return text.size() >= 6 && text.size() <= 10 && looks_generated(text); }

/// Unix time in minutes, as a CronJob writes it, or in any finer unit.
bool is_timestamp(std::string_view text) { return text.size() >= 8 && is_digits(text); }

/// An ordinal, an index or a time. A number of four or five digits is more likely a port or a year that someone chose.
bool is_serial(std::string_view text) { return is_digits(text) && text.size() != 4 && text.size() != 5; }

/// The part `back` places before the last. Empty for the first, which is never generated.
std::string_view part_from_end(const NameParts& parts, std::size_t back) {
  return back + 1 < parts.size() ? parts[parts.size() - 1 - back] : std::string_view();
}

bool drop_last_if(NameParts& parts, bool (*matches)(std::string_view)) {
  if (!matches(part_from_end(parts, 0))) return false;
  parts.pop_back();
  return true;
}

/// APP-RUN-exec-NUMBER and APP-RUN-driver, where RUN is 16 hexadecimal digits or a time.
bool drop_spark_run(NameParts& parts) {
  const bool executor = part_from_end(parts, 1) == "exec" && is_digits(parts.back());
  if (!executor && parts.back() != "driver") return false;
  if (executor) parts.pop_back();
  const auto run = part_from_end(parts, 1);
  if (is_timestamp(run) || (run.size() == 16 && is_hexadecimal(run))) parts.erase(parts.end() - 2);
  return true;
}

/// SERVICE-00001-deployment, where the last word may have been cut short. Old releases had a random suffix instead.
void drop_knative_revision(NameParts& parts) {
  const auto revision = part_from_end(parts, 1);
  const bool numbered = revision.size() == 5 && is_digits(revision) && revision.starts_with('0');
  if (numbered ? std::string_view("deployment").starts_with(parts.back())
               : is_random_suffix(revision) && parts.back() == "deployment") {
    parts.resize(parts.size() - 2);
  }
}

/// What is left is the name of the pod's owner: a ReplicaSet, a Job (with the pod's index) or a DaemonSet.
void drop_owner_suffix(NameParts& parts) {
  if (is_digits(parts.back()) && is_timestamp(part_from_end(parts, 1))) parts.pop_back();
  if (!drop_last_if(parts, is_template_hash)) drop_last_if(parts, is_serial);
}

NameParts parts_of(std::string_view name) {
  NameParts parts;
  for (auto dash = name.find('-'); dash != std::string_view::npos; dash = name.find('-')) {
    parts.push_back(name.substr(0, dash));
    name.remove_prefix(dash + 1);
  }
  parts.push_back(name);
  return parts;
}

/// The number that follows the base name in the pod of a target "NAMESPACE/POD/CONTAINER", unless it is a time or a
/// hash.
std::string_view number_of_pod(std::string_view workload, std::string_view target) {
  constexpr std::size_t kLongestNumber = 3;
  const auto base = workload.substr(0, workload.rfind('/'));
  if (base.size() == workload.size() || !target.starts_with(base) || !target.substr(base.size()).starts_with('-'))
    return {};
  auto number = target.substr(base.size() + 1);
  number = number.substr(0, number.find_first_of("-/"));
  const bool is_spark_executor = base.ends_with("-exec");  // each replacement takes the next number
  return is_digits(number) && number.size() <= kLongestNumber && !is_spark_executor ? number : std::string_view();
}

}  // namespace

bool may_replace(std::string_view workload, std::string_view one, std::string_view other) {
  return number_of_pod(workload, one) == number_of_pod(workload, other);
}

std::string pod_base_name(std::string_view pod) {
  auto parts = parts_of(pod);
  const auto last = parts.back();
  if (drop_last_if(parts, is_random_suffix)) {
    drop_owner_suffix(parts);
    drop_knative_revision(parts);
  } else if (drop_spark_run(parts)) {
    // It names its pods itself.
  } else if (pod.size() == kLongestGeneratedName && last.size() > kRandomLength &&
             looks_generated(last.substr(last.size() - kRandomLength))) {
    // A long name is cut to make room for the random part, which then runs on from what is left of the owner's name.
    parts.back().remove_suffix(kRandomLength);
    if (drop_last_if(parts, is_digits)) {
      drop_last_if(parts, is_timestamp);
    } else {
      drop_last_if(parts, looks_generated);
    }
    drop_knative_revision(parts);
  } else {
    drop_last_if(parts, is_serial);  // a StatefulSet's
  }
  return fmt::to_string(fmt::join(parts, "-"));
}

bool is_static_pod_uid(std::string_view uid) { return uid.size() == 32 && is_hexadecimal(uid); }

std::string current_workload(std::string_view target, std::string_view stored) {
  const bool of_a_pod = std::ranges::count(target, '/') == 2 && !target.starts_with('/');
  if (!of_a_pod || stored == target) return std::string(stored);
  const auto pod = target.find('/') + 1;
  const auto container = target.rfind('/');
  return fmt::format("{}{}{}", target.substr(0, pod), pod_base_name(target.substr(pod, container - pod)),
                     target.substr(container));
}

}  // namespace memscout
