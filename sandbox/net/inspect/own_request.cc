#include "sandbox/net/inspect/own_request.h"

#include <functional>
#include <optional>
#include <utility>

#include "base/status_macros.h"
#include "sandbox/net/dialer.h"
#include "sandbox/net/inspect/inspection.h"
#include "sandbox/net/inspect/request_head.h"
#include "sandbox/net/inspect/stream.h"
#include "sandbox/net/proxy/http_exchange.h"
#include "sandbox/net/proxy/http_parser.h"
#include "sandbox/net/socket.h"

namespace bailiff::net {
namespace {

constexpr absl::Duration kOwnRequestTime = absl::Seconds(10);

class OwnRequest {
 public:
  OwnRequest(EventLoop& loop, const Target& target, const Route& route,
             const Request& request, const Passage& passage)
      : loop_(loop),
        target_(target),
        route_(route),
        passage_(passage),
        unsent_(HeadForServer(
            {.version = "HTTP/1.1", .fields = {{"Connection", "close"}}},
            request, passage,
            route.upstream && !target.tunnel ? &route : nullptr)),
        dialer_(loop, kHostNetwork, route.endpoints, kOwnRequestTime,
                std::bind_front(&OwnRequest::OnConnected, this)) {}

  const absl::Status& status() const { return status_; }

 private:
  void OnConnected(absl::StatusOr<Handle> socket) {
    if (!socket.ok()) return Finish(socket.status());
    server_.emplace(loop_, *std::move(socket), "", [this] { Advance(); });
    if (target_.tunnel && route_.upstream) {
      upstream_answer_.emplace(HttpParser::kResponse);
      server_->Write(ConnectRequest(route_, target_.port));
    }
    Advance();
  }

  void Advance() {
    const absl::StatusOr<bool> done = Step();
    if (!done.ok() || *done) return Finish(done.status());
    if (server_->ended()) return Finish(server_->fault());
    server_->SetReading(true);
  }

  // Returns whether the response is whole.
  absl::StatusOr<bool> Step() {
    const std::string bytes = std::exchange(server_->received(), {});
    if (upstream_answer_) {
      ASSIGN_OR_RETURN(const bool whole, upstream_answer_->ReadHead(bytes));
      if (!whole) return false;
      if (upstream_answer_->head().status / 100 != 2) {
        return absl::UnavailableError("the upstream proxy refused");
      }
      upstream_answer_.reset();
    }
    if (target_.tunnel && !server_->tls()) {
      server_->StartTls(
          TlsSession::Connect(route_.inspection->to_server, route_.host));
    }
    if (unsent_.empty()) return Read(bytes);
    if (server_->ready() && !server_->ended()) {
      server_->Write(std::exchange(unsent_, {}));
    }
    return false;
  }

  absl::StatusOr<bool> Read(absl::string_view bytes) {
    if (!has_head_) {
      ASSIGN_OR_RETURN(has_head_, response_.ReadHead(std::exchange(bytes, "")));
      if (!has_head_) return false;
      if (passage_.on_head) passage_.on_head(response_.head());
    }
    ASSIGN_OR_RETURN(const std::string body, response_.ReadBody(bytes));
    if (passage_.on_body) passage_.on_body(body);
    return response_.done();
  }

  void Finish(absl::Status status) {
    status_ = std::move(status);
    server_.reset();
    // By mail, since the loop may not be running yet.
    loop_.mailbox()->Post([&loop = loop_] { loop.Quit(); });
  }

  EventLoop& loop_;
  const Target& target_;
  const Route& route_;
  const Passage& passage_;
  std::string unsent_;
  absl::Status status_ = absl::DeadlineExceededError("no answer came");
  std::optional<Stream> server_;
  std::optional<HttpParser> upstream_answer_;
  HttpParser response_{HttpParser::kResponse};
  bool has_head_ = false;
  Dialer dialer_;
};

}  // namespace

absl::Status GetForWatchers(const Target& target, const Route& route,
                            const std::string& path,
                            const std::stop_token& stop) {
  if (route.inspection == nullptr) return absl::OkStatus();
  const Request request{
      .tls = target.tunnel,
      .method = "GET",
      .target = path,
      .fields = {{"Accept", "*/*"}, {"User-Agent", "bailiff"}}};
  ASSIGN_OR_RETURN(const Passage passage,
                   route.inspection->judge(request, stop));
  ASSIGN_OR_RETURN(const std::unique_ptr<EventLoop> loop, EventLoop::Create());
  OwnRequest under_way(*loop, target, route, request, passage);
  Event expiry(*loop, [&] { loop->Quit(); });
  expiry.ArmAfter(kOwnRequestTime);
  const std::stop_callback give_up(
      stop, [&] { loop->mailbox()->Post([&] { loop->Quit(); }); });
  loop->Run();
  return under_way.status();
}

}  // namespace bailiff::net
