#include "sandbox/linux/input_relay.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "base/status_macros.h"

namespace bailiff {
namespace {

constexpr size_t kRelayBytes = size_t{64} << 10;

// Lending goes a page at a time, so a command that reads more than this is
// relayed to instead.
constexpr size_t kMostLentBytes = size_t{64} << 10;

bool IsPipe(int descriptor) { return fcntl(descriptor, F_GETPIPE_SZ) > 0; }

size_t BytesWaitingIn(int descriptor) {
  int count = 0;
  return ioctl(descriptor, FIONREAD, &count) == 0 ? count : 0;
}

// Reading the terminal from the background would stop the host.
bool IsTerminalOfOthers(int descriptor) {
  const pid_t foreground = tcgetpgrp(descriptor);
  return foreground > 0 && foreground != getpgrp();
}

}  // namespace

absl::StatusOr<Handle> InputRelay::Open(Input input) {
  if (auto* given = std::get_if<InputBytes>(&input)) {
    pending_ = std::move(given->bytes);
    ASSIGN_OR_RETURN(Handle read_end, OpenPipe());
    if (pending_.empty()) to_command_.Close();
    return read_end;
  }
  const auto* borrowed = std::get_if<InputHandle>(&input);
  if (borrowed == nullptr) return Handle();
  RETURN_IF_ERROR(CheckCall(fcntl(borrowed->handle, F_GETFD), "the input"));
  source_ = borrowed->handle;
  ASSIGN_OR_RETURN(Handle read_end, OpenPipe());
  // A pipe of one page is writable only when it is empty.
  lending_ = IsPipe(source_) && fcntl(to_command_.get(), F_SETPIPE_SZ, 1) > 0;
  return read_end;
}

absl::StatusOr<Handle> InputRelay::OpenPipe() {
  ASSIGN_OR_RETURN(Pipe pipe, Pipe::Create());
  RETURN_IF_ERROR(
      CheckCall(fcntl(pipe.write.get(), F_SETFL, O_NONBLOCK), "the input"));
  to_command_ = std::move(pipe.write);
  ASSIGN_OR_RETURN(unread_, Handle::Duplicate(pipe.read.get()));
  return std::move(pipe.read);
}

pollfd InputRelay::Waiting() const {
  if (!to_command_.valid()) return {-1};
  if (lent_ > 0 || written_ < pending_.size())
    return {to_command_.get(), POLLOUT};
  return {IsTerminalOfOthers(source_) ? -1 : source_, POLLIN};
}

void InputRelay::Lend() {
  if (lent_ > 0) {
    TakeFromSource(std::exchange(lent_, 0));
    lending_ = taken_ < kMostLentBytes;
    if (!lending_) fcntl(to_command_.get(), F_SETPIPE_SZ, 4 * kRelayBytes);
    return;
  }
  const ssize_t count =
      tee(source_, to_command_.get(), kRelayBytes, SPLICE_F_NONBLOCK);
  if (count > 0) lent_ = count;
  if (count == 0) to_command_.Close();
  // The command has filled its own stdin, or the source is of another kind.
  if (count < 0) lending_ = false;
}

void InputRelay::TakeFromSource(size_t count) {
  std::string dropped(std::min(count, BytesWaitingIn(source_)), '\0');
  if (dropped.empty()) return;
  taken_ += std::max<ssize_t>(read(source_, dropped.data(), dropped.size()), 0);
}

void InputRelay::Pump() {
  if (lending_) return Lend();
  if (written_ == pending_.size()) {
    pending_.resize(kRelayBytes);
    const ssize_t count = read(source_, pending_.data(), pending_.size());
    const bool later = count < 0 && (errno == EAGAIN || errno == EINTR);
    pending_.resize(count < 0 ? 0 : count);
    written_ = 0;
    taken_ += pending_.size();
    if (count <= 0 && !later) to_command_.Close();
    return;
  }
  const absl::StatusOr<size_t> count = WriteSome(
      to_command_.get(), absl::string_view(pending_).substr(written_));
  written_ += count.value_or(0);
  if (!count.ok() ||
      (written_ == pending_.size() && source_ == Handle::kInvalid)) {
    to_command_.Close();
  }
}

// The command can write to its own stdin, so the pipe's count is not trusted.
size_t InputRelay::Finish() {
  to_command_.Close();
  if (!unread_.valid()) return 0;
  const size_t unread =
      BytesWaitingIn(unread_.get()) + pending_.size() - written_;
  if (source_ == Handle::kInvalid) return std::min(pending_.size(), unread);
  if (lending_) {
    TakeFromSource(lent_ - std::min(lent_, unread));
  } else {
    // Fails, harmlessly, on what is no file.
    lseek(source_, -static_cast<off_t>(std::min(taken_, unread)), SEEK_CUR);
  }
  return 0;
}

}  // namespace bailiff
