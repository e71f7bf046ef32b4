// line_server EVERY: answers each line of input with an empty one, after making and dropping some hundred small
// objects. Every EVERYth request leaks EVERY times 256 bytes. It holds a catalogue of 200,000 objects, so that a census
// has work to do. The servers of this name in Go, Java, JavaScript and Python do the same.

#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <string>
#include <vector>

namespace {

[[gnu::noinline]] std::vector<std::string> make_objects(std::size_t count) {
  std::vector<std::string> objects(count);
  for (std::size_t index = 0; index < count; ++index) objects[index].assign(24 + index % 7 * 16, 'x');
  return objects;
}

/// It needs the lock on the mappings, which a reader of this process takes too.
void map_and_unmap() {
  constexpr std::size_t kBytes = 1 << 20;
  munmap(mmap(nullptr, kBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), kBytes);
}

}  // namespace

int main(int count, char** arguments) {
  const auto every = count > 1 ? std::strtoul(arguments[1], nullptr, 10) : 1;
  const auto catalogue = make_objects(200'000);
  std::vector<std::string> leaked;
  char line = 0;
  for (unsigned long request = 1; read(STDIN_FILENO, &line, 1) == 1; ++request) {
    make_objects(1000);
    map_and_unmap();
    if (request % every == 0) leaked.emplace_back(every * 256, 'x');
    if (write(STDOUT_FILENO, &line, 1) != 1) return 1;
  }
}
