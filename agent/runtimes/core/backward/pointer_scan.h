#pragma once

// Finds the words in a process that point into any of some blocks. Nearly all of its time goes to copying the memory,
// since a table with a byte for each hashed granule of the address space turns most words away at once.

#include <functional>
#include <span>
#include <vector>

#include "agent/process/memory.h"

namespace memscout::runtimes::backward {

/// The resident runs of `ranges`, none longer than is read at once.
std::vector<AddressRange> resident_slices(Memory& memory, std::span<const AddressRange> ranges);

/// Takes the address of a word, its value, and the index of the target that it points into.
using PointerVisitor = std::function<void(Address word, Address value, std::size_t target)>;

/// `targets` must be in order, and not overlap. Pointers from a target into itself are left out.
void scan_for_pointers(Memory& memory, std::span<const AddressRange> slices, std::span<const AddressRange> targets,
                       const PointerVisitor& visit);

}  // namespace memscout::runtimes::backward
