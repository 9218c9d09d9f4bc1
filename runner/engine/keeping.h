#ifndef BAILIFF_RUNNER_ENGINE_KEEPING_H_
#define BAILIFF_RUNNER_ENGINE_KEEPING_H_

// Joins a run's broker and judge to its checkpoint.

#include <memory>

#include "bailiff/v1/plan.pb.h"
#include "policy/scope/launch.pb.h"
#include "policy/scope/scope.h"
#include "runner/checkpoints/recorder.h"
#include "runner/workspace/changes/change_judge.h"
#include "sandbox/sandbox.h"

namespace bailiff {

// Null if the policy keeps no checkpoints. Otherwise it and `judge` call each
// other, and neither may be used once the other has gone. The other arguments
// must outlive it.
std::unique_ptr<checkpoint::Recorder> RecorderOfRun(
    FileAccess files, const v1::Policy& policy, const v1::Plan& plan,
    const internal::Launch& launch, workspace::ChangeJudge& judge);

internal::FileAnswer AnswerNotice(checkpoint::Recorder& recorder,
                                  const Sandbox::FileCall& call);

// While processes go on: returns once the last change that was announced has
// been made, so that a checkpoint can be sealed.
void AwaitRest(checkpoint::Recorder& recorder, const Sandbox& sandbox);

// Empty unless the policy wants a checkpoint.
v1::UndoReport ReportWithoutBroker(const Scope& scope);

}  // namespace bailiff

#endif  // BAILIFF_RUNNER_ENGINE_KEEPING_H_
