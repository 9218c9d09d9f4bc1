#include "runner/engine/keeping.h"

#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/clock.h"
#include "base/utf8.h"
#include "runner/redact/named_secrets.h"
#include "runner/redact/redactor.h"

namespace bailiff {
namespace {

using checkpoint::Notice;

// It stays on the disk, so it holds no secret whatever the policy masks.
std::string LabelOf(const v1::Plan& plan, const v1::RedactionPolicy& redaction,
                    const internal::Launch& launch) {
  std::string line;
  for (const v1::Step& step : plan.steps()) {
    if (step.has_parent()) continue;
    absl::StrAppend(&line, line.empty() ? "" : "; ", step.text());
  }
  const Redactor redactor(Redactor::Strictest(redaction),
                          VariablesOf(launch.environment()));
  return ToValidUtf8(MaskNamedSecrets(redactor.Mask(line)));
}

Notice::Kind KindOfNotice(const internal::FileQuestion& question) {
  switch (question.kind()) {
    case internal::FileQuestion::WRITE:
      return Notice::Kind::kWrite;
    case internal::FileQuestion::MAKE_NODE:
      return Notice::Kind::kMake;
    case internal::FileQuestion::LINK:
      return Notice::Kind::kLink;
    case internal::FileQuestion::RENAME:
      return question.exchange() ? Notice::Kind::kExchange
                                 : Notice::Kind::kMove;
    case internal::FileQuestion::REMOVE:
      return Notice::Kind::kRemove;
    default:
      return Notice::Kind::kMetadata;
  }
}

}  // namespace

std::unique_ptr<checkpoint::Recorder> RecorderOfRun(
    FileAccess files, const v1::Policy& policy, const v1::Plan& plan,
    const internal::Launch& launch, workspace::ChangeJudge& judge) {
  auto recorder = checkpoint::Recorder::Create(
      {.files = std::move(files),
       .policy = policy.undo(),
       .label = [&] { return LabelOf(plan, policy.redact(), launch); },
       .role_at =
           [&judge](const std::string& path) { return judge.RoleAt(path); }});
  if (recorder) {
    judge.BeforeOwnChange([told = recorder.get()](const std::string& path) {
      told->Before({Notice::Kind::kReplace, path});
    });
  }
  return recorder;
}

internal::FileAnswer AnswerNotice(checkpoint::Recorder& recorder,
                                  const Sandbox::FileCall& call) {
  Notice notice{KindOfNotice(call.question), call.question.path(),
                call.question.from()};
  if (call.file.valid()) notice.file = Stat(call.file).value_or(FileInfo());
  checkpoint::Recorder::Reply reply = recorder.Before(notice);
  internal::FileAnswer answer;
  if (reply.proceed) answer.set_action(internal::FileAnswer::PROCEED);
  if (reply.crosses) answer.set_action(internal::FileAnswer::FAIL_CROSSING);
  answer.set_unnoticed(std::move(reply.unnoticed));
  return answer;
}

void AwaitRest(checkpoint::Recorder& recorder, const Sandbox& sandbox) {
  // By then it is somebody else who has the workspace's lock.
  const absl::Time deadline = SteadyNow() + absl::Seconds(1);
  while (!recorder.IsAtRest() && !sandbox.HasQuestion() &&
         SteadyNow() < deadline) {
    absl::SleepFor(absl::Microseconds(200));
  }
}

v1::UndoReport ReportWithoutBroker(const Scope& scope) {
  v1::UndoReport report;
  if (scope.policy.settings().undo().enabled()) {
    report.set_failure(
        "this sandbox lacks CHANGES_JUDGED, so no change is seen. To do "
        "without, add: undo { enabled: false }");
  }
  return report;
}

}  // namespace bailiff
