#include "agent/profile/stacks/node_hook.h"

#include <tuple>

namespace memscout::profile {

Result<void> NodeHook::attach_unless_resting(Clock::time_point now) {
  if (attached_since_ || now < rest_ends_) return {};
  auto attached = program_->attach();
  if (attached) {
    attached_since_ = now;
  } else {
    program_->detach();  // a part of it may be on
  }
  return attached;
}

Result<NodeHook::Hold> NodeHook::hold(BeforeRest before_rest, Clock::time_point now) {
  return attach_unless_resting(now).map([&] {
    auto held = std::make_shared<BeforeRest>(std::move(before_rest));
    holders_.push_back(held);
    return held;
  });
}

void NodeHook::govern(Clock::time_point now) {
  std::erase_if(holders_, [](const auto& holder) { return holder.expired(); });
  const bool is_wanted = !holders_.empty();
  if (!attached_since_) {
    if (is_wanted) std::ignore = attach_unless_resting(now);  // it was attached before, so the cause will pass
    return;
  }
  if (is_wanted && program_->rest_called_for() == Seconds::zero()) return;
  for (const auto& holder : holders_) {
    if (const auto before_rest = holder.lock()) (*before_rest)();
  }
  program_->detach();
  attached_since_.reset();
  rest_ends_ = after(now, program_->rest_called_for());  // it has grown until the hook was off
  program_->clear_call_for_rest();
}

}  // namespace memscout::profile
