#include "serve/methods.h"

#include <algorithm>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "bailiff/held.h"
#include "bailiff/residents.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "base/utf8.h"
#include "base/version.h"
#include "serve/call_context.h"
#include "services/jobs/options.h"

namespace bailiff::serve {
namespace {

using google::protobuf::Message;

absl::Status CheckMayGrant(const CallContext& call) {
  if (call.service.may_grant) return absl::OkStatus();
  return absl::PermissionDeniedError(
      "a client can go beyond the policy only if the server has --grants");
}

absl::StatusOr<v1::Resident> AskForGrant(
    const CallContext& call, const v1::WidenResidentRequest& request) {
  RETURN_IF_ERROR(CheckMayGrant(call));
  return call.hosted.runner->residents().Ask(request, call.stop);
}

absl::StatusOr<v1::PortMapping> PublishResident(
    const CallContext& call, const v1::PublishResidentRequest& request) {
  RETURN_IF_ERROR(CheckMayGrant(call));
  return call.hosted.runner->residents().Publish(request, call.stop);
}

absl::StatusOr<v1::RunResult> Run(const CallContext& call,
                                  const v1::RunRequest& request) {
  if (request.ask_if_blocked()) RETURN_IF_ERROR(CheckMayGrant(call));
  RunOptions options{.stop = call.stop,
                     .publish_ports = call.options.publish_ports()};
  if (call.hosted.ask) options.approve = call.hosted.ask(call.id);
  if (call.options.stream_output()) {
    options.listener = [client = call.client,
                        id = call.id](const v1::OutputChunk& chunk) {
      v1::OutputNotice notice;
      notice.set_call_id(id);
      *notice.mutable_chunk() = chunk;
      return client->Notify("OnOutput", notice);
    };
  }
  if (call.options.stream_progress()) {
    options.progress = [client = call.client,
                        id = call.id](absl::string_view line) {
      v1::ProgressNotice notice;
      notice.set_call_id(id);
      notice.set_line(ToValidUtf8(line));
      client->Notify("OnProgress", notice).IgnoreError();
    };
  }
  return call.hosted.runner->Run(request, std::move(options));
}

absl::StatusOr<v1::Plan> Check(const CallContext& call,
                               const v1::RunRequest& request) {
  return call.hosted.runner->Check(request);
}

absl::StatusOr<v1::PathAccess> CheckPath(const CallContext& call,
                                         const v1::CheckPathRequest& request) {
  return call.hosted.runner->CheckPath(request);
}

absl::StatusOr<v1::SystemInfoResponse> SystemInfo(
    const CallContext& call, const v1::SystemInfoRequest&) {
  v1::SystemInfoResponse response;
  *response.mutable_system() = call.hosted.runner->SystemInfo();
  response.set_device_id(ToValidUtf8(call.service.device_id));
  response.set_workspace(
      ToValidUtf8(PathForUser(call.hosted.spec.workspace.path)));
  response.set_owner_key(ToValidUtf8(call.hosted.spec.owner_key));
  *response.mutable_limits() = call.hosted.policy.settings().limits();
  *response.mutable_job_limits() = call.hosted.policy.settings().jobs();
  v1::ServerLimits& limits = *response.mutable_server_limits();
  limits.set_max_request_bytes(kMaxRequestBytes);
  limits.set_max_concurrent_runs(call.service.max_concurrent_runs);
  limits.set_max_runners(kMaxRunners);
  limits.set_max_subscriptions(kMaxSubscriptions);
  for (const Method& method : AllMethods())
    response.add_methods(std::string(method.name));
  return response;
}

absl::StatusOr<v1::InitializeResponse> Initialize(
    const CallContext& call, const v1::InitializeRequest& request) {
  RETURN_IF_ERROR(call.runners.SetAsksClient(request.answers_approvals()));
  v1::InitializeResponse response;
  response.set_version(kVersion);
  return response;
}

CallRegistry::Filter OfRunner(const std::string& id) {
  return [id](const CallRegistry::Label& label) { return label.group == id; };
}

absl::StatusOr<v1::CancelResponse> Cancel(const CallContext& call,
                                          const v1::CancelRequest& request) {
  v1::CancelResponse response;
  response.set_cancelled(
      call.calls.Cancel([&](const CallRegistry::Label& label) {
        return label.id == request.call_id();
      }));
  return response;
}

absl::StatusOr<v1::CancelResponse> CancelAll(const CallContext& call,
                                             const v1::CancelAllRequest&) {
  v1::CancelResponse response;
  response.set_cancelled(call.calls.Cancel(OfRunner(call.hosted.spec.id)));
  return response;
}

absl::StatusOr<v1::OpenRunnerResponse> OpenRunner(
    const CallContext& call, const v1::OpenRunnerRequest& request) {
  return call.runners.Open(request);
}

std::string NamedOrOwn(const std::string& runner_id, const CallContext& call) {
  return runner_id.empty() ? call.hosted.spec.id : runner_id;
}

absl::StatusOr<v1::ReplacePolicyResponse> ReplacePolicy(
    const CallContext& call, const v1::ReplacePolicyRequest& request) {
  RETURN_IF_ERROR(call.runners.ReplacePolicy(
      NamedOrOwn(request.runner_id(), call), request.policy()));
  return v1::ReplacePolicyResponse();
}

absl::StatusOr<v1::CloseRunnerResponse> CloseRunner(
    const CallContext& call, const v1::CloseRunnerRequest& request) {
  const std::string id = NamedOrOwn(request.runner_id(), call);
  RETURN_IF_ERROR(call.runners.Remove(id));
  call.calls.Cancel(OfRunner(id));
  call.calls.Await(OfRunner(id));
  return v1::CloseRunnerResponse();
}

absl::StatusOr<v1::SubscribeResponse> Subscribe(
    const CallContext& call, const v1::SubscribeRequest& request) {
  v1::SubscribeResponse response;
  ASSIGN_OR_RETURN(*response.mutable_subscription_id(),
                   call.subscriptions.Add(call.hosted.runner->jobs(), request,
                                          call.client, call.id, call.stop));
  return response;
}

absl::StatusOr<v1::UnsubscribeResponse> Unsubscribe(
    const CallContext& call, const v1::UnsubscribeRequest& request) {
  call.subscriptions.Remove(request.subscription_id());
  return v1::UnsubscribeResponse();
}

// A handler is one of the functions above, or a method of a runner or of one of
// its parts. These only give its types.
template <typename Result, typename Request>
Request RequestOf(Result (*)(const CallContext&, const Request&));
template <typename Result, typename Part, typename Request>
Request RequestOf(Result (Part::*)(const Request&, std::stop_token));
template <typename Member, typename Part>
Part* PartOf(Member Part::*);

Runner& Select(Runner& runner, Runner*) { return runner; }
Jobs& Select(Runner& runner, Jobs*) { return runner.jobs(); }
Files& Select(Runner& runner, Files*) { return runner.files(); }
Stages& Select(Runner& runner, Stages*) { return runner.stages(); }
Residents& Select(Runner& runner, Residents*) { return runner.residents(); }
Held& Select(Runner& runner, Held*) { return runner.held(); }
History& Select(Runner& runner, History*) { return runner.history(); }

template <typename Response>
Answer ToAnswer(absl::StatusOr<Response> response) {
  RETURN_IF_ERROR(response.status());
  return std::unique_ptr<Message>(
      std::make_unique<Response>(*std::move(response)));
}

template <auto kHandler>
constexpr Method Entry(absl::string_view name, Lane lane) {
  using Request = decltype(RequestOf(kHandler));
  return {
      name, lane,
      []() -> std::unique_ptr<Message> { return std::make_unique<Request>(); },
      [](const CallContext& call, const Message& message) {
        const auto& request = static_cast<const Request&>(message);
        if constexpr (std::is_member_pointer_v<decltype(kHandler)>) {
          auto& part =
              Select(*call.hosted.runner, decltype(PartOf(kHandler)){});
          return ToAnswer((part.*kHandler)(request, call.stop));
        } else {
          return ToAnswer(kHandler(call, request));
        }
      }};
}

constexpr Method kMethods[] = {
    Entry<Run>("Run", Lane::kRun),
    Entry<Check>("Check", Lane::kBrief),
    Entry<&Runner::Probe>("Probe", Lane::kRun),
    Entry<CheckPath>("CheckPath", Lane::kBrief),
    Entry<SystemInfo>("SystemInfo", Lane::kBrief),
    Entry<Initialize>("Initialize", Lane::kControl),
    Entry<Cancel>("Cancel", Lane::kControl),
    Entry<CancelAll>("CancelAll", Lane::kControl),
    Entry<OpenRunner>("OpenRunner", Lane::kControl),
    Entry<ReplacePolicy>("ReplacePolicy", Lane::kControl),
    Entry<CloseRunner>("CloseRunner", Lane::kControl),
    Entry<&Jobs::StartJob>("StartJob", Lane::kRun),
    Entry<&Jobs::GetJob>("GetJob", Lane::kBrief),
    Entry<&Jobs::WaitJob>("WaitJob", Lane::kWait),
    Entry<&Jobs::ListJobs>("ListJobs", Lane::kBrief),
    Entry<&Jobs::StopJob>("StopJob", Lane::kBrief),
    Entry<&Jobs::RemoveJob>("RemoveJob", Lane::kBrief),
    Entry<&Jobs::ReadOutput>("ReadOutput", Lane::kWait),
    Entry<&Jobs::Tail>("Tail", Lane::kBrief),
    Entry<&Jobs::Interact>("Interact", Lane::kWait),
    Entry<Subscribe>("Subscribe", Lane::kBrief),
    Entry<Unsubscribe>("Unsubscribe", Lane::kBrief),
    Entry<&Jobs::WaitForPort>("WaitForPort", Lane::kWait),
    Entry<&Jobs::CheckPort>("CheckPort", Lane::kBrief),
    Entry<&Jobs::WriteInput>("WriteInput", Lane::kJobInput),
    Entry<&Jobs::ResizeTerminal>("ResizeTerminal", Lane::kJobInput),
    Entry<&Jobs::InterruptTerminal>("InterruptTerminal", Lane::kJobInput),
    Entry<&Jobs::CloseTerminal>("CloseTerminal", Lane::kJobInput),
    Entry<&Files::Stat>("Stat", Lane::kFileRead),
    Entry<&Files::List>("List", Lane::kFileRead),
    Entry<&Files::ReadFile>("ReadFile", Lane::kFileRead),
    Entry<&Files::WriteFile>("WriteFile", Lane::kFileChange),
    Entry<&Files::EditFile>("EditFile", Lane::kFileChange),
    Entry<&Files::ApplyPatch>("ApplyPatch", Lane::kFileChange),
    Entry<&Files::MakeDirectory>("MakeDirectory", Lane::kFileChange),
    Entry<&Files::Copy>("Copy", Lane::kFileChange),
    Entry<&Files::Move>("Move", Lane::kFileChange),
    Entry<&Files::Delete>("Delete", Lane::kFileChange),
    Entry<&Files::StartSearch>("StartSearch", Lane::kWait),
    Entry<&Files::ReadSearch>("ReadSearch", Lane::kWait),
    Entry<&Files::CancelSearch>("CancelSearch", Lane::kBrief),
    Entry<&Stages::Get>("GetStage", Lane::kBrief),
    Entry<&Stages::List>("ListStages", Lane::kBrief),
    Entry<&Stages::Apply>("ApplyStage", Lane::kFileChange),
    Entry<&Stages::Discard>("DiscardStage", Lane::kBrief),
    Entry<&Residents::List>("ListResidents", Lane::kBrief),
    Entry<&Residents::Stop>("StopResident", Lane::kWait),
    Entry<AskForGrant>("AskForGrant", Lane::kWait),
    Entry<PublishResident>("PublishResident", Lane::kBrief),
    Entry<&Held::List>("ListHeld", Lane::kFileRead),
    Entry<&Held::Show>("ShowHeld", Lane::kFileRead),
    Entry<&Held::Accept>("AcceptHeld", Lane::kFileChange),
    Entry<&Held::Discard>("DiscardHeld", Lane::kFileChange),
    Entry<&History::List>("ListHistory", Lane::kFileRead),
    Entry<&History::Get>("GetCheckpoint", Lane::kFileRead),
    Entry<&History::Mark>("Mark", Lane::kFileChange),
    Entry<&History::Undo>("Undo", Lane::kFileChange),
    Entry<&History::Redo>("Redo", Lane::kFileChange),
};

}  // namespace

std::span<const Method> AllMethods() { return kMethods; }

absl::StatusOr<const Method*> FindMethod(absl::string_view name) {
  constexpr size_t kLongestShown = 80;
  const Method* method = std::ranges::find(kMethods, name, &Method::name);
  if (method != std::end(kMethods)) return method;
  return absl::UnimplementedError(absl::StrCat(
      "there is no method '", name.substr(0, kLongestShown), "'; there are ",
      absl::StrJoin(kMethods, ", ", [](std::string* out, const Method& known) {
        absl::StrAppend(out, known.name);
      })));
}

}  // namespace bailiff::serve
