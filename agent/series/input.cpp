#include "agent/series/input.h"

#include <fcntl.h>
#include <iconv.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <utility>

#include "agent/base/text.h"
#include "agent/series/recording.h"

namespace memscout::series {
namespace {

constexpr unsigned kPieceBytes = 256 * kKiB;

tl::unexpected<Error> input_too_large() {
  return fail("it is larger than {}; export a shorter range, a coarser step or fewer series",
              format_bytes(kMaxInputBytes));
}

}  // namespace

Result<Input> Input::open(const std::string& path) {
  const int fd = path == "-" ? ::dup(STDIN_FILENO) : ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (fd < 0) return fail_errno("cannot open it");
  Input input;
  input.file_ = {::gzdopen(fd, "r"), ::gzclose};  // zlib passes through what is not compressed
  struct stat status {};
  if (!input.file_ || ::fstat(fd, &status) != 0) return fail_errno("cannot open it");
  if (static_cast<Bytes>(status.st_size) > kMaxInputBytes) return input_too_large();
  if (auto read = input.read_piece(); !read) return tl::unexpected(read.error());

  if (input.text_.starts_with("PK\x03\x04") || input.text_.starts_with("\xd0\xcf\x11\xe0")) {
    return fail("it is a workbook or an archive; save the sheet as CSV");
  }
  if (input.text_.starts_with("\xff\xfe") || input.text_.starts_with("\xfe\xff")) {
    iconv_t converter = ::iconv_open("UTF-8", "UTF-16");  // it takes the byte order from the mark
    if (reinterpret_cast<std::intptr_t>(converter) == -1) return fail("cannot decode UTF-16 here; save it as UTF-8");
    input.from_utf16_ = {converter, ::iconv_close};
    if (auto decoded = input.decode_piece(); !decoded) return tl::unexpected(decoded.error());
  }
  if (input.text_.starts_with("\xef\xbb\xbf")) input.text_.erase(0, 3);
  if (input.text_.find_first_not_of(" \t\r\n") == std::string::npos) return fail("it is empty");
  if (input.head().substr(0, 16).find('\0') != std::string_view::npos || input.text_.starts_with("\x89PNG")) {
    return fail("it is not UTF-8 text, nor UTF-16 with a byte-order mark; save it as CSV or JSON in UTF-8");
  }
  return input;
}

Result<std::string_view> Input::next() {
  if (std::exchange(head_taken_, true)) {
    auto read = read_piece();
    if (read && from_utf16_) read = decode_piece();
    if (!read) return tl::unexpected(read.error());
  }
  return text_;
}

Result<void> Input::read_piece() {
  text_.resize(kPieceBytes);
  const int length = ::gzread(file_.get(), text_.data(), kPieceBytes);
  int status = Z_OK;
  ::gzerror(file_.get(), &status);
  if (status == Z_ERRNO) return fail_errno("cannot read it");
  if (status != Z_OK || length < 0) return fail("its compressed data is damaged or cut short");
  text_.resize(length);
  total_bytes_ += length;
  if (total_bytes_ > kMaxInputBytes) return input_too_large();
  return {};
}

Result<void> Input::decode_piece() {
  undecoded_ += text_;
  text_.resize(2 * undecoded_.size());
  char* from = undecoded_.data();
  char* to = text_.data();
  std::size_t from_left = undecoded_.size();
  std::size_t to_left = text_.size();
  if (::iconv(from_utf16_.get(), &from, &from_left, &to, &to_left) == static_cast<std::size_t>(-1) && errno != EINVAL) {
    return fail("it starts as UTF-16 text but does not go on so");
  }
  undecoded_.erase(0, undecoded_.size() - from_left);
  text_.resize(text_.size() - to_left);
  return {};
}

}  // namespace memscout::series
