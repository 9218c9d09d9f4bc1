#include "serve/mcp/tool_calls.h"

#include <algorithm>
#include <random>

#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "google/protobuf/util/message_differencer.h"
#include "serve/mcp/elicitation.h"

namespace bailiff::serve::mcp {
namespace {

constexpr char kElicit[] = "elicitation/create";
constexpr char kQuestionPrefix[] = "approval-";

std::string QuestionId(uint64_t number) {
  return absl::StrCat(kQuestionPrefix, number);
}

// 0, which nothing has, unless the text is a number.
uint64_t NumberIn(absl::string_view text) {
  uint64_t number = 0;
  return absl::SimpleAtoi(text, &number) ? number : 0;
}

std::string NewSecret() {
  std::random_device random;
  std::string secret;
  for (int i = 0; i < 4; ++i) {
    absl::StrAppend(&secret, absl::Hex(random(), absl::kZeroPad8));
  }
  return secret;
}

// For a question that names no call.
bool CouldRaise(const Tool& tool, const v1::ApprovalRequest& request) {
  // Either finishes whichever was interrupted.
  if (!request.operation().checkpoints().empty()) {
    return tool.method == "Undo" || tool.method == "Redo";
  }
  if (request.has_operation())
    return tool.method == request.operation().method();
  if (request.has_plan()) return tool.method == "StartJob";
  // A running job asks, whichever call is looking at the jobs.
  return tool.need >= Need::kJobs;
}

}  // namespace

void Caller::Send(const ToolResult& result) {
  std::vector<std::string> blocks = {
      json::Object().Text("type", "text").Text("text", result.text).Print()};
  if (!result.image.empty()) {
    blocks.insert(blocks.begin(),
                  json::Object()
                      .Text("type", "image")
                      .Text("data", absl::Base64Escape(result.image))
                      .Text("mimeType", result.media_type)
                      .Print());
  }
  reply.Send(peer, json::Object()
                       .Raw("content", json::Array(blocks))
                       .Flag("isError", result.is_error));
}

std::string ToolCalls::Open(const Tool& tool, Request request, Caller caller) {
  const std::lock_guard lock(mutex_);
  const uint64_t number = ++last_number_;
  OpenCall& call = calls_[number];
  call.tool = &tool;
  call.request = std::move(request);
  call.request_id = caller.reply.id();
  call.caller = std::move(caller);
  AskAll();
  return absl::StrCat(number);
}

void ToolCalls::Finish(const std::string& id, ToolResult result) {
  const std::lock_guard lock(mutex_);
  const auto found = FindCall(id);
  if (found == calls_.end()) return;
  OpenCall& call = found->second;
  if (call.could_not_ask) {
    result.text +=
        "\nThe user was not asked: this client does not offer elicitation.";
  }
  if (!call.caller) {
    call.result = std::move(result);
    return;
  }
  call.caller->Send(result);
  calls_.erase(found);
}

void ToolCalls::Resume(const Tool& tool, const Request& request,
                       const json::Value& params, Caller caller) {
  const std::string& state = params.Find("requestState")->text;
  const std::lock_guard lock(mutex_);
  const auto found = std::ranges::find_if(calls_, [&](const auto& entry) {
    const OpenCall& call = entry.second;
    return !call.caller && call.state == state && call.tool == &tool &&
           google::protobuf::util::MessageDifferencer::Equals(*call.request,
                                                              *request);
  });
  if (found == calls_.end()) {
    return caller.reply.Fail(InvalidParams(
        "requestState is unknown, used already, or of another call"));
  }
  OpenCall& call = found->second;
  const json::Value* responses = params.Find("inputResponses");
  const json::Value* response =
      responses == nullptr ? nullptr
                           : responses->Find(QuestionId(call.question));
  Settle(call.question, response == nullptr
                            ? std::nullopt
                            : std::optional(ReadApproval(*response)));
  if (call.result) {
    caller.Send(*call.result);
    calls_.erase(found);
  } else {
    call.request_id = caller.reply.id();
    call.caller = std::move(caller);
  }
  AskAll();
}

std::optional<std::string> ToolCalls::Abandon(const MessageId& request_id) {
  const std::lock_guard lock(mutex_);
  // The newest, since a parked call's id may have been used again.
  const auto found = std::find_if(
      calls_.rbegin(), calls_.rend(),
      [&](const auto& entry) { return entry.second.request_id == request_id; });
  if (found == calls_.rend()) return std::nullopt;
  return Forget(std::prev(found.base()));
}

std::optional<std::string> ToolCalls::AbandonExcess() {
  const std::lock_guard lock(mutex_);
  const auto is_parked = [](const auto& entry) { return !entry.second.caller; };
  if (std::cmp_less(std::ranges::count_if(calls_, is_parked),
                    kMaxParkedCalls)) {
    return std::nullopt;
  }
  return Forget(std::ranges::find_if(calls_, is_parked));
}

void ToolCalls::SetHandshake(const Peer& peer) {
  const std::lock_guard lock(mutex_);
  handshake_ = peer;
}

void ToolCalls::TakeAnswer(const MessageId& id, const json::Value& result) {
  const uint64_t number = NumberIn(absl::StripPrefix(id.text, kQuestionPrefix));
  const std::lock_guard lock(mutex_);
  const auto question = questions_.find(number);
  if (question != questions_.end() &&
      question->second.stage == Question::kSent) {
    Settle(number, ReadApproval(result));
  }
}

void ToolCalls::ExpectNoMoreAnswers() {
  const std::lock_guard lock(mutex_);
  no_more_answers_ = true;
  answered_.notify_all();
}

absl::Status ToolCalls::Notify(absl::string_view method,
                               const google::protobuf::Message& notice) {
  if (method != "OnProgress") return absl::OkStatus();
  const auto& progress = static_cast<const v1::ProgressNotice&>(notice);
  const std::lock_guard lock(mutex_);
  const auto found = FindCall(progress.call_id());
  if (found == calls_.end()) return absl::OkStatus();
  OpenCall& call = found->second;
  if (!call.caller || call.caller->progress_token.form == MessageId::kNull) {
    return absl::OkStatus();
  }
  return channel_->Write(ServerMessage(
      "", "notifications/progress",
      json::Object()
          .Raw("progressToken", call.caller->progress_token.ToJson())
          .Raw("progress", absl::StrCat(++call.progress))
          .Text("message", progress.line())));
}

v1::ApprovalAnswer ToolCalls::Approve(const v1::ApprovalQuestion& asked,
                                      std::stop_token stop) {
  std::unique_lock lock(mutex_);
  if (no_more_answers_) return {};
  const uint64_t number = ++last_number_;
  Question& question =
      questions_.emplace(number, Question{asked}).first->second;
  Ask(number, question);
  answered_.wait(lock, std::move(stop),
                 [&] { return question.answer || no_more_answers_; });
  if (!question.answer && question.stage == Question::kSent) {
    channel_
        ->Write(
            ServerMessage("", "notifications/cancelled",
                          json::Object().Text("requestId", QuestionId(number))))
        .IgnoreError();
  }
  v1::ApprovalAnswer answer = question.answer.value_or(v1::ApprovalAnswer());
  questions_.erase(number);
  return answer;
}

ToolCalls::CallMap::iterator ToolCalls::FindCall(absl::string_view id) {
  return calls_.find(NumberIn(id));
}

std::string ToolCalls::Forget(CallMap::iterator call) {
  if (!call->second.caller) Settle(call->second.question, v1::ApprovalAnswer());
  const uint64_t number = call->first;
  calls_.erase(call);
  return absl::StrCat(number);
}

// Without an answer, the question is to be asked again.
void ToolCalls::Settle(uint64_t question,
                       std::optional<v1::ApprovalAnswer> answer) {
  const auto found = questions_.find(question);
  if (found == questions_.end() || found->second.answer) return;
  found->second.stage = Question::kUnasked;
  found->second.answer = std::move(answer);
  answered_.notify_all();
}

ToolCalls::OpenCall* ToolCalls::CarrierOf(
    const v1::ApprovalQuestion& question) {
  for (auto& [number, call] : calls_) {
    const bool fits = question.call_id().empty()
                          ? CouldRaise(*call.tool, question.request())
                          : NumberIn(question.call_id()) == number;
    if (fits && call.caller) return &call;
  }
  return nullptr;
}

void ToolCalls::AskAll() {
  for (auto& [number, question] : questions_) {
    if (question.stage == Question::kUnasked && !question.answer) {
      Ask(number, question);
    }
  }
}

void ToolCalls::Ask(uint64_t number, Question& question) {
  OpenCall* const carrier = CarrierOf(question.asked);
  // It waits for a call that can carry it.
  if (carrier == nullptr &&
      (!handshake_ || !question.asked.call_id().empty())) {
    return;
  }
  const Peer peer = carrier != nullptr ? carrier->caller->peer : *handshake_;
  if (!peer.elicits) {
    if (carrier != nullptr) carrier->could_not_ask = true;
    return Settle(number, v1::ApprovalAnswer());
  }
  const json::Object form = ApprovalForm(question.asked.request());
  if (carrier == nullptr || !peer.stateless) {
    question.stage = Question::kSent;
    // A failure breaks the channel, which ends the wait.
    return channel_->Write(ServerMessage(QuestionId(number), kElicit, form))
        .IgnoreError();
  }
  question.stage = Question::kCarried;
  carrier->question = number;
  carrier->state = NewSecret();
  const json::Object request =
      json::Object().Text("method", kElicit).Nest("params", form);
  carrier->caller->reply.Send(
      peer,
      json::Object()
          .Nest("inputRequests",
                json::Object().Nest(QuestionId(number), request))
          .Text("requestState", carrier->state),
      "input_required");
  carrier->caller.reset();
}

}  // namespace bailiff::serve::mcp
