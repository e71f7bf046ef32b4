// pile_up KIND PER_SECOND [PATH]: adds to one kind of resource at a steady rate, until it is killed.
//   tmpfs PATH, memfd, locked, pipes   KiB that cannot be reclaimed; a pipe's buffer is the kernel's memory
//   freed                              KiB that are touched and then given up with MADV_FREE
//   dentries PATH                      look-ups of names that the folder PATH does not have
//   threads, zombies                   tasks

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <cstring>
#include <functional>
#include <map>
#include <string>
#include <system_error>
#include <thread>

namespace {

/// The default capacity of a pipe.
constexpr std::size_t kStepKiB = 64;
constexpr std::size_t kStepBytes = kStepKiB * 1024;

void check(bool succeeded, const char* call) {
  if (!succeeded) throw std::system_error(errno, std::generic_category(), call);
}

void append_to(int file) {
  static const std::string block(kStepBytes, 'x');
  check(::write(file, block.data(), block.size()) > 0, "write");
}

void* fresh_pages() {
  void* pages = ::mmap(nullptr, kStepBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  check(pages != MAP_FAILED, "mmap");
  ::madvise(pages, kStepBytes, MADV_NOHUGEPAGE);
  return std::memset(pages, 1, kStepBytes);
}

void keep_full_pipe() {
  int ends[2];
  check(::pipe(ends) == 0, "pipe");
  append_to(ends[1]);
  ::close(ends[1]);
}

void leave_zombie() {
  const pid_t child = ::fork();
  if (child == 0) ::_exit(0);
  check(child > 0, "fork");
}

void allow_many_files() {
  rlimit files{};
  ::getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &files);
}

[[noreturn]] void pile_up(const std::string& kind, double per_second, const std::string& path) {
  struct Step {
    double amount;
    std::function<void()> take;
  };
  const int file = kind == "tmpfs" ? ::creat(path.c_str(), 0600) : ::memfd_create("pile", 0);
  // Long names make large dentries.
  const std::string missing = path + '/' + std::string(230, 'x');
  long taken = 0;
  const std::map<std::string, Step> steps{
      {"tmpfs", {kStepKiB, [&] { append_to(file); }}},
      {"memfd", {kStepKiB, [&] { append_to(file); }}},
      {"locked", {kStepKiB, [] { check(::mlock(fresh_pages(), kStepBytes) == 0, "mlock"); }}},
      {"pipes", {kStepKiB, keep_full_pipe}},
      {"freed", {kStepKiB, [] { check(::madvise(fresh_pages(), kStepBytes, MADV_FREE) == 0, "madvise"); }}},
      {"dentries", {1, [&] { check(::access((missing + std::to_string(taken)).c_str(), F_OK) != 0, "access"); }}},
      {"threads", {1, [] { std::thread(::pause).detach(); }}},
      {"zombies", {1, leave_zombie}},
  };
  const auto& step = steps.at(kind);
  allow_many_files();
  // Going by the time since the start keeps the rate true on a starved machine.
  for (const auto start = std::chrono::steady_clock::now();;) {
    const double due = per_second * std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    for (; static_cast<double>(taken) * step.amount < due; ++taken) step.take();
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
}

}  // namespace

int main(int argc, char** argv) {
  try {
    if (argc >= 3) pile_up(argv[1], std::stod(argv[2]), argc > 3 ? argv[3] : "");
  } catch (const std::system_error& error) {
    std::fprintf(stderr, "pile_up: %s\n", error.what());
    return 1;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "pile_up: %s\n", error.what());
  }
  std::fputs("usage: pile_up KIND PER_SECOND [PATH]; see its source\n", stderr);
  return 2;
}
