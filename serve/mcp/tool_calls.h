#ifndef BAILIFF_SERVE_MCP_TOOL_CALLS_H_
#define BAILIFF_SERVE_MCP_TOOL_CALLS_H_

// The tool calls under way, and the approvals that they wait for.
//
// A client that opened with `initialize` is sent a question as a request. A
// stateless one gets it as the answer to a call. That call is then parked: its
// command stays as it is, paused at the question, until the client sends the
// call again with the user's answer. So nothing is ever run twice.

#include <condition_variable>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include "serve/client.h"
#include "serve/mcp/protocol.h"
#include "serve/mcp/results.h"
#include "serve/mcp/tools.h"
#include "serve/stdio/channel.h"

namespace bailiff::serve::mcp {

inline constexpr size_t kMaxParkedCalls = 64;

// One `tools/call` that waits for its answer.
struct Caller {
  void Send(const ToolResult& result);

  Reply reply;
  Peer peer;
  MessageId progress_token;
};

// Every method may be called from any thread. Each id here is the one by which
// the service knows the call.
class ToolCalls : public Client {
 public:
  using Request = std::shared_ptr<const google::protobuf::Message>;

  explicit ToolCalls(std::unique_ptr<Channel> channel)
      : channel_(std::move(channel)) {}

  Channel& channel() { return *channel_; }

  std::string Open(const Tool& tool, Request request, Caller caller);
  void Finish(const std::string& id, ToolResult result);
  // For a call that comes again, with the `params` that it came with.
  void Resume(const Tool& tool, const Request& request,
              const json::Value& params, Caller caller);

  // These forget a call, which is then for the service to cancel: the one that
  // the client names, or the oldest parked one if there are too many.
  std::optional<std::string> Abandon(const MessageId& request_id);
  std::optional<std::string> AbandonExcess();

  // What `initialize` said. A job's question can then be put at any time.
  void SetHandshake(const Peer& peer);
  void TakeAnswer(const MessageId& id, const json::Value& result);
  // Declines every question, now and later.
  void ExpectNoMoreAnswers();

  absl::Status Notify(absl::string_view method,
                      const google::protobuf::Message& notice) override;
  v1::ApprovalAnswer Approve(const v1::ApprovalQuestion& question,
                             std::stop_token stop) override;

 private:
  struct OpenCall {
    const Tool* tool;
    Request request;
    // Unset while it is parked.
    std::optional<Caller> caller;
    // Of its latest request.
    MessageId request_id;
    uint64_t progress = 0;
    bool could_not_ask = false;
    // While it is parked: the secret that resumes it, the question that it
    // carried, and its result if it has ended meanwhile.
    std::string state;
    uint64_t question = 0;
    std::optional<ToolResult> result;
  };

  struct Question {
    enum Stage : uint8_t { kUnasked, kSent, kCarried };

    const v1::ApprovalQuestion& asked;
    Stage stage = kUnasked;
    std::optional<v1::ApprovalAnswer> answer;
  };

  using CallMap = std::map<uint64_t, OpenCall>;

  // These need the lock.
  CallMap::iterator FindCall(absl::string_view id);
  std::string Forget(CallMap::iterator call);
  void Settle(uint64_t question, std::optional<v1::ApprovalAnswer> answer);
  OpenCall* CarrierOf(const v1::ApprovalQuestion& question);
  void AskAll();
  void Ask(uint64_t number, Question& question);

  const std::unique_ptr<Channel> channel_;
  // Held while writing, so that nothing about a call follows its end.
  std::mutex mutex_;
  std::condition_variable_any answered_;
  uint64_t last_number_ = 0;
  CallMap calls_;
  std::map<uint64_t, Question> questions_;
  std::optional<Peer> handshake_;
  bool no_more_answers_ = false;
};

}  // namespace bailiff::serve::mcp

#endif  // BAILIFF_SERVE_MCP_TOOL_CALLS_H_
