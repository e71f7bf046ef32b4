// Request loops whose use of faults and threads is known. Each runs until it is killed.
//   buffers        a buffer of 2 MiB from malloc for each request
//   threads        a thread for each request
//   one-thread     the same requests, with no new thread
//   pool THREADS   workers that always have work

#include <pthread.h>
#include <unistd.h>

#include <cstdlib>
#include <string>
#include <thread>
#include <vector>

namespace {

constexpr std::size_t kPage = 4096;

[[gnu::noipa]] void render_response() {
  constexpr std::size_t kBytes = 2 << 20;
  auto* buffer = static_cast<volatile char*>(std::malloc(kBytes));
  for (std::size_t offset = 0; offset < kBytes; offset += kPage) buffer[offset] = 1;
  std::free(const_cast<char*>(buffer));
}

void* answer(void* request) { return request; }

[[gnu::noipa]] bool dispatch_request() {
  pthread_t thread{};
  return ::pthread_create(&thread, nullptr, answer, nullptr) == 0 && ::pthread_join(thread, nullptr) == 0;
}

[[noreturn]] void work(int number) {
  ::pthread_setname_np(::pthread_self(), ("worker-" + std::to_string(number)).c_str());
  for (volatile unsigned round = 0;;) round = round + 1;
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv + 1, argv + argc);
  const auto& mode = words.at(0);
  if (mode == "pool") {
    std::vector<std::jthread> workers;
    for (int number = std::stoi(words.at(1)); number > 0; --number) workers.emplace_back(work, number);
    return 0;
  }
  for (;; ::usleep(mode == "buffers" ? 50'000 : 4'000)) {
    if (mode == "buffers") render_response();
    if (mode == "threads" && !dispatch_request()) return 1;
  }
}
