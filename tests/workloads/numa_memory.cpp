// numa_memory MIB [hop|grow]: holds that much anonymous memory and stays a little busy, until it is killed.
//   hop   keeps writing all of it, and moves to another CPU whenever its pages have followed it
//   grow  takes it up at 2 MiB a second

#include <sched.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <vector>

namespace {

constexpr std::size_t kPage = 4096;

void write_every_page(volatile char* memory, std::size_t bytes) {
  for (std::size_t offset = 0; offset < bytes; offset += kPage) memory[offset] = 1;
}

bool is_mostly_local(char* memory, std::size_t bytes) {
  std::vector<void*> pages;
  for (std::size_t offset = 0; offset < bytes; offset += 256 * kPage) pages.push_back(memory + offset);
  std::vector<int> nodes(pages.size());
  unsigned cpu = 0;
  unsigned here = 0;
  ::getcpu(&cpu, &here);
  ::syscall(SYS_move_pages, 0, pages.size(), pages.data(), nullptr, nodes.data(), 0);  // only asks where they are
  std::size_t local = 0;
  for (const int node : nodes) local += node == static_cast<int>(here) ? 1 : 0;
  return local > nodes.size() * 3 / 4;
}

void move_to_next_cpu() {
  cpu_set_t cpus;
  CPU_ZERO(&cpus);
  CPU_SET((::sched_getcpu() + 1) % ::sysconf(_SC_NPROCESSORS_ONLN), &cpus);
  ::sched_setaffinity(0, sizeof cpus, &cpus);
}

}  // namespace

int main(int argc, char** argv) {
  const std::size_t bytes = argc > 1 ? std::strtoul(argv[1], nullptr, 10) << 20 : 0;
  const std::string_view mode = argc > 2 ? argv[2] : "";
  ::mlockall(MCL_CURRENT);  // else a full node evicts this code over and over, which puts off the OOM kill for minutes
  void* mapping = ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) {
    std::perror("usage: numa_memory MIB [hop|grow]");
    return 2;
  }
  auto* memory = static_cast<char*>(mapping);
  // Huge pages would make growth uneven, and 5.10 does not trace their migration.
  if (!mode.empty()) ::madvise(memory, bytes, MADV_NOHUGEPAGE);
  constexpr std::size_t kStep = 64 * kPage;
  for (std::size_t offset = 0; offset < bytes; offset += kStep) {
    write_every_page(memory + offset, kStep);
    if (mode == "grow") ::usleep(125'000);
  }
  std::puts("ready");
  std::fflush(stdout);

  while (true) {
    if (mode != "hop") {
      ::usleep(100'000);
      continue;
    }
    write_every_page(memory, bytes);  // without a pause, since balancing paces itself by the task's CPU time
    if (is_mostly_local(memory, bytes)) move_to_next_cpu();
  }
}
