#include "services/jobs/attendant.h"

#include <memory>
#include <optional>
#include <utility>

#include "runner/engine/host_call.h"
#include "services/jobs/live/channel.h"

namespace bailiff::jobs {
namespace {

// Shared with callbacks, which may outlast the runner.
struct Line {
  explicit Line(Channel connected) : channel(std::move(connected)) {}

  Channel channel;
  std::mutex send_mutex;
};

// The supervisor holds the time limit, and withdraws a question that passes it.
void AnswerQuestions(const std::shared_ptr<Line>& line,
                     const ApprovalCallback& approve,
                     const std::stop_token& stop) {
  const std::stop_callback on_stop(stop, [&] { line->channel.HangUp(); });
  std::optional<HostCall> asking;
  Question question;
  while (line->channel.Receive(question, absl::InfiniteFuture()).ok()) {
    asking.reset();
    if (!question.has_request()) continue;
    asking.emplace([line, approve, question](std::stop_token withdrawn) {
      Answer answer;
      answer.set_id(question.id());
      answer.set_approved(approve(question.request(), std::move(withdrawn)));
      const std::lock_guard lock(line->send_mutex);
      return line->channel.Send(answer, absl::Now() + kPatience);
    });
    // With no thread to ask on, this host had better count as gone.
    if (!asking->answer().value_or(absl::OkStatus()).ok()) break;
  }
  line->channel.HangUp();
}

}  // namespace

void Attendant::Attach(const v1::Job& job, const std::stop_token& stop) {
  if (!approve_ || !job.detached() || IsFinal(job.state())) return;
  {
    const std::lock_guard lock(mutex_);
    if (!attached_.insert(job.id()).second) return;
  }
  Call call;
  call.set_attend(true);
  const absl::Time deadline = absl::Now() + kPatience;
  auto channel = Channel::Connect(tracker_.FolderOf(job.id()).socket());
  if (!channel.ok() || !channel->Send(call, deadline, stop).ok()) {
    Detach(job.id());
    return;
  }
  // A slow supervisor is not given up on: the thread waits on for its reply.
  Reply reply;
  const bool replied = channel->Receive(reply, deadline, stop).ok();
  const absl::Status spawned =
      calls_.Spawn([this, replied, id = job.id(),
                    line = std::make_shared<Line>(*std::move(channel))](
                       const std::stop_token& shutdown) {
        Reply late;
        if (replied ||
            line->channel.Receive(late, absl::InfiniteFuture(), shutdown)
                .ok()) {
          AnswerQuestions(line, approve_, shutdown);
        }
        Detach(id);
      });
  if (!spawned.ok()) Detach(job.id());
}

void Attendant::Detach(const std::string& id) {
  const std::lock_guard lock(mutex_);
  attached_.erase(id);
}

}  // namespace bailiff::jobs
