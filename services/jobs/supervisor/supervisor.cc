#include "services/jobs/supervisor/supervisor.h"

#include <cstdio>
#include <functional>
#include <memory>
#include <string>
#include <utility>

#include "base/file.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "runner/engine/engine.h"
#include "services/jobs/live/job_server.h"
#include "services/jobs/live/live_job.h"
#include "services/jobs/live/private_files.h"
#include "services/jobs/supervisor/approval_relay.h"
#include "services/jobs/supervisor/process.h"
#include "services/residents/remote_run.h"
#include "services/residents/server.h"

namespace bailiff {
namespace {

constexpr int kOwnFailure = 125;

absl::StatusOr<std::shared_ptr<const Scope>> ScopeOf(const jobs::Order& order) {
  ASSIGN_OR_RETURN(const Policy policy, Policy::Deserialize(order.policy()));
  Host host{.home = order.host_home()};
  for (int i = 0; i + 1 < order.host_environment_size(); i += 2) {
    host.environment[order.host_environment(i)] = order.host_environment(i + 1);
  }
  ASSIGN_OR_RETURN(
      std::shared_ptr<const Scope> scope,
      Scope::Create(policy, host, order.workspace(), order.owner_key()));
  if (scope->files.workspace_id() !=
      FileId{order.workspace_device(), order.workspace_inode()}) {
    return absl::FailedPreconditionError(
        "the workspace is no longer the folder that the runner was made for");
  }
  return scope;
}

struct Supervision {
  std::shared_ptr<supervisor::ApprovalRelay> relay =
      std::make_shared<supervisor::ApprovalRelay>();
  std::shared_ptr<jobs::LiveJob> job;
  std::unique_ptr<jobs::JobServer> server;
  std::unique_ptr<Engine> engine;
};

absl::Status GetReady(jobs::Order order, Handle temp, Supervision& work) {
  ASSIGN_OR_RETURN(std::shared_ptr<const Scope> scope, ScopeOf(order));
  const jobs::JobFolder folder(order.jobs_directory(),
                               order.assignment().job().id());
  ASSIGN_OR_RETURN(
      work.job,
      jobs::LiveJob::Create(std::move(*order.mutable_assignment()), folder));
  ASSIGN_OR_RETURN(
      work.engine,
      Engine::Create(std::move(scope),
                     {.approve = std::bind_front(
                          &supervisor::ApprovalRelay::Ask, work.relay),
                      .temp = std::move(temp)}));
  ASSIGN_OR_RETURN(
      work.server,
      jobs::JobServer::Start(
          work.job,
          std::bind_front(&supervisor::ApprovalRelay::AddHost, work.relay)));
  return supervisor::StopOnRequest([weak = std::weak_ptr(work.job)] {
    jobs::Call call;
    call.set_stop(true);
    if (const auto job = weak.lock()) job->Serve(call);
  });
}

// True once the host has recorded the job. If it goes first, nothing may run.
bool AwaitGo(jobs::Channel host, const absl::Status& ready) {
  jobs::Call go;
  return host.Send(jobs::ReplyWith(ready), absl::InfiniteFuture()).ok() &&
         ready.ok() && host.Receive(go, absl::InfiniteFuture()).ok();
}

}  // namespace

int SupervisorMain() {
  absl::StatusOr<supervisor::Inheritance> inheritance = supervisor::LeaveHost();
  if (!inheritance.ok()) {
    std::fputs(
        absl::StrCat("bailiff: ", inheritance.status().message(), "\n").c_str(),
        stderr);
    return kOwnFailure;
  }
  jobs::Channel host(std::move(inheritance->orders));
  jobs::Order order;
  if (!host.Receive(order, absl::InfiniteFuture()).ok()) return kOwnFailure;
  if (!order.resident().empty()) {
    residents::Serve(ScopeOf(order), order, std::move(inheritance->temp),
                     std::move(host));
    return 0;
  }
  Supervision work;
  if (!AwaitGo(std::move(host), GetReady(std::move(order),
                                         std::move(inheritance->temp), work))) {
    if (work.job != nullptr) work.job->Abandon();
    return kOwnFailure;
  }
  work.job->Run(
      *work.engine,
      {.started = supervisor::ReleaseFreeMemory,
       .amend = [&](v1::RunResult& result) { work.relay->MarkUnasked(result); },
       .in_resident = std::bind_front(
           residents::ExecuteJob,
           std::bind_front(&supervisor::ApprovalRelay::Ask, work.relay))});
  return 0;
}

}  // namespace bailiff
