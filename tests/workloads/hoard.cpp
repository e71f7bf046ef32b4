// hoard KIND PER_SECOND [MOST [PATH]]: takes one more of a kind of thing at a steady rate, and keeps it. At MOST it
// stays level, and on SIGUSR1 it starts again with nothing. If the kernel refuses one, it prints the Unix time and
// stays.
//   close_wait                       connections that it accepts and never closes, though the other end does
//   files, deleted PATH              files of the folder PATH, kept open
//   pipes, eventfds, inotify         descriptors of that kind; a pipe's two ends count as one thing
//   watches PATH                     inotify watches on files of the folder PATH
//   mapped PATH, guards              mappings of the file PATH; anonymous ones that cannot merge
//   mounts PATH                      tmpfs mounts on folders of PATH, in whichever namespace it is started
//   cgroups PATH                     removed children of the cgroup PATH, each pinned by a page; it ends up in the root
//   semaphores                       System V sets, each 4 KiB of slab, in namespaces that end with it
// Between two of them it also opens and closes a file, as innocent code does.

#include <fcntl.h>
#include <netinet/in.h>
#include <sched.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/sem.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdio>
#include <fstream>
#include <functional>
#include <limits>
#include <map>
#include <string>
#include <system_error>
#include <thread>

namespace {

constexpr std::size_t kPageBytes = 4096;

volatile std::sig_atomic_t told_to_stop = 0;

int check(int result, const char* call) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), call);
  return result;
}

/// On a free port of the loopback address, which it prints.
int listen_locally(sockaddr_in& address) {
  const int listener = check(::socket(AF_INET, SOCK_STREAM, 0), "socket");
  address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t length = sizeof address;
  check(::bind(listener, reinterpret_cast<sockaddr*>(&address), length), "bind");
  check(::listen(listener, SOMAXCONN), "listen");
  check(::getsockname(listener, reinterpret_cast<sockaddr*>(&address), &length), "getsockname");
  std::printf("port %d\n", ntohs(address.sin_port));
  return listener;
}

[[gnu::noinline]] void accept_and_forget() {
  static sockaddr_in address;
  static const int listener = listen_locally(address);
  const int client = check(::socket(AF_INET, SOCK_STREAM, 0), "socket");
  check(::connect(client, reinterpret_cast<sockaddr*>(&address), sizeof address), "connect");
  ::close(client);
  check(::accept(listener, nullptr, nullptr), "accept");
}

[[gnu::noinline]] void open_and_forget(const std::string& path, bool remove) {
  check(::creat(path.c_str(), 0600), "creat");
  if (remove) check(::unlink(path.c_str()), "unlink");
}

[[gnu::noinline]] void open_and_close() { ::close(::open("/dev/null", O_RDONLY)); }

[[gnu::noinline]] void pipe_and_forget() {
  int ends[2];
  check(::pipe(ends), "pipe");
}

void watch(const std::string& path) {
  static const int instance = check(::inotify_init(), "inotify_init");
  ::close(check(::creat(path.c_str(), 0600), "creat"));
  check(::inotify_add_watch(instance, path.c_str(), IN_MODIFY), "inotify_add_watch");
}

void map_page(int protection, int flags, int file) {
  check(::mmap(nullptr, kPageBytes, protection, flags, file, 0) == MAP_FAILED ? -1 : 0, "mmap");
}

void map_file(const std::string& path) {
  static const int file = check(::open(path.c_str(), O_RDONLY | O_CREAT, 0600), "open");
  map_page(PROT_READ, MAP_PRIVATE, file);
}

void mount_on(const std::string& path) {
  check(::mkdir(path.c_str(), 0700), "mkdir");
  check(::mount("hoard", path.c_str(), "tmpfs", 0, nullptr), "mount");
}

void join_cgroup(const std::string& folder) {
  check((std::ofstream(folder + "/cgroup.procs") << 0 << std::flush) ? 0 : -1, "cgroup.procs");
}

void leave_dying_cgroup(const std::string& folder) {
  static const int pins = check(::memfd_create("pins", 0), "memfd_create");
  static const std::string page(kPageBytes, 'x');
  check(::mkdir(folder.c_str(), 0700), "mkdir");
  join_cgroup(folder);
  check(static_cast<int>(::write(pins, page.data(), page.size())), "write");
  join_cgroup("/sys/fs/cgroup");
  check(::rmdir(folder.c_str()), "rmdir");
}

/// A namespace takes only so many sets, and lasts while a descriptor refers to it.
void add_semaphores(long taken) {
  constexpr long kSetsInANamespace = 30000;
  constexpr int kSemaphoresIn4KiB = 50;
  if (taken % kSetsInANamespace == 0) {
    check(::unshare(CLONE_NEWIPC), "unshare");
    check(::open("/proc/self/ns/ipc", O_RDONLY), "open");
  }
  check(::semget(IPC_PRIVATE, kSemaphoresIn4KiB, 0600), "semget");
}

void hoard(const std::string& kind, double per_second, long most, const std::string& path) {
  long taken = 0;
  const auto next_path = [&] { return path + '/' + std::to_string(taken); };
  const std::map<std::string, std::function<void()>> kinds{
      {"close_wait", accept_and_forget},
      {"files", [&] { open_and_forget(next_path(), false); }},
      {"deleted", [&] { open_and_forget(next_path(), true); }},
      {"pipes", pipe_and_forget},
      {"eventfds", [] { check(::eventfd(0, 0), "eventfd"); }},
      {"inotify", [] { check(::inotify_init(), "inotify_init"); }},
      {"watches", [&] { watch(next_path()); }},
      {"mapped", [&] { map_file(path); }},
      {"guards", [&] { map_page(taken % 2 == 0 ? PROT_NONE : PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1); }},
      {"mounts", [&] { mount_on(next_path()); }},
      {"cgroups", [&] { leave_dying_cgroup(next_path()); }},
      {"semaphores", [&] { add_semaphores(taken); }},
  };
  const auto& take = kinds.at(kind);
  // Going by the time since the start keeps the rate true on a starved machine.
  for (const auto start = std::chrono::steady_clock::now(); told_to_stop == 0;) {
    const double due = per_second * std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    try {
      for (; static_cast<double>(taken) < due && taken < most; ++taken) take();
    } catch (const std::system_error& error) {
      const std::chrono::duration<double> now = std::chrono::system_clock::now().time_since_epoch();
      std::printf("refused %.1f %s\n", now.count(), error.what());
      most = taken;
    }
    open_and_close();
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
}

}  // namespace

int main(int argc, char** argv) {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  std::signal(SIGUSR1, [](int /*signal*/) { told_to_stop = 1; });
  try {
    if (argc >= 3) {
      const long most = argc > 3 ? std::stol(argv[3]) : std::numeric_limits<long>::max();
      hoard(argv[1], std::stod(argv[2]), most, argc > 4 ? argv[4] : "");
      ::closefrom(STDERR_FILENO + 1);
      ::execl("/proc/self/exe", argv[0], argv[1], "0", nullptr);
    }
  } catch (const std::exception& error) {
    std::fprintf(stderr, "hoard: %s\n", error.what());
  }
  std::fputs("usage: hoard KIND PER_SECOND [MOST [PATH]]; see its source\n", stderr);
  return 2;
}
