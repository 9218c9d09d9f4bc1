#include <cstdlib>

#include "absl/synchronization/mutex.h"
#include "cli/dispatch.h"

int main(int argc, char** argv) {
  // Debian's Abseil is built to record every lock that a thread takes.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  // Nothing is buffered, and threads may still be waiting for signals or input.
  std::_Exit(bailiff::cli::Dispatch({argv + (argc > 0 ? 1 : 0), argv + argc}));
}
