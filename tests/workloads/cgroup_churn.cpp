// cgroup_churn FOLDER COUNT THREADS: makes COUNT cgroups under FOLDER, each with a process that starts and joins
// THREADS threads. Most are removed at once; every tenth lives on for a while, long enough to become a target.

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <deque>
#include <filesystem>
#include <fstream>
#include <string>
#include <thread>

namespace {

struct Member {
  std::filesystem::path cgroup;
  pid_t process;
};

/// Returns once the process has done its work and stopped itself.
Member start_member(const std::filesystem::path& cgroup, int threads) {
  std::filesystem::create_directory(cgroup);
  const pid_t process = ::fork();
  if (process == 0) {
    if (!(std::ofstream(cgroup / "cgroup.procs") << "0" << std::flush)) ::_exit(1);
    for (int i = 0; i < threads; ++i) std::thread([] {}).join();
    ::_exit(::raise(SIGSTOP));
  }
  int status = 0;
  if (::waitpid(process, &status, WUNTRACED) < 0 || !WIFSTOPPED(status))
    throw std::runtime_error("cannot run in " + cgroup.string());
  return {cgroup, process};
}

void end_member(const Member& member) {
  ::kill(member.process, SIGKILL);
  ::waitpid(member.process, nullptr, 0);
  for (std::error_code busy; !std::filesystem::remove(member.cgroup, busy);) std::this_thread::yield();
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 4) throw std::invalid_argument("usage: cgroup_churn FOLDER COUNT THREADS");
  std::deque<Member> lasting;
  for (int i = std::stoi(argv[2]); i > 0; --i) {
    const auto name = std::to_string(::getpid()) + "-" + std::to_string(i);
    const auto member = start_member(std::filesystem::path(argv[1]) / name, std::stoi(argv[3]));
    if (i % 10 != 0) {
      end_member(member);
      continue;
    }
    lasting.push_back(member);
    if (lasting.size() <= 5) continue;
    end_member(lasting.front());
    lasting.pop_front();
  }
  for (const auto& member : lasting) end_member(member);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
