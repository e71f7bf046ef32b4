// Fills glibc's heap with known things, prints what malloc itself counts as in use and as free, and waits for the end
// of its input.
//
//   known_heap SCALE       about 55 MiB for each unit

#include <malloc.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <memory>
#include <thread>
#include <vector>

namespace shop {

struct Session {
  virtual ~Session() = default;
  std::array<char, 192> text{};
};
struct Order {
  virtual ~Order() = default;
  std::array<char, 296> text{};
};
struct Plain {
  std::array<char, 408> text{};
};

}  // namespace shop

namespace {

std::vector<void*> blocks(std::size_t count, std::size_t bytes) {
  std::vector<void*> taken(count);
  for (auto& block : taken) {
    block = std::memset(std::malloc(bytes), 'x', bytes);
    asm volatile("" : : "r"(block) : "memory");
  }
  return taken;
}

}  // namespace

int main(int count, char** arguments) {
  if (count != 2) return 2;
  const std::size_t scale = std::strtoul(arguments[1], nullptr, 10);
  // NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread has started
  ::mallopt(M_MMAP_THRESHOLD, 128 << 10);  // or it rises as mapped blocks are freed
  std::puts("filling");                    // its buffer is then there before the count
  std::vector<std::unique_ptr<shop::Session>> sessions(20'000 * scale);
  for (auto& session : sessions) session = std::make_unique<shop::Session>();
  std::vector<std::shared_ptr<shop::Plain>> shared(10'000 * scale);
  for (auto& plain : shared) plain = std::make_shared<shop::Plain>();
  std::map<std::size_t, shop::Order> orders;
  while (orders.size() < 10'000 * scale) orders.try_emplace(orders.size());
  std::thread([&] { blocks(10'000 * scale, 504); }).join();
  blocks(10 * scale, 300'000);
  blocks(400 * scale, 50'000);

  const auto one_hole = blocks(1000 * scale, 5000);
  const auto many_holes = blocks(4000 * scale, 2000);
  const auto quick_lists = blocks(50'000 * scale, 56);
  blocks(1, 5000);
  for (auto* block : one_hole) std::free(block);
  for (std::size_t index = 0; index < many_holes.size(); index += 2) std::free(many_holes[index]);
  for (auto* block : quick_lists) std::free(block);

  const auto counted = ::mallinfo2();
  std::printf("%zu %zu\n", counted.uordblks + counted.hblkhd, counted.fordblks);
  std::fflush(stdout);
  for (char input = 0; ::read(STDIN_FILENO, &input, 1) > 0;) {  // stdio would allocate, and so empty the fast bins
  }
}
