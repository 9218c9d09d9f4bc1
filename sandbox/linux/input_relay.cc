#include "sandbox/linux/input_relay.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/ioctl.h>
#include <sys/statfs.h>
#include <unistd.h>

#include "base/status_macros.h"

namespace bailiff {
namespace {

constexpr size_t kRelayBytes = size_t{64} << 10;

bool IsAnonymousPipe(int descriptor) {
  struct statfs info{};
  return fstatfs(descriptor, &info) == 0 && info.f_type == PIPEFS_MAGIC;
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
  if (IsAnonymousPipe(borrowed->handle)) {
    return Handle::Duplicate(borrowed->handle);
  }
  RETURN_IF_ERROR(CheckCall(fcntl(borrowed->handle, F_GETFD), "the input"));
  source_ = borrowed->handle;
  return OpenPipe();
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
  if (written_ < pending_.size()) return {to_command_.get(), POLLOUT};
  return {IsTerminalOfOthers(source_) ? -1 : source_, POLLIN};
}

void InputRelay::Pump() {
  if (written_ == pending_.size()) {
    pending_.resize(kRelayBytes);
    const ssize_t count = read(source_, pending_.data(), pending_.size());
    const bool later = count < 0 && (errno == EAGAIN || errno == EINTR);
    pending_.resize(count < 0 ? 0 : count);
    written_ = 0;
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

void InputRelay::Finish() {
  to_command_.Close();
  int in_pipe = 0;
  if (source_ != Handle::kInvalid &&
      ioctl(unread_.get(), FIONREAD, &in_pipe) == 0) {
    // Fails, harmlessly, on what is no file.
    lseek(source_, -static_cast<off_t>(in_pipe + pending_.size() - written_),
          SEEK_CUR);
  }
}

}  // namespace bailiff
