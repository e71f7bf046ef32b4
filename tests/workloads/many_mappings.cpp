// many_mappings WORKERS MAPPINGS FILE: each worker maps the file that many times, and the first leaks 2 MiB a second.

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <string>
#include <thread>

namespace {

constexpr std::size_t kPage = 4096;
constexpr std::size_t kLeakedBytes = 50 * kPage;

[[gnu::noinline]] void keep_pages() {
  void* block = ::mmap(nullptr, kLeakedBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  for (std::size_t offset = 0; offset < kLeakedBytes; offset += kPage) static_cast<volatile char*>(block)[offset] = 1;
}

}  // namespace

int main(int count, char** arguments) {
  if (count != 4) return 2;
  const int file = ::open(arguments[3], O_RDONLY);
  for (int left = std::stoi(arguments[2]); left > 0; --left) {
    // Each has the same offset, so the kernel cannot merge them.
    if (::mmap(nullptr, kPage, PROT_READ | PROT_WRITE, MAP_PRIVATE, file, 0) == MAP_FAILED) {
      std::perror("mmap");
      return 1;
    }
  }
  for (int left = std::stoi(arguments[1]) - 1; left > 0; --left) {
    if (::fork() == 0) return ::pause();
  }
  while (true) {
    keep_pages();
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
}
