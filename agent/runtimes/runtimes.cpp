#include "agent/runtimes/runtimes.h"

#include <algorithm>

#include "agent/runtimes/cpython/python_reader.h"
#include "agent/runtimes/dotnet/dotnet_gauge.h"
#include "agent/runtimes/dotnet/dotnet_reader.h"
#include "agent/runtimes/glibc/reader.h"
#include "agent/runtimes/go/go_gauge.h"
#include "agent/runtimes/go/reader.h"
#include "agent/runtimes/hotspot/hotspot_gauge.h"
#include "agent/runtimes/hotspot/hotspot_reader.h"
#include "agent/runtimes/jemalloc/jemalloc.h"
#include "agent/runtimes/musl/mallocng.h"
#include "agent/runtimes/ruby/ruby_reader.h"
#include "agent/runtimes/unread_mallocs.h"
#include "agent/runtimes/v8/node_gauge.h"
#include "agent/runtimes/v8/node_reader.h"

namespace memscout::runtimes {
namespace {

/// OpenJ9 and PyPy come before the runtimes whose names they share.
std::vector<Runtime>& runtime_table() {
  static std::vector<Runtime> rows{
      {.name = "Java on OpenJ9",
       .libraries = {"libj9"},
       .next_step = "Compare two runs of `jcmd PID GC.class_histogram`, some minutes apart."},
      {.name = "Java",
       .programs = {"java"},
       .libraries = {"libjvm."},
       .next_step = "Compare two runs of `jcmd PID GC.class_histogram`, some minutes apart. Each pauses the JVM.",
       .pool_setting =
           "Give the JVM the number with `-XX:ActiveProcessorCount`, and size the program's executors by it.",
       .retention_setting = "Set `-Xms` as high as `-Xmx`, so that the heap does not shrink between bursts.",
       .is_own_thread = hotspot::is_jvm_thread,
       .make_gauge = hotspot::make_gauge,
       .limit_flags = {{Bound::heap, "-Xmx"},
                       {Bound::metaspace, "-XX:MaxMetaspaceSize"},
                       {Bound::direct_memory, "-XX:MaxDirectMemorySize"}},
       .open_reader = hotspot::open_reader},
      {.name = "PyPy",
       .programs = {"pypy"},
       .libraries = {"libpypy"},
       .next_step = "Compare two results of `gc.dump_rpy_heap`, some minutes apart."},
      {.name = "Python",
       .programs = {"python"},
       .libraries = {"libpython"},
       .functions = {"_Py", "PyObject_", "PyUnicode_"},
       .next_step = "Compare two snapshots of `tracemalloc`, some minutes apart.",
       .open_reader = cpython::open_reader},
      {.name = "JavaScript",
       .programs = {"node", "nodejs"},
       .libraries = {"libnode."},
       .functions = {"v8::", "Builtins_"},
       .next_step =
           "Start it with `--heapsnapshot-signal=SIGUSR2`, and compare two heap snapshots in Chrome's DevTools.",
       .pool_setting =
           "Lower `UV_THREADPOOL_SIZE` and `--v8-pool-size`, and size workers by `os.availableParallelism()`.",
       .retention_setting =
           "Raise `--min-semi-space-size`, so that the young generation does not shrink between bursts.",
       .is_own_thread = v8::is_own_thread,
       .make_gauge = v8::make_gauge,
       .limit_flags = {{Bound::heap, "--max-old-space-size"}},
       .open_reader = v8::open_reader},
      {.name = "Go",
       .functions = {"runtime.gc"},
       .pool_setting = "Set `GOMAXPROCS` to that number. Go does so by itself only from 1.25.",
       .retention_setting = "Raise `GOGC` under a `GOMEMLIMIT`, or reuse buffers through a `sync.Pool`.",
       .is_own_signal_mask = go::is_own_signal_mask,
       .make_gauge = go::make_gauge,
       .limit_flags = {{Bound::heap, "GOMEMLIMIT"}},
       .open_reader = go::open_reader,
       .has_sampled_allocator = true},

      // A malloc that replaces the C library's comes before it.
      {.name = "jemalloc",
       .kind = HeapKind::native,
       .trim_setting = "Set `MALLOC_CONF=background_thread:true,narenas:2`, so that an idle arena gives its free pages "
                       "back too. Slabs that a few blocks keep in use go back only if the program moves those, as "
                       "Redis does with `activedefrag yes`.",
       .open_reader = jemalloc::open_reader,
       .find_malloc = jemalloc::find_malloc,
       .has_sampled_allocator = true},
      {.name = "musl",
       .kind = HeapKind::native,
       .trim_setting = "musl gives a group of up to 32 blocks back only when all are free, and has no setting. Keep "
                       "fewer long-lived blocks among short-lived ones, or preload jemalloc.",
       .open_reader = musl::open_reader,
       .find_malloc = musl::find_malloc,
       .has_sampled_allocator = true},
      {.name = "glibc",
       .kind = HeapKind::native,
       .trim_setting = "Have the program call `malloc_trim(0)` after its bursts of work, which gives free pages back. "
                       "Without a change of code, `MALLOC_ARENA_MAX=2` helps a program with many threads. For one with "
                       "very large buffers, set `MALLOC_MMAP_THRESHOLD_=4194304` together with "
                       "`MALLOC_TRIM_THRESHOLD_=8388608`; lower values trade the waste for a storm of page faults. Or "
                       "preload jemalloc.",
       .open_reader = glibc::open_reader,
       .find_malloc = glibc::find_malloc,
       .has_sampled_allocator = true},
      {.name = "malloc", .kind = HeapKind::native, .open_reader = refuse_unread_malloc},

      {.name = "Deno",
       .programs = {"deno"},
       .next_step = "Start it with `--inspect`, and compare two heap snapshots in Chrome's DevTools."},
      {.name = "Bun",
       .programs = {"bun"},
       .next_step = "Compare two results of `heapStats` from `bun:jsc`, some minutes apart."},
      {.name = "Ruby",
       .programs = {"ruby"},
       .libraries = {"libruby"},
       .functions = {"rb_"},
       .next_step = "Require `objspace`, and compare two results of `ObjectSpace.dump_all`, some minutes apart.",
       .open_reader = ruby::open_reader},
      {.name = ".NET",
       .programs = {"dotnet"},
       .libraries = {"libcoreclr.", "libclrjit.", "libclrgc"},
       .next_step = "Compare two runs of `dotnet-gcdump collect`, some minutes apart.",
       .is_own_thread = dotnet::is_own_thread,
       .make_gauge = dotnet::make_gauge,
       .limit_flags = {{Bound::heap, "DOTNET_GCHeapHardLimit"}},
       .open_reader = dotnet::open_reader},
      {.name = "Mono",
       .programs = {"mono", "mono-sgen"},
       .libraries = {"libmonosgen"},
       .next_step = "Start it with `--profile=log:heapshot`, and compare the shots."},
      {.name = "PHP",
       .programs = {"php", "php-fpm", "php-cgi"},
       .libraries = {"libphp"},
       .functions = {"zend_"},
       .next_step = "Log `memory_get_usage()` after each request or job, to find the one that keeps memory."},
      {.name = "Erlang",
       .programs = {"beam.smp"},
       .next_step = "Compare two results of `erlang:memory()`, and of `recon:proc_count(memory, 10)`."},
      {.name = "Perl",
       .programs = {"perl"},
       .next_step = "Compare two heap dumps from `Devel::MAT`, some minutes apart."},
      {.name = "Lua",
       .programs = {"lua", "luajit"},
       .libraries = {"libluajit"},
       .functions = {"luaM_", "lj_"},
       .next_step = "Log `collectgarbage(\"count\")` around the work that you suspect."},
      {.name = "Julia",
       .programs = {"julia"},
       .libraries = {"libjulia"},
       .next_step = "Compare two results of `Profile.take_heap_snapshot()`."},
  };
  return rows;
}

/// "python3.12" is "python".
bool is_file_of(const Runtime& runtime, std::string_view path) {
  auto file = path.substr(path.rfind('/') + 1);
  file = file.substr(0, file.find(" (deleted)"));
  return std::ranges::count(runtime.programs, file.substr(0, file.find_last_not_of("0123456789.") + 1)) > 0 ||
         std::ranges::any_of(runtime.libraries, [&](std::string_view library) { return file.starts_with(library); });
}

const Runtime* first_runtime(const auto& suits) {
  const auto found = std::ranges::find_if(runtime_table(), suits);
  return found == runtime_table().end() ? nullptr : &*found;
}

}  // namespace

std::span<const Runtime> all_runtimes() { return runtime_table(); }

void define_runtime(Runtime row) { runtime_table().push_back(std::move(row)); }

const Runtime* runtime_named(std::string_view name) {
  return first_runtime([name](const Runtime& runtime) { return runtime.name == name; });
}

std::unique_ptr<Malloc> malloc_of(Memory& memory) {
  for (const auto& row : runtime_table()) {
    if (auto found = row.find_malloc != nullptr ? row.find_malloc(memory) : nullptr) return found;
  }
  return nullptr;
}

const Runtime* runtime_with_files(std::span<const std::string> paths) {
  return first_runtime([paths](const Runtime& runtime) {
    return std::ranges::any_of(paths, [&](const std::string& path) { return is_file_of(runtime, path); });
  });
}

}  // namespace memscout::runtimes
