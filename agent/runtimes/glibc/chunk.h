#pragma once

// A chunk is a block of glibc's malloc with the two words before it: the size of the chunk before, if that is free,
// and its own size with three flags. This much has been the same in every version for 64-bit machines.

#include <cstdint>
#include <optional>
#include <span>

#include "agent/process/memory.h"

namespace memscout::runtimes::glibc {

inline constexpr Bytes kChunkAlignment = 16;
inline constexpr Bytes kHeaderBytes = 16;
inline constexpr Bytes kSmallestChunk = 32;

struct Header {
  std::uint64_t previous_bytes = 0;
  std::uint64_t size_and_flags = 0;

  [[nodiscard]] Bytes bytes() const { return size_and_flags & ~Bytes{7}; }
  [[nodiscard]] bool previous_in_use() const { return (size_and_flags & 1) != 0; }
  [[nodiscard]] bool mapped() const { return (size_and_flags & 2) != 0; }
  [[nodiscard]] bool in_thread_arena() const { return (size_and_flags & 4) != 0; }
  [[nodiscard]] bool plausible() const { return bytes() >= kSmallestChunk && bytes() % kChunkAlignment == 0; }
};

/// A run of chunks that ends with free space: the program's break, or one heap of an arena for threads.
struct Segment {
  AddressRange range;
  bool in_thread_arena = false;
};

struct Chunk {
  Address start = 0;
  Bytes bytes = 0;
  bool free = false;

  [[nodiscard]] Address end() const { return start + bytes; }
  [[nodiscard]] Address block() const { return start + kHeaderBytes; }
};

/// What the program may use of a chunk: it includes the next one's first word.
constexpr Bytes usable_bytes(Bytes chunk_bytes) { return chunk_bytes - sizeof(std::uint64_t); }
/// The chunk that malloc takes for a request, unless it maps one.
Bytes chunk_bytes_for(Bytes request);

/// Nothing unless its header and the next agree with each other and the segment.
std::optional<Chunk> chunk_at(Memory& memory, const Segment& segment, Address start);

/// The first chunk that starts in `window`. Data can look like a header, but hardly like a chain of them.
std::optional<Chunk> first_chunk_in(Memory& memory, const Segment& segment, AddressRange window);

/// Whether a chunk that its neighbour takes to be in use is on one of the quick lists of free chunks (tcache and fast
/// bins). Only from glibc 2.32 on, which scrambles their links, can those be told from the program's own lists.
bool is_cached(Memory& memory, const Chunk& chunk, std::uint64_t first_word);

}  // namespace memscout::runtimes::glibc
