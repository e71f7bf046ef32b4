// A paced service whose leak and garbage share one heap, and mostly one block size. Ten times a second it prints the
// time and the bytes that it has leaked. It ends after ten minutes.
//
//   order_service MODE KIB_PER_SECOND [PAGES_PER_ORDER [CATALOGUE_MIB]]
//
// Every mode renders pages (garbage that lives for a call, a request or a queue's length) and fills a bounded cache.
//   objects    shop::remember_order keeps a shop::Session
//   twins      the same with plain blocks, whose size and content are those of the garbage
//   strings    the same with strings of many lengths in a tree
//   mapped     the same with blocks that malloc maps one by one
//   sometimes  shop::check_order frees 19 of its 20 blocks
//   batches    `objects` ten times a second, with all the garbage before the leak
//   threads    `objects` on four threads, which free each other's pages
//   bounded    nothing leaks
//   fragments  nothing leaks, but ever larger batches leave the heap full of holes

#include <array>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <random>
#include <string>
#include <thread>
#include <vector>

namespace shop {

constexpr std::size_t kBlockBytes = 1000;
constexpr std::size_t kMappedBytes = 256 << 10;
constexpr std::size_t kQueueLength = 300;
constexpr std::size_t kCacheEntries = 500;

struct Record {
  explicit Record(std::uint64_t number) { std::snprintf(text.data(), text.size(), "card-%lu", number * 7919); }
  virtual ~Record() = default;
  std::array<char, kBlockBytes - 8> text{};
};
struct Session : Record {
  using Record::Record;
};
struct Page : Record {
  using Record::Record;
};
struct Price : Record {
  using Record::Record;
};

/// Keeps the compiler from removing an allocation, or turning the one before it into a jump.
template <typename T>
T* used(T* block) {
  asm volatile("" : : "r"(block) : "memory");
  return block;
}

std::mutex lock;
std::deque<std::unique_ptr<Record>> outbox;
std::deque<void*> plain_outbox;
std::array<std::unique_ptr<Record>, kCacheEntries> prices;
std::map<std::uint64_t, std::string> notes;
std::size_t leaked_bytes = 0;

[[gnu::noinline]] void render_page(std::uint64_t number, int pages) {
  std::vector<std::unique_ptr<Record>> parts;
  for (int page = 0; page < pages; ++page) {
    std::unique_ptr<Record> part(used(new Page(number + page)));
    if (page % 2 == 0) parts.push_back(std::move(part));
  }
  const std::lock_guard guard(lock);
  outbox.push_back(std::move(parts.back()));
  if (outbox.size() > kQueueLength) outbox.pop_front();
}

[[gnu::noinline]] void render_plain_page(int pages) {
  std::vector<void*> parts;
  parts.reserve(pages);
  for (int page = 0; page < pages; ++page) parts.push_back(std::memset(used(std::malloc(kBlockBytes)), 1, kBlockBytes));
  plain_outbox.push_back(parts.back());
  parts.pop_back();
  if (plain_outbox.size() > kQueueLength) {
    parts.push_back(plain_outbox.front());
    plain_outbox.pop_front();
  }
  for (auto* part : parts) std::free(used(part));
}

[[gnu::noinline]] void cache_price(std::uint64_t number) {
  std::unique_ptr<Record> price(used(new Price(number)));
  const std::lock_guard guard(lock);
  prices[number % kCacheEntries].swap(price);
}

[[gnu::noinline]] std::size_t remember_order(const std::string& mode, std::uint64_t number) {
  if (mode == "strings") {
    const auto length = 200 + number * 7919 % 1600;
    notes.emplace(number, std::to_string(number * 7919)).first->second.resize(length, 'n');
    return length + 80;
  }
  if (mode == "twins" || mode == "mapped") {
    const auto bytes = mode == "twins" ? kBlockBytes : kMappedBytes;
    used(std::memset(used(std::malloc(bytes)), 1, bytes));
    return bytes;
  }
  used(new Session(number));
  return sizeof(Session);
}

[[gnu::noinline]] std::size_t check_order() {
  constexpr int kChecks = 20;
  static volatile int checks = kChecks;  // or the loop is unrolled, and the last check becomes code of its own
  for (int check = 1; check <= checks; ++check) {
    auto* copy = used(std::memset(used(std::malloc(kBlockBytes)), 2, kBlockBytes));
    if (check != checks) std::free(copy);
  }
  return kBlockBytes;
}

/// The newest row outlives its batch, and keeps the heap from shrinking.
[[gnu::noinline]] void export_orders(std::size_t bytes) {
  constexpr std::size_t kRowBytes = 4000;
  static std::unique_ptr<char[]> newest;
  std::vector<std::unique_ptr<char[]>> rows(bytes / kRowBytes + 1);
  for (auto& row : rows) row.reset(used(new char[kRowBytes]));
  newest = std::move(rows.back());
}

/// A large heap that never changes, with blocks of many sizes.
void load_catalogue(std::size_t bytes) {
  std::minstd_rand random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  for (std::size_t loaded = 0; loaded < bytes;) {
    const std::size_t size = 32 + random() % (random() % 100 == 0 ? 65536 : 2048);
    used(std::memset(used(std::malloc(size)), 'c', size));
    loaded += size;
  }
}

void serve(const std::string& mode, double bytes_per_second, int pages, bool reports) {
  using Clock = std::chrono::steady_clock;
  using Seconds = std::chrono::duration<double>;
  const auto started = Clock::now();
  auto next_report = started;
  double due_bytes = 0;
  const auto batch = mode == "batches" ? static_cast<std::uint64_t>(bytes_per_second / 10 / kBlockBytes) + 1 : 1;
  for (std::uint64_t number = 0; Clock::now() < started + std::chrono::minutes(10); ++number) {
    mode == "twins" ? render_plain_page(pages) : render_page(number, pages);
    cache_price(number);
    const bool healthy = mode == "bounded" || mode == "fragments";
    std::size_t bytes = mode == "sometimes" ? check_order() : 0;
    if (!healthy && mode != "sometimes" && (number + 1) % batch == 0) {
      for (std::uint64_t order = 0; order < batch; ++order) bytes += remember_order(mode, number - order);
    }
    due_bytes += static_cast<double>(healthy ? kBlockBytes : bytes);
    {
      const std::lock_guard guard(lock);
      leaked_bytes += bytes;
      if (reports && Clock::now() >= next_report) {
        next_report = Clock::now() + std::chrono::milliseconds(100);
        if (mode == "fragments") export_orders(static_cast<std::size_t>(due_bytes));
        std::printf("%.3f %zu\n", Seconds(std::chrono::system_clock::now().time_since_epoch()).count(), leaked_bytes);
        std::fflush(stdout);
      }
    }
    const auto due = started + Seconds(due_bytes / bytes_per_second);
    if (due > Clock::now() + std::chrono::milliseconds(5)) std::this_thread::sleep_until(due);
  }
}

}  // namespace shop

int main(int count, char** arguments) {
  if (count < 3) return 2;
  const std::string mode = arguments[1];
  const int threads = mode == "threads" ? 4 : 1;
  const double bytes_per_second = std::strtod(arguments[2], nullptr) * 1024 / threads;
  const int pages = count > 3 ? static_cast<int>(std::strtol(arguments[3], nullptr, 10)) : 12;
  if (count > 4) shop::load_catalogue(std::strtoul(arguments[4], nullptr, 10) << 20);
  std::vector<std::jthread> workers;
  for (int worker = 1; worker < threads; ++worker)
    workers.emplace_back(shop::serve, mode, bytes_per_second, pages, false);
  shop::serve(mode, bytes_per_second, pages, true);
}
