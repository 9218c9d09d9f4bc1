#include "serve/service.h"

#include <atomic>
#include <utility>

#include "base/status_macros.h"
#include "base/threads/pool.h"
#include "google/protobuf/descriptor.h"
#include "serve/call_context.h"

namespace bailiff::serve {
namespace {

constexpr size_t kWaitThreads = 256;
constexpr size_t kBriefThreads = 32;

bool StartsAttachedJob(const google::protobuf::Message& request) {
  return request.GetDescriptor() == v1::StartJobRequest::descriptor() &&
         !static_cast<const v1::StartJobRequest&>(request).detached();
}

// Calls with the same strand are made in order. Empty for none.
std::string StrandOf(Lane lane, const google::protobuf::Message& request,
                     const HostedRunner& hosted) {
  if (lane == Lane::kJobInput) {
    return "job " +
           request.GetReflection()->GetString(
               request, request.GetDescriptor()->FindFieldByName("job_id"));
  }
  const bool asks = hosted.policy.settings().file_change_verdict() == v1::ASK;
  if (lane == Lane::kFileChange || (lane == Lane::kFileRead && !asks)) {
    return "files " + hosted.spec.id;
  }
  return "";
}

}  // namespace

struct Service::State {
  State(const Policy& policy, ServiceOptions given,
        std::shared_ptr<Client> peer)
      : options(std::move(given)),
        client(std::move(peer)),
        runners(policy, options, client),
        run_lane(options.max_concurrent_runs) {}

  // Lets go of the runner first, so that closing one is over once answered.
  Answer Handle(const Call& call, std::shared_ptr<HostedRunner>&& runner,
                std::stop_token stop) {
    const std::shared_ptr<HostedRunner> hosted = std::move(runner);
    Answer answer = call.method->handle({.service = options,
                                         .client = client,
                                         .calls = calls,
                                         .subscriptions = subscriptions,
                                         .runners = runners,
                                         .id = call.id.value_or(""),
                                         .options = call.options,
                                         .hosted = *hosted,
                                         .stop = std::move(stop)},
                                        *call.request);
    if (StartsAttachedJob(*call.request)) --hosted->attached_starts;
    return answer;
  }

  ThreadPool& PoolOf(Lane lane) {
    if (lane == Lane::kRun) return run_lane;
    // A strand keeps its order only within one pool.
    const bool waits = lane == Lane::kWait || lane == Lane::kFileChange ||
                       lane == Lane::kFileRead;
    return waits ? wait_lane : brief_lane;
  }

  const ServiceOptions options;
  const std::shared_ptr<Client> client;
  Runners runners;
  Subscriptions subscriptions;
  // Labelled with their ids, and grouped by runner.
  CallRegistry calls;
  std::atomic<bool> cancelled = false;
  // Last, so that their threads end before the rest goes.
  ThreadPool run_lane;
  ThreadPool wait_lane{kWaitThreads};
  ThreadPool brief_lane{kBriefThreads};
};

absl::StatusOr<std::unique_ptr<Service>> Service::Create(
    const Policy& policy, ServiceOptions options,
    std::shared_ptr<Client> client) {
  if (options.max_concurrent_runs == 0) {
    return absl::InvalidArgumentError(
        "at least one run must be allowed at a time");
  }
  auto state =
      std::make_unique<State>(policy, std::move(options), std::move(client));
  RETURN_IF_ERROR(state->runners.OpenFirst());
  return std::unique_ptr<Service>(new Service(std::move(state)));
}

Service::Service(std::unique_ptr<State> state) : state_(std::move(state)) {}

Service::~Service() { CancelEverything(); }

void Service::Start(Call call, Done done) {
  State& state = *state_;
  auto hosted = state.runners.Find(call.options.runner_id());
  if (!hosted.ok()) return done(hosted.status());
  if (state.cancelled)
    return done(absl::CancelledError("the server is stopping"));
  const Lane lane = call.method->lane;
  if (lane == Lane::kControl)
    return done(state.Handle(call, *std::move(hosted), {}));

  std::string strand = StrandOf(lane, *call.request, **hosted);
  if (StartsAttachedJob(*call.request)) ++(*hosted)->attached_starts;
  CallRegistry::Label label{call.id, call.options.runner_id()};
  const auto task = state.calls.Defer(
      std::move(label),
      [&state, call = std::move(call), hosted = *std::move(hosted),
       done = std::move(done)](const std::stop_token& stop) mutable {
        done(state.Handle(call, std::move(hosted), stop));
      });
  // A cancellation since the check above may have missed this call.
  if (state.cancelled) return CancelEverything();
  if (!state.PoolOf(lane).Submit(task, std::move(strand)).ok()) task();
}

std::future<Answer> Service::Start(Call call) {
  const auto promise = std::make_shared<std::promise<Answer>>();
  std::future<Answer> future = promise->get_future();
  Start(std::move(call),
        [promise](Answer answer) { promise->set_value(std::move(answer)); });
  return future;
}

Answer Service::Perform(absl::string_view name,
                        const google::protobuf::Message& request) {
  ASSIGN_OR_RETURN(const Method* const method, FindMethod(name));
  Call call{.method = method, .request = method->new_request()};
  call.request->CopyFrom(request);
  return Start(std::move(call)).get();
}

void Service::CancelEverything() {
  state_->cancelled = true;
  state_->calls.CancelAll();
}

}  // namespace bailiff::serve
