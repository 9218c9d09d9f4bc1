#include "serve/stdio/server.h"

#include <condition_variable>
#include <map>
#include <mutex>
#include <optional>
#include <utility>

#include "absl/functional/bind_front.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "serve/errors.h"
#include "serve/service.h"
#include "serve/stdio/session.h"

namespace bailiff::serve {
namespace {

// The client at the other end of a channel.
class RemoteClient : public Client {
 public:
  RemoteClient(std::unique_ptr<Channel> channel, std::unique_ptr<Codec> codec)
      : channel_(std::move(channel)), codec_(std::move(codec)) {}

  absl::Status Notify(absl::string_view method,
                      const google::protobuf::Message& notice) override {
    return channel_->Write(codec_->Request(std::nullopt, method, notice));
  }

  v1::ApprovalAnswer Approve(const v1::ApprovalQuestion& question,
                             std::stop_token stop) override {
    return Ask<v1::ApprovalAnswer>("Approve", "approval-", question, stop);
  }

  v1::CredentialAnswer GetCredential(const v1::CredentialQuestion& question,
                                     std::stop_token stop) override {
    return Ask<v1::CredentialAnswer>("GetCredential", kCredentialIds, question,
                                     stop);
  }

  // One that nobody waits for is dropped.
  void TakeAnswer(const Incoming& answer) {
    const std::lock_guard lock(mutex_);
    const auto question = questions_.find(answer.id->text);
    if (question == questions_.end() || question->second) return;
    question->second = answer;
    answered_.notify_all();
  }

  // Declines every question, now and later.
  void ExpectNoMoreAnswers() {
    const std::lock_guard lock(mutex_);
    no_more_answers_ = true;
    answered_.notify_all();
  }

  Channel& channel() { return *channel_; }
  Codec& codec() { return *codec_; }

 private:
  template <typename Reply>
  Reply Ask(absl::string_view method, absl::string_view id_prefix,
            const google::protobuf::Message& question,
            const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    if (no_more_answers_) return {};
    const std::string id = absl::StrCat(id_prefix, ++last_question_);
    const std::optional<Incoming>& slot = questions_[id];
    lock.unlock();
    const bool sent =
        channel_->Write(codec_->Request(id, method, question)).ok();
    lock.lock();
    answered_.wait(lock, stop,
                   [&] { return !sent || slot || no_more_answers_; });
    const std::optional<Incoming> answer = slot;
    questions_.erase(id);
    lock.unlock();
    if (answer) return std::get<Reply>(answer->content);
    v1::CancelRequest withdrawal;
    withdrawal.set_call_id(id);
    Notify("Cancel", withdrawal).IgnoreError();
    return {};
  }

  const std::unique_ptr<Channel> channel_;
  const std::unique_ptr<Codec> codec_;
  std::mutex mutex_;
  std::condition_variable_any answered_;
  uint64_t last_question_ = 0;
  std::map<std::string, std::optional<Incoming>> questions_;
  bool no_more_answers_ = false;
};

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
        client_.TakeAnswer(delivery->messages[i]);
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
