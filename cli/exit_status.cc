#include "cli/exit_status.h"

namespace bailiff::cli {

int ExitStatusOf(const v1::RunResult& result) {
  constexpr int kSignalBase = 128;
  constexpr int kKillSignal = 9;
  switch (result.outcome()) {
    case v1::RunResult::EXITED:
      return result.exit_code();
    case v1::RunResult::SIGNALLED:
    case v1::RunResult::OUTPUT_LIMIT:
    case v1::RunResult::RESOURCE_LIMIT:
      // A command can pass a limit and exit before the signal arrives.
      return kSignalBase +
             (result.has_signal() ? result.signal() : kKillSignal);
    case v1::RunResult::REFUSED:
      return kExitRefused;
    case v1::RunResult::NOT_FOUND:
      return kExitNotFound;
    case v1::RunResult::TIMED_OUT:
    case v1::RunResult::LAUNCH_TIMED_OUT:
      return kExitTimedOut;
    case v1::RunResult::CANCELLED:
      return kExitCancelled;
    default:
      return kExitOwnError;
  }
}

}  // namespace bailiff::cli
