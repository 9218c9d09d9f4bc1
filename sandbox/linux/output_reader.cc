#include "sandbox/linux/output_reader.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "base/clock.h"
#include "base/status_macros.h"

namespace bailiff {
namespace {

constexpr size_t kFirstReadBytes = size_t{16} << 10;
constexpr size_t kBulkReadBytes = size_t{512} << 10;
constexpr absl::Duration kGatherGap = absl::Microseconds(20);
// Or a trickle would keep the caller from its deadlines.
constexpr absl::Duration kLongestGathering = absl::Milliseconds(2);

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

// Only a command that prints a lot pays for large pipes and a large buffer.
void OutputReader::Grow() {
  const size_t wanted =
      total_ < kBulkReadBytes ? kFirstReadBytes : kBulkReadBytes;
  buffer_.resize(wanted);
  if (std::exchange(capacity_, wanted) == wanted || wanted != kBulkReadBytes)
    return;
  for (const Handle& source : sources_) {
    fcntl(source.get(), F_SETPIPE_SZ, kBulkReadBytes);
  }
}

// Going back to sleep after each small write would cost the writer a wake-up,
// and sleeping while the pipe fills would cost it a new page for each. So a
// stream in full flow is read until the buffer is full or the writer pauses.
size_t OutputReader::Gather(const Handle& source, size_t used) {
  absl::Time last = SteadyNow();
  const absl::Time end = last + kLongestGathering;
  while (capacity_ == kBulkReadBytes && used < capacity_ && last < end) {
    const ssize_t count = read(source.get(), &buffer_[used], capacity_ - used);
    const absl::Time now = SteadyNow();
    if (count > 0) {
      used += count;
      last = now;
    } else if (count == 0 || now - last > kGatherGap) {
      break;
    }
  }
  total_ += used;
  return used;
}

std::optional<Sandbox::Output> OutputReader::Read(bool draining) {
  const size_t first = next_;
  for (const size_t index : {first, 1 - first}) {
    Handle& source = sources_[index];
    if (!source.valid()) continue;
    Grow();
    const ssize_t count =
        TEMP_FAILURE_RETRY(read(source.get(), buffer_.data(), capacity_));
    if (count > 0) {
      next_ = 1 - index;
      const size_t size = Gather(source, count);
      // A little is quicker to copy than a new buffer is to fill.
      return Sandbox::Output{index == 0 ? v1::STDOUT : v1::STDERR,
                             absl::string_view(buffer_.data(), size),
                             size > kBulkReadBytes / 2 ? &buffer_ : nullptr};
    }
    // A terminal that nobody holds says EIO.
    if (count == 0 || errno != EAGAIN || draining) source.Close();
  }
  return std::nullopt;
}

void OutputReader::Mark() {
  for (const size_t index : {0, 1}) {
    int count = 0;
    ioctl(sources_[index].get(), FIONREAD, &count);
    marked_[index] = count;
  }
}

std::optional<Sandbox::Output> OutputReader::ReadMarked() {
  for (const size_t index : {0, 1}) {
    if (marked_[index] == 0) continue;
    Grow();
    const ssize_t count =
        TEMP_FAILURE_RETRY(read(sources_[index].get(), buffer_.data(),
                                std::min(capacity_, marked_[index])));
    marked_[index] = count > 0 ? marked_[index] - count : 0;
    if (count <= 0) continue;
    return Sandbox::Output{index == 0 ? v1::STDOUT : v1::STDERR,
                           absl::string_view(buffer_.data(), count)};
  }
  return std::nullopt;
}

}  // namespace bailiff
