#include "agent/profile/runtimes.h"

#include <algorithm>
#include <array>

namespace memscout::profile {
namespace {

/// OpenJ9 and PyPy come before the runtimes whose names they share.
const std::vector<Runtime>& known_runtimes() {
  static const std::vector<Runtime> runtimes{
      {"Java on OpenJ9", {}, {"libj9"}, "Compare two runs of `jcmd PID GC.class_histogram`, some minutes apart."},
      {"Java",
       {"java"},
       {"libjvm."},
       "Compare two runs of `jcmd PID GC.class_histogram`, some minutes apart. Each pauses the JVM."},
      {"PyPy", {"pypy"}, {"libpypy"}, "Compare two results of `gc.dump_rpy_heap`, some minutes apart."},
      {"Python", {"python"}, {"libpython"}, "Compare two snapshots of `tracemalloc`, some minutes apart."},
      {"Node.js",
       {"node", "nodejs"},
       {"libnode."},
       "Start it with `--heapsnapshot-signal=SIGUSR2`, and compare two heap snapshots in Chrome's DevTools."},
      {"Deno", {"deno"}, {}, "Start it with `--inspect`, and compare two heap snapshots in Chrome's DevTools."},
      {"Bun", {"bun"}, {}, "Compare two results of `heapStats` from `bun:jsc`, some minutes apart."},
      {"Ruby",
       {"ruby"},
       {"libruby"},
       "Require `objspace`, and compare two results of `ObjectSpace.dump_all`, some minutes apart."},
      {".NET",
       {"dotnet"},
       {"libcoreclr.", "libclrjit.", "libclrgc"},
       "Compare two runs of `dotnet-gcdump collect`, some minutes apart."},
      {"Mono",
       {"mono", "mono-sgen"},
       {"libmonosgen"},
       "Start it with `--profile=log:heapshot`, and compare the shots."},
      {"PHP",
       {"php", "php-fpm", "php-cgi"},
       {"libphp"},
       "Log `memory_get_usage()` after each request or job, to find the one that keeps memory."},
      {"Erlang", {"beam.smp"}, {}, "Compare two results of `erlang:memory()`, and of `recon:proc_count(memory, 10)`."},
      {"Perl", {"perl"}, {}, "Compare two heap dumps from `Devel::MAT`, some minutes apart."},
      {"Lua", {"lua", "luajit"}, {"libluajit"}, "Log `collectgarbage(\"count\")` around the work that you suspect."},
      {"Julia", {"julia"}, {"libjulia"}, "Compare two results of `Profile.take_heap_snapshot()`."},
  };
  return runtimes;
}

/// "python3.12" is "python".
bool is_program_of(const Runtime& runtime, std::string_view path) {
  auto file = path.substr(path.rfind('/') + 1);
  file = file.substr(0, file.find(" (deleted)"));
  return std::ranges::count(runtime.programs, file.substr(0, file.find_last_not_of("0123456789.") + 1)) > 0;
}

bool is_file_of(const Runtime& runtime, std::string_view path) {
  const auto file = path.substr(path.rfind('/') + 1);
  return is_program_of(runtime, path) ||
         std::ranges::any_of(runtime.libraries, [&](std::string_view library) { return file.starts_with(library); });
}

}  // namespace

const Runtime* runtime_of(const Process& process) {
  auto files = process.code_files();
  if (files.empty()) files.push_back(process.command());
  const auto found = std::ranges::find_if(known_runtimes(), [&](const Runtime& runtime) {
    return std::ranges::any_of(files, [&](const std::string& path) { return is_file_of(runtime, path); });
  });
  return found == known_runtimes().end() ? nullptr : &*found;
}

bool is_runtime_frame(const Frame& frame) {
  // These find a runtime that is linked into a program of another name.
  constexpr std::array<std::string_view, 10> kFunctions{"v8::", "Builtins_", "_Py",   "PyObject_", "PyUnicode_",
                                                        "rb_",  "zend_",     "luaM_", "lj_",       "runtime.gc"};
  const bool generated = frame.module.empty() || frame.module.starts_with("/memfd:");
  if (generated) return frame.function.empty();
  return frame.module.find("/lib-dynload/") != std::string::npos ||
         std::ranges::any_of(kFunctions, [&](std::string_view start) { return frame.function.starts_with(start); }) ||
         std::ranges::any_of(known_runtimes(),
                             [&](const Runtime& runtime) { return is_file_of(runtime, frame.module); });
}

}  // namespace memscout::profile
