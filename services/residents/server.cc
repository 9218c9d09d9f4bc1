#include "services/residents/server.h"

#include <atomic>
#include <mutex>
#include <utility>
#include <vector>

#include "base/status_macros.h"
#include "base/thread.h"
#include "base/threads/call_registry.h"
#include "services/jobs/live/private_files.h"
#include "services/jobs/live/waiting.h"
#include "services/residents/line.h"
#include "services/residents/resident.h"
#include "services/residents/served_run.h"

namespace bailiff::residents {
namespace {

class Server {
 public:
  Server(std::unique_ptr<Resident> resident, jobs::ChannelListener listener,
         std::string socket)
      : resident_(std::move(resident)),
        listener_(std::move(listener)),
        socket_(std::move(socket)) {}

  // On a thread that only the process's end may stop.
  absl::Status EndWith(const std::shared_ptr<jobs::Channel>& starter) {
    ASSIGN_OR_RETURN(
        std::thread watcher, StartThread([this, starter] {
          jobs::Call any;
          starter->Receive(any, absl::InfiniteFuture()).IgnoreError();
          End(Resident::Ending::kStopped, nullptr);
        }));
    watcher.detach();
    return absl::OkStatus();
  }

  void Run() {
    while (!stop_.stop_requested() && absl::Now() < resident_->IdleAt()) {
      const absl::Status knock =
          jobs::AwaitReady(listener_.native(), jobs::Readiness::kRead,
                           resident_->IdleAt(), stop_.get_token());
      if (knock.ok()) Accept();
    }
    Reply last;
    *last.mutable_resident() = resident_->Describe();
    resident_->End(ending_);
    jobs::RemoveFile(socket_).IgnoreError();
    calls_.Close();
    *last.mutable_resident()->mutable_quarantined() =
        resident_->Describe().quarantined();
    for (const std::shared_ptr<Line>& line : stoppers_)
      line->Send(last).IgnoreError();
  }

 private:
  void Accept() {
    absl::StatusOr<jobs::Channel> channel = listener_.Accept();
    if (!channel.ok()) {
      // Out of descriptors, most likely. Trying again at once would spin.
      return jobs::Pause(absl::Now() + absl::Milliseconds(100), {})
          .IgnoreError();
    }
    calls_
        .Spawn([this, line = std::make_shared<Line>(*std::move(channel))](
                   const std::stop_token& ends) { Answer(line, ends); })
        .IgnoreError();
  }

  void Answer(const std::shared_ptr<Line>& line, const std::stop_token& ends) {
    for (Call call;
         line->channel().Receive(call, absl::InfiniteFuture(), ends).ok();) {
      if (call.stop()) return End(Resident::Ending::kStopped, line);
      if (call.has_plan() && !resident_->IsWhole()) {
        End(Resident::Ending::kBroken, nullptr);
        // The caller finds it gone, and starts another.
        return jobs::Pause(absl::InfiniteFuture(), ends).IgnoreError();
      }
      if (call.has_execute() && IsOwn(call.execute().ticket().identity())) {
        return ServeRun(*resident_, std::move(*call.mutable_execute()), line,
                        ends);
      }
      const absl::StatusOr<Reply> reply = ReplyTo(call);
      line->Send(reply.ok() ? *reply : ErrorReply(reply.status()), ends)
          .IgnoreError();
    }
  }

  absl::StatusOr<Reply> ReplyTo(const Call& call) {
    if (call.has_execute()) {
      return absl::AbortedError(
          "the resident was replaced before the command began");
    }
    Reply reply;
    if (call.has_plan() && !IsOwn(call.plan().identity())) {
      *reply.mutable_other_identity() = resident_->identity();
    } else if (call.plan().has_request()) {
      ASSIGN_OR_RETURN(*reply.mutable_planned(), resident_->Plan(call.plan()));
    } else {
      if (call.has_widen()) RETURN_IF_ERROR(resident_->Widen(call.widen()));
      *reply.mutable_resident() = resident_->Describe();
    }
    return reply;
  }

  bool IsOwn(const Identity& identity) const {
    return identity.policy_digest() == resident_->identity().policy_digest() &&
           identity.setting() == resident_->identity().setting();
  }

  void End(Resident::Ending ending, std::shared_ptr<Line> stopper) {
    const std::lock_guard lock(mutex_);
    if (stopper != nullptr) stoppers_.push_back(std::move(stopper));
    ending_ = ending;
    stop_.request_stop();
  }

  const std::unique_ptr<Resident> resident_;
  jobs::ChannelListener listener_;
  const std::string socket_;
  CallRegistry calls_;
  std::stop_source stop_;
  std::atomic<Resident::Ending> ending_ = Resident::Ending::kIdle;
  std::mutex mutex_;
  std::vector<std::shared_ptr<Line>> stoppers_;
};

absl::StatusOr<Server*> Open(
    const absl::StatusOr<std::shared_ptr<const Scope>>& scope,
    const std::string& owner_key, const std::string& name, Handle temp) {
  RETURN_IF_ERROR(scope.status());
  const Directory directory(jobs::Site::Of(**scope, owner_key));
  ASSIGN_OR_RETURN(auto resident,
                   Resident::Create(*scope, directory, name, std::move(temp)));
  ASSIGN_OR_RETURN(auto listener,
                   jobs::ChannelListener::Open(directory.SocketOf(name)));
  // Threads that were given up may use it until the process exits.
  static Server* const server = new Server(
      std::move(resident), std::move(listener), directory.SocketOf(name));
  return server;
}

}  // namespace

void Serve(const absl::StatusOr<std::shared_ptr<const Scope>>& scope,
           const jobs::Order& order, Handle temp, jobs::Channel starter) {
  const absl::StatusOr<Server*> server =
      Open(scope, order.owner_key(), order.resident(), std::move(temp));
  // Its closing tells the starter that no process is left.
  const auto line = std::make_shared<jobs::Channel>(std::move(starter));
  absl::Status ready = server.status();
  if (ready.ok() && order.attached()) ready = (*server)->EndWith(line);
  line->Send(jobs::ReplyWith(ready), absl::InfiniteFuture()).IgnoreError();
  if (ready.ok()) (*server)->Run();
}

}  // namespace bailiff::residents
