#include "sandbox/net/inspect/inspected_connection.h"

#include <optional>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "sandbox/net/inspect/request_head.h"
#include "sandbox/net/inspect/response_filter.h"
#include "sandbox/net/inspect/stream.h"
#include "sandbox/net/proxy/http_exchange.h"

namespace bailiff::net {
namespace {

constexpr char kTlsHandshakeRecord = 0x16;

// Each side is read only when what it sent before has been passed on.
class InspectedSession : public Connection {
 public:
  InspectedSession(ConnectionContext& context, InspectedEnds ends, Done done)
      : context_(context),
        target_(std::move(ends.target)),
        route_(std::move(ends.route)),
        hand_back_(std::move(ends.hand_back)),
        done_(std::move(done)),
        client_(context.loop, std::move(ends.client),
                std::move(ends.from_client), [this] { Advance(); }),
        server_(context.loop, std::move(ends.server), "",
                [this] { Advance(); }),
        again_(context.loop, [this] { Advance(); }),
        expiry_(context.loop, [this] { Finish(); }) {
    again_.ArmAfter(absl::ZeroDuration());
  }

  ~InspectedSession() override {
    // The client must not take a broken message for a whole one.
    if (stage_ == kExchanging || !client_.flushed()) client_.Abort();
  }

  bool Drain() override {
    draining_ = true;
    again_.ArmAfter(absl::ZeroDuration());
    return stage_ != kClosing;
  }

 private:
  enum Stage : uint8_t {
    kOpening,
    kReadingHead,
    // For the server's handshake.
    kWaiting,
    kJudging,
    kExchanging,
    // The last answer has been written, and the client has yet to close.
    kClosing,
    kHandingBack,
    kOver,
  };

  void Advance() {
    for (Stage before = kOver; std::exchange(before, stage_) != stage_;) Step();
    if (stage_ == kOver || broken_) return Finish();
    if (stage_ == kHandingBack) {
      return std::exchange(hand_back_, nullptr)(client_.Release(),
                                                std::move(raw_head_));
    }
    client_.SetReading(client_.received().empty());
    server_.SetReading(stage_ != kClosing && server_.received().empty());
    expiry_.ArmAfter(stage_ == kClosing && client_.flushed()
                         ? context_.limits.request_time
                         : context_.limits.proxy_idle_time);
  }

  void Step() {
    if (stage_ == kOpening) {
      Open();
    } else if (stage_ == kReadingHead) {
      if (const absl::Status read = ReadHead(); !read.ok()) Refuse(read);
    } else if (stage_ == kWaiting) {
      AwaitServer();
    } else if (stage_ == kExchanging && !broken_) {
      Exchange();
    } else if (stage_ == kClosing) {
      // Closing with bytes unread is a reset, which can overtake the answer.
      client_.received().clear();
      if (draining_ || (client_.flushed() && client_.ended())) stage_ = kOver;
    }
  }

  void Open() {
    if (client_.received().empty()) {
      if (client_.ended() || server_.ended()) stage_ = kOver;
      return;
    }
    if (target_.tunnel && client_.received()[0] == kTlsHandshakeRecord) {
      const Inspection& inspection = *route_.inspection;
      server_.StartTls(TlsSession::Connect(inspection.to_server, route_.host));
      client_.StartTls(TlsSession::Accept(inspection.to_command));
    }
    ExpectRequest();
  }

  void ExpectRequest() {
    request_.emplace(HttpParser::kRequest);
    response_.reset();
    raw_head_.clear();
    heard_ = false;
    stage_ = kReadingHead;
  }

  absl::Status ReadHead() {
    if (!client_.flushed()) return absl::OkStatus();
    if (served_ && (server_.ended() || !server_.received().empty())) {
      Close();
      return absl::OkStatus();
    }
    const std::string bytes = std::exchange(client_.received(), {});
    if (!target_.tunnel) raw_head_ += bytes;
    ASSIGN_OR_RETURN(const bool complete, request_->ReadHead(bytes));
    if (!complete) {
      if (client_.ended()) Close();
      return absl::OkStatus();
    }
    client_.received() = request_->TakeRest();
    if (!target_.tunnel) {
      ASSIGN_OR_RETURN(const Target next, TargetOfRequest(request_->head()));
      if (next != target_) {
        stage_ = kHandingBack;
        return absl::OkStatus();
      }
    }
    ASSIGN_OR_RETURN(asked_, RequestOf(request_->head()));
    if (through_proxy()) RETURN_IF_ERROR(CheckForUpstream(request_->head()));
    if (const std::optional<TlsSession>& tls = client_.tls()) {
      asked_.tls = true;
      std::string name = tls->server_name();
      if (!name.empty()) asked_.authorities.push_back(std::move(name));
    }
    stage_ = kWaiting;
    return absl::OkStatus();
  }

  void AwaitServer() {
    const absl::Status& fault = server_.fault();
    if (absl::IsUnauthenticated(fault)) {
      return Refuse(route_.inspection->distrust(fault.message()));
    }
    if (server_.ended()) return served_ ? Close() : Refuse(NoResponse(fault));
    if (!server_.ready()) return;
    stage_ = kJudging;
    const absl::Status started = context_.routings.Submit(
        [inspection = route_.inspection, mailbox = context_.loop.mailbox(),
         request = asked_, session = std::weak_ptr(self_),
         stop = context_.ended.get_token()] {
          mailbox->Post([session, passage = inspection->judge(request, stop)] {
            if (const auto alive = session.lock()) (*alive)->OnJudged(passage);
          });
        });
    if (!started.ok()) Refuse(absl::UnavailableError(started.message()));
  }

  void OnJudged(absl::StatusOr<Passage> passage) {
    if (!passage.ok()) {
      Refuse(passage.status());
      return Advance();
    }
    if (passage->secrets.empty()) {
      forms_ = nullptr;
    } else if (forms_ == nullptr || forms_->secrets() != passage->secrets) {
      forms_ = std::make_shared<const SecretForms>(passage->secrets);
    }
    response_.emplace(request_->head(), *passage, forms_, through_proxy());
    server_.Write(HeadForServer(request_->head(), asked_, *passage,
                                through_proxy() ? &route_ : nullptr));
    stage_ = kExchanging;
    Advance();
  }

  void Exchange() {
    heard_ = heard_ || !server_.received().empty();
    if (served_ && !heard_ && server_.ended()) return Close();
    absl::Status status = PassRequestBody();
    if (status.ok() && !response_->done()) status = PassResponse();
    if (!status.ok()) {
      broken_ = response_->began();
      if (!broken_) Refuse(status);
      return;
    }
    const bool sent = request_->done() && server_.flushed();
    if (!response_->done()) {
      if (sent && client_.ended() && client_.received().empty()) server_.End();
      broken_ = sent && draining_;
      return;
    }
    served_ = true;
    // A server may answer first, and read the body afterwards.
    if (!sent && !server_.ended() && response_->keeps_alive()) return;
    sent && response_->keeps_alive() ? ExpectRequest() : Close();
  }

  absl::Status PassRequestBody() {
    if (request_->done() || !server_.flushed()) return absl::OkStatus();
    ASSIGN_OR_RETURN(const std::string body,
                     request_->ReadBody(std::exchange(client_.received(), {})));
    client_.received() = request_->TakeRest();
    std::string out;
    AppendBody(body, request_->head().chunked, request_->done(), out);
    server_.Write(out);
    if (request_->done() || !client_.ended()) return absl::OkStatus();
    return absl::InvalidArgumentError("the request's body ended early");
  }

  absl::Status PassResponse() {
    if (!client_.flushed()) return absl::OkStatus();
    std::string out;
    absl::Status status = response_->Pass(
        response_->has_more() ? "" : std::exchange(server_.received(), {}),
        out);
    const bool more = response_->has_more() || !server_.received().empty();
    if (status.ok() && !more && !response_->done() && server_.ended()) {
      status = server_.fault().ok() ? response_->End(out) : server_.fault();
    }
    client_.Write(out);
    // Other connections get their turn in between.
    if (more) again_.ArmAfter(absl::ZeroDuration());
    if (client_.broken()) return absl::CancelledError("the client has gone");
    return status.ok() ? status : NoResponse(status);
  }

  absl::Status NoResponse(const absl::Status& why) const {
    return absl::UnavailableError(
        absl::StrCat("no response from ", route_.host, ": ",
                     why.ok() ? "it closed the connection" : why.message()));
  }

  void Refuse(const absl::Status& error) {
    client_.Write(HttpErrorResponse(error));
    Close();
  }

  void Close() {
    // A server whose message is cut short sees that by its framing.
    server_.End();
    client_.End();
    stage_ = kClosing;
  }

  bool through_proxy() const { return route_.upstream && !target_.tunnel; }

  void Finish() { std::exchange(done_, nullptr)(); }

  ConnectionContext& context_;
  const Target target_;
  const Route route_;
  std::function<void(Handle, std::string)> hand_back_;
  Done done_;
  // Lets the judge's answer find out whether the session is still there.
  const std::shared_ptr<InspectedSession*> self_ =
      std::make_shared<InspectedSession*>(this);
  Stream client_;
  Stream server_;
  Stage stage_ = kOpening;
  // After one response, a server that closes is not reported but imitated: a
  // client tries again when a connection that it had kept is closed.
  bool served_ = false;
  // The server has sent something for this request.
  bool heard_ = false;
  bool broken_ = false;
  bool draining_ = false;
  // Outside a tunnel: the bytes of this request, for `hand_back_`.
  std::string raw_head_;
  std::optional<HttpParser> request_;
  Request asked_;
  std::shared_ptr<const SecretForms> forms_;
  std::optional<ResponseFilter> response_;
  Event again_;
  Event expiry_;
};

}  // namespace

std::unique_ptr<Connection> InspectedConnection(ConnectionContext& context,
                                                InspectedEnds ends,
                                                Connection::Done done) {
  return std::make_unique<InspectedSession>(context, std::move(ends),
                                            std::move(done));
}

}  // namespace bailiff::net
