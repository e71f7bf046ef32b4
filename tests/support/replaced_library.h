#pragma once

#include <dlfcn.h>
#include <linux/capability.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <functional>
#include <thread>

#include "tests/support/file_tree.h"

namespace memscout::testing {

/// A copy of libm that the test program has loaded, and that an upgrade has since replaced with another file.
struct ReplacedLibrary {
  ReplacedLibrary() {
    Dl_info info{};
    ::dladdr(::dlsym(::dlopen("libm.so.6", RTLD_NOW), kFunction), &info);
    original = info.dli_fname;
    std::filesystem::copy_file(original, tree / "libupgraded.so");
    loaded = ::dlopen((tree / "libupgraded.so").c_str(), RTLD_NOW);
    function = reinterpret_cast<std::uint64_t>(::dlsym(loaded, kFunction));
    std::filesystem::rename(tree / "new", tree / "libupgraded.so");
  }
  ReplacedLibrary(const ReplacedLibrary&) = delete;
  ReplacedLibrary& operator=(const ReplacedLibrary&) = delete;
  ~ReplacedLibrary() { ::dlclose(loaded); }

  static constexpr const char* kFunction = "fegetround";
  FileTree tree{{"new", "another version"}};
  std::string original;
  void* loaded = nullptr;
  std::uint64_t function = 0;
};

/// Runs `work` as it is, and again on a thread that has no capabilities, which may not follow /proc/PID/map_files.
inline void with_and_without_capabilities(const std::function<void()>& work) {
  work();
  std::jthread([&work] {
    __user_cap_header_struct header{.version = _LINUX_CAPABILITY_VERSION_3};
    std::array<__user_cap_data_struct, 2> none{};
    ::syscall(SYS_capset, &header, none.data());
    work();
  }).join();
}

}  // namespace memscout::testing
