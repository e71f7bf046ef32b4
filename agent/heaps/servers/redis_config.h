#pragma once

#include <optional>

#include "agent/process/memory.h"

namespace memscout::heaps {

/// Where a Redis or a Valkey keeps the value of `maxmemory`, as 64 bits. That setting may come from a file, from the
/// command line, which the server overwrites, or from CONFIG SET, so only the server's memory is sure to have it.
///
/// From Redis 6 on, src/config.c has a table with a `standardConfig` for each setting. It begins with a pointer to the
/// setting's name, goes on with pointers to functions, and then points to the field of the global `server` that holds
/// the value. That is found by its shape, so a stripped server of any version will do.
std::optional<Address> find_redis_maxmemory(Memory& memory);

}  // namespace memscout::heaps
