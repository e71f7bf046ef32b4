#pragma once

// A process's own files. They are not trusted: no link leads out of its root, only regular files are opened, and every
// step is guarded, since any file system can stop answering.
//
// Two kinds of mapped file are read from the process's own copy in memory instead, as far as it has one:
// - One that has been replaced on disk, as by an upgrade, unless the agent may follow /proc/PID/map_files.
// - One on FUSE. A request that a FUSE server has taken and never answers cannot be ended even by SIGKILL, so a single
//   one would keep the agent from ever exiting. Only resident pages are read, since others would make such a request.

#include <string>

#include "agent/process/elf_file.h"
#include "agent/process/handle.h"

namespace memscout {

/// Opens a file as a process whose root is the folder `root` would, unguarded. Devices and pipes are refused before
/// they are opened, since opening them can block or have effects. A folder is EISDIR, and an empty file ENODATA.
Result<Descriptor> open_under(int root, const std::string& path);

/// The same under a process's root, guarded. A path on FUSE is EREMOTE.
Result<RawFile> open_in_root(const ProcessHandle& process, const std::string& path);

/// A mapped file's path as its process would open it. After chroot alone, the map gives paths as they are outside.
std::string path_in_root(const ProcessHandle& process, const std::string& mapped_path);

/// Opens a file that the process's memory map names. One that is read from memory has no `fd`.
Result<RawFile> open_mapped_file(const ProcessHandle& process, const std::string& mapped_path);
Result<ElfFile> open_mapped_elf(const ProcessHandle& process, const std::string& mapped_path);

/// Reads on from "because".
inline Error on_fuse_error() {
  return {"its files are on a FUSE file system, which is never read, since one that hangs would hang the agent",
          EREMOTE};
}

}  // namespace memscout
