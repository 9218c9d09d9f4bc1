#include "sandbox/linux/output_reader.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/status_macros.h"

namespace bailiff {
namespace {

constexpr size_t kFirstReadBytes = size_t{16} << 10;
constexpr size_t kBulkReadBytes = size_t{256} << 10;

size_t IndexOf(v1::Stream stream) { return stream == v1::STDOUT ? 0 : 1; }

}  // namespace

absl::Status OutputReader::Attach(v1::Stream stream, Handle source) {
  RETURN_IF_ERROR(CheckCall(fcntl(source.get(), F_SETFL, O_NONBLOCK),
                            "prepare an output stream"));
  sources_[IndexOf(stream)] = std::move(source);
  return absl::OkStatus();
}

pollfd OutputReader::Waiting(v1::Stream stream) const {
  return {sources_[IndexOf(stream)].get(), POLLIN};
}

// Only a command that prints a lot pays for a large pipe and buffer.
void OutputReader::Grow(const Handle& source) {
  if (capacity_ != 0 && (!filled_ || capacity_ == kBulkReadBytes)) return;
  capacity_ = filled_ ? kBulkReadBytes : kFirstReadBytes;
  buffer_ = std::make_unique_for_overwrite<char[]>(capacity_);
  if (filled_) fcntl(source.get(), F_SETPIPE_SZ, 2 * kBulkReadBytes);
}

std::optional<Sandbox::Output> OutputReader::Read(bool draining) {
  const size_t first = next_;
  for (const size_t index : {first, 1 - first}) {
    Handle& source = sources_[index];
    if (!source.valid()) continue;
    Grow(source);
    const ssize_t count =
        TEMP_FAILURE_RETRY(read(source.get(), buffer_.get(), capacity_));
    if (count > 0) {
      next_ = 1 - index;
      filled_ = static_cast<size_t>(count) == capacity_;
      return Sandbox::Output{index == 0 ? v1::STDOUT : v1::STDERR,
                             absl::string_view(buffer_.get(), count)};
    }
    // A terminal that nobody holds says EIO.
    if (count == 0 || errno != EAGAIN || draining) source.Close();
  }
  return std::nullopt;
}

}  // namespace bailiff
