#pragma once

#include <span>
#include <vector>

#include "agent/runtimes/core/insertion_reader.h"
#include "agent/runtimes/cpython/source_words.h"

namespace memscout::runtimes::cpython {

/// As `InsertionReader::name`. `words` is given the files that the stacks pass through.
std::vector<std::vector<SourceLine>> name_stacks(Objects& objects, Address interpreter, SourceWords& words,
                                                 std::span<const RawStack> stacks);

}  // namespace memscout::runtimes::cpython
