#include "agent/output/downloads/gzip.h"

#include <zlib.h>

#include <array>
#include <stdexcept>

#include "memscout/units.h"

namespace memscout::output {

std::string gzip(std::string_view plain) {
  constexpr int kGzipWindow = MAX_WBITS + 16;
  z_stream stream{};
  if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, kGzipWindow, MAX_MEM_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::runtime_error("zlib could not start to compress");
  }
  stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(plain.data()));  // it only reads them
  stream.avail_in = static_cast<uInt>(plain.size());
  std::string packed;
  std::array<char, 16 * kKiB> piece;
  int status = Z_OK;
  while (status == Z_OK) {
    stream.next_out = reinterpret_cast<Bytef*>(piece.data());
    stream.avail_out = piece.size();
    status = deflate(&stream, Z_FINISH);
    packed.append(piece.data(), piece.size() - stream.avail_out);
  }
  deflateEnd(&stream);
  if (status != Z_STREAM_END) throw std::runtime_error("zlib could not compress");
  return packed;
}

}  // namespace memscout::output
