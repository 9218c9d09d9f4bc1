#include "services/jobs/live/job_screen.h"

#include "absl/strings/str_replace.h"
#include "base/clock.h"
#include "base/status_macros.h"

namespace bailiff::jobs {
namespace {

// Later, the program has given up, and would take an answer for typing.
constexpr absl::Duration kAnswerTime = absl::Seconds(1);
constexpr size_t kMostWaitingAnswerBytes = 1024;

}  // namespace

void JobScreen::Write(absl::string_view bytes) {
  screen_.Write(bytes);
  written_ += bytes.size();
  const std::string fresh = screen_.TakeAnswers();
  if (fresh.empty()) return;
  answers_ = TakeAnswers();
  if (answers_.size() < kMostWaitingAnswerBytes) answers_ += fresh;
  asked_ = SteadyNow();
}

std::string JobScreen::TakeAnswers() {
  std::string answers = std::exchange(answers_, {});
  return SteadyNow() - asked_ < kAnswerTime ? answers : "";
}

absl::StatusOr<std::string> JobScreen::BytesToType(
    const v1::InteractRequest& request) {
  std::string bytes =
      absl::StrReplaceAll(request.text(), {{"\r\n", "\r"}, {"\n", "\r"}});
  for (const std::string& name : request.keys()) {
    ASSIGN_OR_RETURN(const std::string key, screen_.KeyBytes(name));
    bytes += key;
  }
  return bytes;
}

void JobScreen::Show(const Look& look, Reply& reply) {
  *reply.mutable_view() =
      screen_.View(look.has_since() ? look.since() : taken_from_first_,
                   look.whole(), redactor_);
  reply.set_taken_bytes(taken_);
  if (!look.take()) return;
  taken_ = written_;
  if (!screen_.on_second_screen()) taken_from_first_ = written_;
}

LastScreen JobScreen::Last() const {
  LastScreen last;
  *last.mutable_untaken() = screen_.View(taken_from_first_, false, redactor_);
  *last.mutable_whole() = screen_.View(0, true, redactor_);
  return last;
}

}  // namespace bailiff::jobs
