// Its main thread ends, and another prints the address of a text and lives until standard input closes.

#include <pthread.h>

#include <cstdio>
#include <string>
#include <thread>

int main() {
  std::thread([main_thread = pthread_self()] {
    const std::string text = "kept by the only thread that is left";
    pthread_join(main_thread, nullptr);
    std::printf("%lu\n", reinterpret_cast<unsigned long>(text.data()));
    std::fflush(stdout);
    std::getchar();
  }).detach();
  pthread_exit(nullptr);
}
