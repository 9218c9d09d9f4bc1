#include "services/jobs/interaction.h"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/status_macros.h"
#include "re2/re2.h"
#include "services/jobs/live/waiting.h"
#include "services/jobs/output_search.h"
#include "services/jobs/screen/screen.h"

namespace bailiff::jobs {
namespace {

using Cause = v1::InteractResponse::Cause;

constexpr uint64_t kDefaultQuietMs = 500;
constexpr uint64_t kDefaultInteractionMs = 10'000;
constexpr size_t kMaxTypedBytes = 1 << 20;
// Between looks at a terminal that keeps printing.
constexpr absl::Duration kLookPause = absl::Milliseconds(15);
// After a match, for the rest of what was being drawn.
constexpr absl::Duration kSettleTime = absl::Milliseconds(40);

// Or a wait for "done" would end at the echo of "make && echo done".
std::string WithoutEcho(absl::string_view shown, absl::string_view typed) {
  std::vector<absl::string_view> lines = absl::StrSplit(shown, '\n');
  auto next = lines.begin();
  for (absl::string_view line :
       absl::StrSplit(typed, absl::ByAnyChar("\r\n"), absl::SkipWhitespace())) {
    line = absl::StripAsciiWhitespace(line);
    const auto echo = std::find_if(next, lines.end(), [&](const auto& seen) {
      // A short answer ends many lines by chance.
      return (line.size() > 3 || &seen == lines.data()) &&
             absl::EndsWith(absl::StripTrailingAsciiWhitespace(seen), line);
    });
    if (echo != lines.end()) {
      *echo = "";
      next = echo + 1;
    } else if (lines.size() == 1) {
      // The echo may be under way.
      const absl::string_view seen = lines[0];
      for (size_t size = std::min(line.size(), seen.size()); size > 0; --size) {
        if (absl::EndsWith(seen, line.substr(0, size))) return "";
      }
    }
  }
  return absl::StrJoin(lines, "\n");
}

class Interaction {
 public:
  Interaction(Tracker& tracker, v1::JobRecord record,
              const v1::InteractRequest& request, const std::stop_token& stop)
      : tracker_(tracker),
        record_(std::move(record)),
        request_(request),
        stop_(stop),
        pattern_("(?m)" + request.wait_for(), RE2::Quiet),
        deadline_(MillisecondsFromNow(request.has_timeout_ms()
                                          ? request.timeout_ms()
                                          : kDefaultInteractionMs)) {}

  absl::StatusOr<v1::InteractResponse> Run() {
    if (TypesAnything(request_)) RETURN_IF_ERROR(Type());
    ASSIGN_OR_RETURN(Cause cause, Wait());
    if (cause == v1::InteractResponse::MATCHED) {
      RETURN_IF_ERROR(
          tracker_.Await(record_, {}, absl::Now() + kSettleTime, stop_)
              .status());
    }
    Look look;
    look.set_whole(request_.whole_screen());
    look.set_take(true);
    ASSIGN_OR_RETURN(Reply last, See(look));
    if (cause != v1::InteractResponse::MATCHED &&
        IsFinal(last.status().job().state())) {
      cause = v1::InteractResponse::JOB_ENDED;
    }
    v1::InteractResponse response;
    response.set_cause(cause);
    *response.mutable_view() = std::move(*last.mutable_view());
    *response.mutable_job() = Presented(last.status().job());
    return response;
  }

 private:
  absl::StatusOr<Reply> Ask(const Call& call) {
    ASSIGN_OR_RETURN(Reply reply, tracker_.Command(record_, call, stop_));
    if (reply.has_view()) return reply;
    return absl::FailedPreconditionError(
        "an earlier release started this job, and keeps no screen for it. "
        "Write its input and read its output instead");
  }

  absl::Status Type() {
    Call call;
    call.mutable_type()->set_text(request_.text());
    *call.mutable_type()->mutable_keys() = request_.keys();
    const absl::StatusOr<Reply> reply = Ask(call);
    if (absl::IsFailedPrecondition(reply.status()) &&
        tracker_.Observe(record_, stop_).ok() &&
        IsFinal(record_.job().state())) {
      return absl::FailedPreconditionError(
          "the job has ended, so nothing was typed. A call with nothing to "
          "type gives what it left");
    }
    RETURN_IF_ERROR(reply.status());
    typed_at_ = reply->status().job().stdout_bytes();
    return absl::OkStatus();
  }

  absl::StatusOr<Reply> See(const Look& look) {
    Call call;
    *call.mutable_look() = look;
    absl::StatusOr<Reply> live = Ask(call);
    if (!absl::IsFailedPrecondition(live.status())) return live;
    Reply reply;
    ASSIGN_OR_RETURN(*reply.mutable_status(), tracker_.Observe(record_, stop_));
    const v1::Job& job = reply.status().job();
    if (!IsFinal(job.state())) return live;
    if (const std::optional<LastScreen> last = tracker_.ScreenOf(job.id())) {
      *reply.mutable_view() = look.whole() ? last->whole() : last->untaken();
      return reply;
    }
    // Only the keeper knew the job's secrets, so no screen can be drawn now.
    reply.mutable_view()->set_cut(job.stdout_bytes() > 0);
    return reply;
  }

  bool Matches(const Reply& seen) const {
    if (typed_at_ == seen.status().job().stdout_bytes()) return false;
    const std::string text =
        seen.view().screen() ? seen.view().text()
                             : WithoutEcho(seen.view().text(), request_.text());
    // A prompt is matched with the space after it, and without.
    return RE2::PartialMatch(text, pattern_) ||
           RE2::PartialMatch(
               std::string(absl::StripTrailingAsciiWhitespace(text)), pattern_);
  }

  absl::StatusOr<Cause> Wait() {
    const bool for_pattern = !request_.wait_for().empty();
    Look look;
    if (typed_at_) look.set_since(*typed_at_);
    // Quiet needs no text.
    if (!for_pattern) look.set_since(UINT64_MAX);
    look.set_whole(request_.whole_screen() && !typed_at_);
    while (true) {
      ASSIGN_OR_RETURN(const Reply seen, See(look));
      const v1::Job& job = seen.status().job();
      if (for_pattern && Matches(seen)) return v1::InteractResponse::MATCHED;
      if (IsFinal(job.state())) return v1::InteractResponse::JOB_ENDED;
      if (absl::Now() >= deadline_) return v1::InteractResponse::TIMED_OUT;
      // With nothing typed and nothing new, there is still something to await.
      const bool may_rest =
          !for_pattern && (typed_at_ || request_.whole_screen() ||
                           job.stdout_bytes() > seen.taken_bytes());
      const absl::Time quiet_at =
          may_rest ? MillisecondsFromNow(request_.has_quiet_ms()
                                             ? request_.quiet_ms()
                                             : kDefaultQuietMs)
                   : absl::InfiniteFuture();
      Milestone more;
      more.set_stdout_beyond(job.stdout_bytes());
      ASSIGN_OR_RETURN(
          const JobStatus next,
          tracker_.Await(record_, more, std::min(quiet_at, deadline_), stop_));
      if (next.job().stdout_bytes() == job.stdout_bytes() &&
          absl::Now() >= quiet_at) {
        return v1::InteractResponse::QUIET;
      }
      RETURN_IF_ERROR(Pause(absl::Now() + kLookPause, stop_));
    }
  }

  Tracker& tracker_;
  v1::JobRecord record_;
  const v1::InteractRequest& request_;
  const std::stop_token& stop_;
  const RE2 pattern_;
  const absl::Time deadline_;
  // How much output there was then.
  std::optional<uint64_t> typed_at_;
};

}  // namespace

absl::Status CheckInteraction(const v1::InteractRequest& request) {
  if (request.ByteSizeLong() > kMaxTypedBytes) {
    return absl::InvalidArgumentError("one call types at most 1 MiB");
  }
  Screen keyboard({});
  for (const std::string& key : request.keys()) {
    RETURN_IF_ERROR(keyboard.KeyBytes(key).status());
  }
  return CheckPattern("wait_for", RE2(request.wait_for(), RE2::Quiet));
}

absl::StatusOr<v1::InteractResponse> Interact(
    Tracker& tracker, v1::JobRecord record, const v1::InteractRequest& request,
    const std::stop_token& stop) {
  if (!record.job().has_terminal()) {
    return absl::FailedPreconditionError("the job has no terminal");
  }
  if (stop.stop_requested()) return WaitError(stop);
  return Interaction(tracker, std::move(record), request, stop).Run();
}

}  // namespace bailiff::jobs
