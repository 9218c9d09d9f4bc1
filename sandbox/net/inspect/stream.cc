#include "sandbox/net/inspect/stream.h"

#include <utility>

#include "sandbox/net/socket.h"

namespace bailiff::net {
namespace {

constexpr size_t kStreamReadBytes = 64 << 10;

}  // namespace

Stream::Stream(EventLoop& loop, Handle socket, std::string received,
               std::function<void()> on_change)
    : socket_(std::move(socket)),
      received_(std::move(received)),
      readable_(loop, socket_, Event::kReadable,
                [this, on_change] {
                  Read();
                  on_change();
                }),
      writable_(loop, socket_, Event::kWritable,
                [this, on_change = std::move(on_change)] {
                  Flush();
                  on_change();
                }) {}

void Stream::StartTls(absl::StatusOr<TlsSession> session) {
  const std::string early = std::exchange(received_, {});
  if (!session.ok()) {
    fault_ = session.status();
    ended_ = shut_ = true;
    return;
  }
  tls_ = *std::move(session);
  Take(early);
}

void Stream::SetReading(bool reading) {
  // A peer that reads nothing must not make answers of TLS's own pile up.
  reading = reading && !ended_ && unsent_.size() < 16 * kStreamReadBytes;
  reading ? readable_.Arm() : readable_.Disarm();
}

void Stream::Read() {
  char buffer[kStreamReadBytes];
  const Transfer read = Receive(socket_, buffer);
  Take({buffer, read.bytes});
  if (read.state == Transfer::kOpen) return;
  ended_ = true;
  if (read.state == Transfer::kBroken) {
    fault_.Update(absl::UnavailableError("the connection was reset"));
  }
}

void Stream::Take(absl::string_view bytes) {
  if (!tls_) {
    received_.append(bytes.data(), bytes.size());
    return;
  }
  fault_.Update(tls_->Decrypt(bytes, received_));
  ended_ = ended_ || !fault_.ok() || tls_->closed_by_peer();
  Flush();
}

void Stream::Write(absl::string_view bytes) {
  if (bytes.empty() || ending_ || shut_) return;
  if (tls_) {
    shut_ = !tls_->Encrypt(bytes).ok();
  } else {
    unsent_.append(bytes.data(), bytes.size());
  }
  Flush();
}

void Stream::End() {
  if (std::exchange(ending_, true)) return;
  if (tls_ && fault_.ok() && ready()) tls_->Close();
  Flush();
}

void Stream::Abort() { ResetOnClose(socket_); }

void Stream::Flush() {
  if (tls_) tls_->TakeOutput(unsent_);
  if (!unsent_.empty() && !shut_) {
    const Transfer sent = Send(socket_, unsent_);
    unsent_.erase(0, sent.bytes);
    // A peer that takes no more may have sent a last answer.
    shut_ = sent.state == Transfer::kBroken;
  }
  if (shut_) unsent_.clear();
  unsent_.empty() ? writable_.Disarm() : writable_.Arm();
  if (ending_ && unsent_.empty() && !std::exchange(shut_, true)) {
    EndSending(socket_);
  }
}

Handle Stream::Release() {
  readable_.Disarm();
  writable_.Disarm();
  return std::move(socket_);
}

}  // namespace bailiff::net
