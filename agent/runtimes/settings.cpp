#include "agent/runtimes/settings.h"

#include <algorithm>
#include <array>

namespace memscout::runtimes {
namespace {

struct SettingRow {
  std::string_view start;  ///< Of a thread's name, or of a library's.
  std::string_view setting;
};

/// The libraries and servers that name their threads. Numbers in a name are written N.
constexpr std::array kPoolSettings{
    SettingRow{"tokio-r", "Set `TOKIO_WORKER_THREADS` to that number."},
    SettingRow{"polars-", "Set `POLARS_MAX_THREADS` to that number."},
    SettingRow{"tf_", "Set `TF_NUM_INTRAOP_THREADS` and `TF_NUM_INTEROP_THREADS` to that number."},
    SettingRow{".NET ", "Set `DOTNET_PROCESSOR_COUNT` to that number."},
    SettingRow{"N_scheduler", "Start the Erlang VM with that number of schedulers, by its flag `+S`."},
    SettingRow{"erts_sched", "Start the Erlang VM with that number of schedulers, by its flag `+S`."},
    SettingRow{"wrk:worker_", "Start Envoy with that number as `--concurrency`."},
    SettingRow{"nginx", "Set `worker_processes` to that number, in place of `auto`."},
    SettingRow{"gunicorn", "Lower `--workers`, which is often computed from the node's CPUs."},
};

/// OpenMP, the BLAS libraries and Rayon leave their threads the program's own name.
constexpr std::string_view kUnnamedPoolSetting =
    "Many libraries size their pools by the node's CPUs: set `OMP_NUM_THREADS`, `OPENBLAS_NUM_THREADS`, "
    "`MKL_NUM_THREADS` or `RAYON_NUM_THREADS`, or the program's own number of workers.";

/// 32 MiB is the highest threshold that glibc takes. Setting either stops it from adapting the other.
constexpr std::string_view kGlibcRetention =
    "With glibc's malloc, set `MALLOC_MMAP_THRESHOLD_=33554432` and `MALLOC_TRIM_THRESHOLD_=134217728`, which may keep "
    "128 MiB more. Blocks over 32 MiB also need `MALLOC_MMAP_MAX_=0`.";

/// A preloaded allocator comes before the C library that it replaces.
constexpr std::array kRetentionSettings{
    SettingRow{"libjemalloc", "With jemalloc, set `MALLOC_CONF=dirty_decay_ms:30000,oversize_threshold:0`."},
    SettingRow{"libtcmalloc", "With tcmalloc, set `TCMALLOC_RELEASE_RATE=0` and `TCMALLOC_AGGRESSIVE_DECOMMIT=false`."},
    SettingRow{"libmimalloc", "With mimalloc, set `MIMALLOC_PURGE_DELAY=30000`."},
    SettingRow{"ld-musl",
               "musl's malloc always unmaps large blocks, and has no setting: preload jemalloc or mimalloc."},
    SettingRow{"libc.so.6", kGlibcRetention},
    SettingRow{"libc-2.", kGlibcRetention},
};

}  // namespace

std::string_view pool_setting(std::string_view thread_family, const Runtime* runtime) {
  const auto* row = std::ranges::find_if(kPoolSettings,
                                         [&](const SettingRow& each) { return thread_family.starts_with(each.start); });
  if (row != kPoolSettings.end()) return row->setting;
  return runtime != nullptr && !runtime->pool_setting.empty() ? runtime->pool_setting : kUnnamedPoolSetting;
}

std::string retention_setting(std::span<const std::string> files, const Runtime* runtime) {
  const auto* row = std::ranges::find_if(kRetentionSettings, [&](const SettingRow& each) {
    return std::ranges::any_of(files, [&](const std::string& file) { return file.starts_with(each.start); });
  });
  const std::string of_runtime(runtime != nullptr ? runtime->retention_setting : "");
  if (row == kRetentionSettings.end()) return of_runtime.empty() ? std::string(kGlibcRetention) : of_runtime;
  return of_runtime + (of_runtime.empty() ? "" : " ") + std::string(row->setting);
}

}  // namespace memscout::runtimes
