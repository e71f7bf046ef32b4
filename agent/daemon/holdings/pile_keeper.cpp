#include "agent/daemon/holdings/pile_keeper.h"

#include "agent/analysis/holdings/pile_growth.h"

namespace memscout::daemon {
namespace {

/// With more suspects than these can serve, the least urgent wait for one pass.
constexpr int kMostLooksInAPass = 4;

}  // namespace

void PileKeeper::add_piles(const Moment& now, Report& report) {
  auto ended = std::exchange(inquiries_, {});
  int looks = 0;
  const auto follow = [&](const std::string& name, Resource resource, const ProcessUse* process, auto& subject) {
    inquiries_.insert(ended.extract({name, resource}));
    auto& inquiry = inquiries_[{name, resource}];
    if (!inquiry.latest && subject.piles.contains(resource)) inquiry.latest = subject.piles.at(resource);
    inquiry.passed_over = !inquiry.passed_over && looks >= kMostLooksInAPass && inquiry.pace.is_due(now.time);
    if ((name.empty() || process != nullptr) && !inquiry.passed_over) {
      inquiry.pace.run_if_due(now.time, [&] {
        ++looks;
        look(now, resource, process, inquiry);
      });
    }
    if (inquiry.latest) subject.piles[resource] = *inquiry.latest;
    if (!inquiry.problem.empty())
      subject.blind_spots.push_back({fmt::format("where its {} pile up", resource->many), inquiry.problem});
  };

  for (const auto& [resource, verdict] : report.node_itself.verdicts) {
    if (verdict.state >= State::suspect) follow("", resource, nullptr, report.node_itself);
  }
  for (auto& target : report.targets) {
    const auto& identity = target.sample.identity;
    if (target.post_mortem) target.piles = target.post_mortem->piles;
    if (!target.sample.descriptors && target.running() && !target.verdicts.empty()) {
      target.blind_spots.push_back(
          {"its descriptors, mappings and mounts",
           reader_.saw_processes() ? "its processes could not be read" : "the probe that counts them is down",
           "`memscout doctor` says why."});
    }
    for (const auto& [resource, verdict] : target.verdicts) {
      if (verdict.state < State::suspect || !has_piles(resource)) continue;
      follow(identity.name, resource, reader_.holder(identity.id, resource), target);
    }
  }
}

void PileKeeper::look(const Moment& now, Resource resource, const ProcessUse* process, Inquiry& inquiry) {
  const auto counts = reader_.piles(resource, process);
  inquiry.problem = counts || counts.error().gone() ? "" : counts.error().message;
  if (!counts || counts->empty()) return;
  const auto pid = process != nullptr && resource != Resource::mounts ? std::optional(process->pid) : std::nullopt;
  if (inquiry.first.empty() || inquiry.pid != pid) {
    inquiry.pid = pid;
    inquiry.began = now.wall;
    inquiry.first = *counts;
  }
  auto piles = analysis::compare_piles(inquiry.first, *counts);
  // When the process that leaked has ended, what it held tells more than a successor that has not yet grown.
  if (inquiry.latest && inquiry.latest->pid != pid && piles.growth <= 0 && piles.amount < inquiry.latest->amount / 2)
    return;
  piles.pid = pid;
  if (pid) piles.command = process->command;
  piles.duration = now.wall - inquiry.began;
  inquiry.latest = std::move(piles);
}

}  // namespace memscout::daemon
