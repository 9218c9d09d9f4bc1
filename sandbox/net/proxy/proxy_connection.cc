#include <optional>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "sandbox/net/connection.h"
#include "sandbox/net/dialer.h"
#include "sandbox/net/inspect/inspected_connection.h"
#include "sandbox/net/proxy/http_exchange.h"
#include "sandbox/net/proxy/proxy_handshake.h"
#include "sandbox/net/relay.h"

namespace bailiff::net {
namespace {

constexpr size_t kHandshakeReadBytes = 16 << 10;

// The steps come in the order of the methods. Any of them can end in `Fail`.
class ProxySession : public Connection {
 public:
  ProxySession(ConnectionContext& context, const Door& door, Handle client,
               Done done)
      : context_(context),
        client_(std::move(client)),
        done_(std::move(done)),
        deadline_(context.loop, [this] { Finish(); }) {
    if (door.port == 0) {
      Greet("");
    } else {
      target_ = {door.host, door.port, /*tunnel=*/true};
      start_.emplace(context.loop, [this] { AskRouter(); });
      start_->ArmAfter(absl::ZeroDuration());
    }
  }

  bool Drain() override {
    if (inspected_) return inspected_->Drain();
    if (relay_) relay_->Drain();
    return relay_.has_value();
  }

 private:
  void Greet(absl::string_view received) {
    handshake_.emplace();
    Await(client_, &ProxySession::ReadRequest, context_.limits.request_time);
    TakeRequest(received);
  }

  void ReadRequest() {
    char buffer[kHandshakeReadBytes];
    const Transfer received = Receive(client_, buffer);
    if (received.state != Transfer::kOpen) return Finish();
    TakeRequest({buffer, received.bytes});
  }

  void TakeRequest(absl::string_view bytes) {
    absl::StrAppend(&received_, bytes);
    std::string reply;
    auto target = handshake_->Read(bytes, reply);
    if (!reply.empty()) Send(client_, reply);
    if (!target.ok()) return Fail(target.status());
    if (!target->has_value()) return;
    target_ = **std::move(target);
    StopWaiting();
    AskRouter();
  }

  // The session keeps its place among the connections meanwhile, even if the
  // client leaves, which bounds the questions that can wait.
  void AskRouter() {
    const absl::Status started = context_.routings.Submit(
        [router = context_.router, mailbox = context_.loop.mailbox(),
         target = target_, session = std::weak_ptr(self_),
         stop = context_.ended.get_token()] {
          mailbox->Post([session, route = router(target, stop)] {
            if (const auto alive = session.lock()) (*alive)->Dial(route);
          });
        });
    if (!started.ok()) Fail(absl::UnavailableError(started.message()));
  }

  void Dial(const absl::StatusOr<Route>& route) {
    if (!route.ok()) return Fail(route.status());
    route_ = *route;
    dialer_.emplace(context_.loop, kHostNetwork, route_.endpoints,
                    context_.limits.connect_time,
                    std::bind_front(&ProxySession::OnConnected, this));
  }

  void OnConnected(absl::StatusOr<Handle> server) {
    if (!server.ok()) {
      const std::string message = absl::StrCat(
          "cannot reach ", route_.upstream ? "the upstream proxy" : route_.host,
          ": ", server.status().message());
      return Fail(absl::IsDeadlineExceeded(server.status())
                      ? absl::DeadlineExceededError(message)
                      : absl::UnavailableError(message));
    }
    server_ = *std::move(server);
    if (!target_.tunnel) {
      return route_.inspection ? Inspect(received_) : RelayExchange();
    }
    if (!route_.upstream) return RelayTunnel("");
    Send(server_, ConnectRequest(route_, target_.port));
    upstream_answer_.emplace(HttpParser::kResponse);
    Await(server_, &ProxySession::ReadUpstreamAnswer,
          context_.limits.connect_time);
  }

  void ReadUpstreamAnswer() {
    char buffer[kHandshakeReadBytes];
    const Transfer received = Receive(server_, buffer);
    const absl::StatusOr<bool> complete =
        upstream_answer_->ReadHead({buffer, received.bytes});
    if (received.state != Transfer::kOpen || !complete.ok()) {
      return Fail(absl::UnavailableError("the upstream proxy gave no answer"));
    }
    if (!*complete) return;
    const int status = upstream_answer_->head().status;
    if (status / 100 != 2) return Fail(UpstreamError(status));
    RelayTunnel(upstream_answer_->TakeRest());
  }

  void RelayTunnel(absl::string_view from_server) {
    const std::string answer =
        handshake_ ? handshake_->Answer(absl::OkStatus()) : "";
    std::string early = handshake_ ? handshake_->TakeRest() : "";
    if (route_.inspection) {
      Send(client_, answer);
      return Inspect(std::move(early));
    }
    StartRelay({.greeting = absl::StrCat(answer, from_server)},
               {.greeting = std::move(early)});
  }

  void Inspect(std::string from_client) {
    StopWaiting();
    received_.clear();
    const auto take_back = [this](Handle client, const std::string& received) {
      client_ = std::move(client);
      inspected_ = nullptr;
      Greet(received);
    };
    inspected_ = InspectedConnection(
        context_,
        {target_, route_, std::move(client_), std::move(from_client),
         std::move(server_), take_back},
        [this] { Finish(); });
  }

  void RelayExchange() {
    HttpExchange* exchange =
        &exchange_.emplace(handshake_->request(), route_, target_.port);
    absl::StatusOr<std::string> request = exchange->Begin();
    if (!request.ok()) return Fail(request.status());
    StartRelay(
        {.filter = std::bind_front(&HttpExchange::FromClient, exchange)},
        {.greeting = *std::move(request),
         .filter = std::bind_front(&HttpExchange::FromServer, exchange)});
  }

  void StartRelay(Relay::Side inside, Relay::Side outside) {
    StopWaiting();
    inside.socket = std::move(client_);
    outside.socket = std::move(server_);
    relay_.emplace(context_.loop, context_.pipes, std::move(inside),
                   std::move(outside), context_.limits.proxy_idle_time,
                   std::move(done_));
  }

  // Closing with bytes unread would be a reset, which can overtake the answer.
  void Fail(const absl::Status& error) {
    StopWaiting();
    server_.Close();
    Send(client_,
         handshake_ ? handshake_->Answer(error) : HttpErrorResponse(error));
    EndSending(client_);
    Await(client_, &ProxySession::Discard, context_.limits.request_time);
  }

  void Discard() {
    char buffer[kHandshakeReadBytes];
    if (Receive(client_, buffer).state != Transfer::kOpen) Finish();
  }

  void Await(const Handle& socket, void (ProxySession::*step)(),
             absl::Duration limit) {
    readable_.emplace(context_.loop, socket, Event::kReadable,
                      std::bind_front(step, this));
    readable_->Arm();
    deadline_.ArmAfter(limit);
  }

  void StopWaiting() {
    readable_.reset();
    deadline_.Disarm();
  }

  void Finish() { std::exchange(done_, nullptr)(); }

  ConnectionContext& context_;
  // The handshakes' messages are short and the sockets new, so one `Send` takes
  // each whole.
  Handle client_;
  Handle server_;
  Done done_;
  // Lets the router's answer find out whether the session is still there.
  std::shared_ptr<ProxySession*> self_ = std::make_shared<ProxySession*>(this);
  // Empty behind a door that has its own target.
  std::optional<ProxyHandshake> handshake_;
  // All that it has read.
  std::string received_;
  Target target_;
  Route route_;
  std::optional<HttpParser> upstream_answer_;
  std::optional<HttpExchange> exchange_;
  std::optional<Event> readable_;
  std::optional<Event> start_;
  Event deadline_;
  std::optional<Dialer> dialer_;
  std::optional<Relay> relay_;
  std::unique_ptr<Connection> inspected_;
};

}  // namespace

std::unique_ptr<Connection> ProxyConnection(ConnectionContext& context,
                                            const Door& door, Handle client,
                                            Connection::Done done) {
  return std::make_unique<ProxySession>(context, door, std::move(client),
                                        std::move(done));
}

}  // namespace bailiff::net
