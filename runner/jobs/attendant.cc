#include "runner/jobs/attendant.h"

#include <memory>
#include <thread>
#include <utility>

#include "runner/jobs/keeper/channel.h"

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
  std::stop_source withdrawn;
  const std::stop_callback on_stop(stop, [&] { line->channel.HangUp(); });
  Question question;
  while (line->channel.Receive(question, absl::InfiniteFuture()).ok()) {
    std::exchange(withdrawn, std::stop_source()).request_stop();
    if (!question.has_request()) continue;
    std::thread([line, approve, question, token = withdrawn.get_token()] {
      Answer answer;
      answer.set_id(question.id());
      answer.set_approved(approve(question.request(), token));
      const std::lock_guard lock(line->send_mutex);
      line->channel.Send(answer, absl::Now() + kPatience).IgnoreError();
    }).detach();
  }
  line->channel.HangUp();
  withdrawn.request_stop();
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
  tasks_.Spawn([this, replied, id = job.id(),
                line = std::make_shared<Line>(*std::move(channel))](
                   const std::stop_token& shutdown) {
    Reply late;
    if (replied ||
        line->channel.Receive(late, absl::InfiniteFuture(), shutdown).ok()) {
      AnswerQuestions(line, approve_, shutdown);
    }
    Detach(id);
  });
}

void Attendant::Detach(const std::string& id) {
  const std::lock_guard lock(mutex_);
  attached_.erase(id);
}

}  // namespace bailiff::jobs
