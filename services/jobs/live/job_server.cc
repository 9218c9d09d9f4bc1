#include "services/jobs/live/job_server.h"

#include <utility>

#include "base/status_macros.h"
#include "base/thread.h"

namespace bailiff::jobs {
namespace {

// A reply nearly always fits the socket's buffer, and is sent at once.
constexpr absl::Duration kReplyTime = absl::Seconds(1);
// Out of descriptors, the listener stays readable, and the loop would spin.
constexpr absl::Duration kAcceptPause = absl::Milliseconds(20);

}  // namespace

absl::StatusOr<std::unique_ptr<JobServer>> JobServer::Start(
    std::shared_ptr<LiveJob> job, Attendance attendance) {
  ASSIGN_OR_RETURN(ChannelListener listener,
                   ChannelListener::Open(job->folder()->socket()));
  ASSIGN_OR_RETURN(Doorbell doorbell, Doorbell::Create());
  std::unique_ptr<JobServer> server(
      new JobServer(std::move(job), std::move(attendance), std::move(listener),
                    std::move(doorbell)));
  ASSIGN_OR_RETURN(server->thread_, StartThread([self = server.get()] {
                     self->Loop(self->stop_.get_token());
                   }));
  return server;
}

JobServer::JobServer(std::shared_ptr<LiveJob> job, Attendance attendance,
                     ChannelListener listener, Doorbell doorbell)
    : job_(std::move(job)),
      attendance_(std::move(attendance)),
      listener_(std::move(listener)),
      doorbell_(std::move(doorbell)) {
  job_->SetObserver([this] { doorbell_.Ring(); });
}

JobServer::~JobServer() {
  job_->SetObserver(nullptr);
  stop_.request_stop();
  if (thread_.joinable()) thread_.join();
}

void JobServer::Loop(const std::stop_token& stop) {
  constexpr size_t kListener = 1;
  constexpr size_t kFirstCaller = 2;
  const std::stop_callback on_stop(stop, [this] { doorbell_.Ring(); });
  for (bool last_round = false; !last_round;) {
    std::vector<Handle::Native> handles = {doorbell_.native(),
                                           listener_.native()};
    for (const Caller& caller : callers_) {
      handles.push_back(caller.channel.native());
    }
    const std::vector<bool> readable = AwaitAnyReadable(handles);
    doorbell_.Clear();
    last_round = stop.stop_requested();

    std::vector<Caller> waiting;
    for (size_t i = 0; i < callers_.size(); ++i) {
      if (Advance(callers_[i], readable[kFirstCaller + i])) {
        waiting.push_back(std::move(callers_[i]));
      }
    }
    callers_ = std::move(waiting);
    if (!readable[kListener]) continue;
    if (absl::StatusOr<Channel> channel = listener_.Accept(); channel.ok()) {
      callers_.push_back({*std::move(channel), std::nullopt});
    } else {
      absl::SleepFor(kAcceptPause);
    }
  }
}

bool JobServer::Advance(Caller& caller, bool readable) {
  if (readable) {
    // Nothing follows a call but the caller's leaving.
    if (caller.call) return false;
    Call call;
    const absl::Status got = caller.channel.Receive(call, absl::InfinitePast());
    if (!got.ok()) return absl::IsDeadlineExceeded(got);
    caller.call = std::move(call);
  }
  if (!caller.call) return true;
  const Call& call = *caller.call;
  if (call.has_until() && !job_->Reached(call.until())) return true;
  if (call.attend() && attendance_) {
    attendance_(std::move(caller.channel));
  } else {
    caller.channel.Send(job_->Serve(call), absl::Now() + kReplyTime)
        .IgnoreError();
  }
  return false;
}

}  // namespace bailiff::jobs
