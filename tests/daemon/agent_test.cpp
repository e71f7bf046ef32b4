#include "agent/daemon/agent.h"

#include <gmock/gmock.h>
#include <sys/eventfd.h>

#include <mutex>
#include <thread>

#include "tests/support/declared_node.h"

namespace memscout::daemon {
namespace {

/// An Agent on a declared node, running on a thread of its own.
class RunningAgent : public ::testing::Test {
 protected:
  void SetUp() override {
    node_.run("/system.slice/cart.service", 100 * kMiB);
    config_.roots = node_.roots();
    config_.state_dir = node_ / "state";
    config_.speedup = 500;
  }
  void TearDown() override { stop(); }

  void start() {
    events_.clear();
    const EventSink keep = [this](const Event& event) {
      const std::scoped_lock lock(mutex_);
      events_.push_back(event);
    };
    agent_.emplace(config_, history::StateFile::open(config_.state_dir), std::vector{keep, keep});
    stop_ = Descriptor(::eventfd(0, EFD_CLOEXEC));
    loop_ = std::jthread([this] { agent_->run(host::Catalogue::open(config_.roots).value(), stop_.get()); });
  }
  void stop() {
    if (!agent_) return;
    ::eventfd_write(stop_.get(), 1);
    loop_.join();
    agent_.reset();
  }

  /// Waits until the route's answer has `text` in it.
  ::testing::AssertionResult comes_to_say(const std::string& path, const std::string& text) {
    using Clock = std::chrono::steady_clock;
    std::string body;
    for (const auto deadline = Clock::now() + std::chrono::minutes(2); Clock::now() < deadline;) {
      body = *agent_->routes()
                  .answer({.path = path, .query = {{"target", "cart"}}, .peer = "127.0.0.1"}, Clock::now())
                  .body;
      if (body.find(text) != std::string::npos) return ::testing::AssertionSuccess();
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
    }
    return ::testing::AssertionFailure() << body;
  }

  /// Once it has stopped. Each of the two sinks adds every event.
  template <typename Kind>
  [[nodiscard]] std::ptrdiff_t told() const {
    return std::ranges::count_if(events_, [](const Event& event) { return std::holds_alternative<Kind>(event); }) / 2;
  }

  testing::DeclaredNode node_;
  Config config_;

 private:
  std::mutex mutex_;
  std::vector<Event> events_;
  std::optional<Agent> agent_;
  Descriptor stop_;
  std::jthread loop_;
};

TEST_F(RunningAgent, ServesVerdictsAndGoesOnFromItsSavedStateWithoutRepeatingThem) {
  start();
  ASSERT_TRUE(comes_to_say("/api/v1/report", "Threads are level"));
  stop();
  EXPECT_GT(told<VerdictChanged>(), 0);

  config_.speedup = 1;  // so that only its first pass is seen
  start();
  ASSERT_TRUE(comes_to_say("/api/v1/report", "cart.service is not leaking"));
  stop();
  EXPECT_EQ(told<VerdictChanged>(), 0);
}

TEST_F(RunningAgent, SetsADamagedStateFileAsideAndCarriesOn) {
  node_.write("state/state", "not a state file");
  start();
  ASSERT_TRUE(comes_to_say("/readyz", "ok"));
  stop();
  EXPECT_EQ(told<StateSetAside>(), 1);
  EXPECT_EQ(std::filesystem::file_size(node_ / "state/state.set-aside.1"), 16);
  EXPECT_FALSE(history::StateFile::open(config_.state_dir)->load().sections.empty());
}

TEST_F(RunningAgent, RunsWithoutAStateFolderAndUsesOneThatComesLater) {
  node_.write("state", "a file in its place");
  start();
  EXPECT_TRUE(comes_to_say("/metrics", "\nmemscout_state_save_ok 0"));
  node_.remove("state");
  EXPECT_TRUE(comes_to_say("/metrics", "\nmemscout_state_save_ok 1"));
}

TEST_F(RunningAgent, TakesKillsFromTheCgroupsCounterWhenItCannotTraceThem) {
  node_.set("/system.slice/cart.service", "memory.events", "oom_kill 5\n");
  start();
  ASSERT_TRUE(comes_to_say("/readyz", "ok"));
  node_.set("/system.slice/cart.service", "memory.events", "oom_kill 6\n");
  ASSERT_TRUE(comes_to_say("/api/v1/report", "The kernel killed"));
  stop();
  EXPECT_EQ(told<Died>(), 1);
}

}  // namespace
}  // namespace memscout::daemon
