#include <fcntl.h>

#include <cerrno>
#include <utility>

#include "sandbox/net/splice.h"

namespace bailiff::net {
namespace {

constexpr int kMaxPipes = 4;
constexpr int kPipeBytes = 1 << 20;

Transfer Splice(const Handle& from, const Handle& to, size_t limit) {
  const ssize_t count =
      splice(from.get(), nullptr, to.get(), nullptr, limit, SPLICE_F_NONBLOCK);
  if (count >= 0) return {static_cast<size_t>(count)};
  const bool later = errno == EAGAIN || errno == EINTR;
  return {.state = later ? Transfer::kOpen : Transfer::kBroken};
}

}  // namespace

Transfer SplicePipe::Fill(const Handle& from) {
  const Transfer moved = Splice(from, pipe_.write, kPipeBytes);
  held_ += moved.bytes;
  return moved;
}

Transfer SplicePipe::Empty(const Handle& to) {
  const Transfer moved = Splice(pipe_.read, to, held_);
  held_ -= moved.bytes;
  return moved;
}

std::unique_ptr<SplicePipe> SplicePool::Take() {
  if (idle_.empty()) {
    if (lent_ == kMaxPipes) return nullptr;
    absl::StatusOr<Pipe> pipe = Pipe::Create();
    if (!pipe.ok()) return nullptr;
    // If this is refused, the pipe works at its usual size.
    fcntl(pipe->write.get(), F_SETPIPE_SZ, kPipeBytes);
    idle_.push_back(std::make_unique<SplicePipe>(*std::move(pipe)));
  }
  std::unique_ptr<SplicePipe> pipe = std::move(idle_.back());
  idle_.pop_back();
  ++lent_;
  return pipe;
}

void SplicePool::Return(std::unique_ptr<SplicePipe> pipe) {
  if (pipe == nullptr) return;
  --lent_;
  // Bytes that are left belong to a broken connection, and to no other.
  if (pipe->empty()) idle_.push_back(std::move(pipe));
}

}  // namespace bailiff::net
