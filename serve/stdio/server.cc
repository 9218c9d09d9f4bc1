#include "serve/stdio/server.h"

#include <utility>

#include "absl/functional/bind_front.h"
#include "base/status_macros.h"
#include "serve/errors.h"
#include "serve/service.h"
#include "serve/stdio/remote_client.h"
#include "serve/stdio/session.h"

namespace bailiff::serve {
namespace {

class ServiceSession : public Session {
 public:
  ServiceSession(Service& service, RemoteClient& client, Backlog& backlog)
      : service_(service),
        client_(client),
        codec_(client.codec()),
        backlog_(backlog) {}

  void Receive(absl::string_view& input) override {
    StartAll(codec_.Decode(input));
  }

  void EndInput() override {
    StartAll(codec_.Finish());
    client_.ExpectNoMoreAnswers();
  }

  void CancelEverything() override { service_.CancelEverything(); }

 private:
  void StartAll(std::optional<Delivery> delivery) {
    if (!delivery) return;
    const size_t count = delivery->messages.size();
    Replies::Join join;
    if (delivery->batch) join = absl::bind_front(&Codec::Batch, &codec_);
    auto replies = std::make_shared<Replies>(client_.channel(), backlog_, count,
                                             delivery->bytes, std::move(join));
    for (size_t i = 0; i < count; ++i) {
      auto& [id, content] = delivery->messages[i];
      if (auto* call = std::get_if<Call>(&content)) {
        // The last call takes this function's share, so that a lone call's own
        // thread always sends its reply.
        Start(std::move(*call), id, i,
              i + 1 == count ? std::exchange(replies, nullptr) : replies);
      } else if (!id) {
        continue;
      } else if (const auto* error = std::get_if<v1::CallError>(&content)) {
        replies->Set(i, codec_.Error(*id, *error));
      } else {
        client_.TakeAnswer(id->text, std::get<v1::ApprovalAnswer>(content));
      }
    }
  }

  void Start(Call call, const std::optional<MessageId>& id, size_t index,
             std::shared_ptr<Replies> share) {
    service_.Start(std::move(call), [&codec = codec_, share = std::move(share),
                                     index, id](const Answer& answer) mutable {
      const std::shared_ptr<Replies> replies = std::exchange(share, nullptr);
      if (!id) return;
      replies->Set(index, answer.ok()
                              ? codec.Result(*id, **answer)
                              : codec.Error(*id, ToCallError(answer.status())));
    });
  }

  Service& service_;
  RemoteClient& client_;
  Codec& codec_;
  Backlog& backlog_;
};

}  // namespace

absl::Status Serve(const Policy& policy, ServiceOptions options,
                   Connection connection, const std::stop_token& stop) {
  ASSIGN_OR_RETURN(std::unique_ptr<Channel> channel,
                   Channel::Open(connection.input, connection.output));
  const auto client = std::make_shared<RemoteClient>(
      std::move(channel), std::move(connection.codec));
  Backlog backlog;
  ASSIGN_OR_RETURN(const std::unique_ptr<Service> service,
                   Service::Create(policy, std::move(options), client));
  ServiceSession session(*service, *client, backlog);
  return RunSession(session, client->channel(), backlog, stop);
}

}  // namespace bailiff::serve
