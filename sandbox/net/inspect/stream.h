#ifndef BAILIFF_SANDBOX_NET_INSPECT_STREAM_H_
#define BAILIFF_SANDBOX_NET_INSPECT_STREAM_H_

#include <functional>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "base/handle.h"
#include "sandbox/net/event_loop.h"
#include "sandbox/net/tls/tls_session.h"

namespace bailiff::net {

// A socket with its buffers, in the clear or under TLS.
class Stream {
 public:
  // `on_change` is called from the loop, and may destroy the stream.
  Stream(EventLoop& loop, Handle socket, std::string received,
         std::function<void()> on_change);

  // What has been received and not taken is the start of the handshake.
  void StartTls(absl::StatusOr<TlsSession> session);
  const std::optional<TlsSession>& tls() const { return tls_; }
  // Whether it can be written to.
  bool ready() const { return !tls_ || tls_->established(); }

  // The caller removes what it takes.
  std::string& received() { return received_; }
  void SetReading(bool reading);
  // Nothing more will be received, and why if that is a fault.
  bool ended() const { return ended_; }
  const absl::Status& fault() const { return fault_; }

  // What a broken stream is given is dropped.
  void Write(absl::string_view bytes);
  bool flushed() const { return unsent_.empty(); }
  bool broken() const { return shut_ && !ending_; }
  // Tells the peer, once all is sent, that nothing more will come.
  void End();
  // Closing it will be a reset.
  void Abort();

  // For a stream in the clear that is flushed. It is then of no more use.
  Handle Release();

 private:
  void Read();
  void Take(absl::string_view bytes);
  void Flush();

  Handle socket_;
  std::optional<TlsSession> tls_;
  std::string received_;
  std::string unsent_;
  absl::Status fault_;
  bool ended_ = false;
  bool ending_ = false;
  bool shut_ = false;
  Event readable_;
  Event writable_;
};

}  // namespace bailiff::net

#endif  // BAILIFF_SANDBOX_NET_INSPECT_STREAM_H_
