#pragma once

#include <string>

#include "memscout/report.h"

namespace memscout::output {

/// "1.2 GiB of heap, 30 MiB of swap and 4.0 MiB of kernel memory", without the types it has none of.
std::string held_by_type_words(const MemoryUse& memory);

/// "heap", "tmpfs or shared memory".
std::string_view memory_type_words(MemoryType type);

/// Who was killed, at which limit, what the target held and what had been thought of it.
std::string post_mortem_words(const PostMortem& post_mortem, WallTime now);

/// What to do about the kill.
std::string post_mortem_advice(const PostMortem& post_mortem);

}  // namespace memscout::output
