#ifndef BAILIFF_SERVICES_RUNNER_EXECUTION_H_
#define BAILIFF_SERVICES_RUNNER_EXECUTION_H_

#include <utility>

#include "bailiff/runner.h"
#include "runner/engine/engine.h"

namespace bailiff {

// A host's options, as the engine takes them.
inline Execution ExecutionFor(const v1::RunRequest& request,
                              RunOptions options) {
  Input input = NoInput{};
  if (options.input) input = InputHandle{*options.input};
  if (request.has_stdin_bytes()) input = InputBytes{request.stdin_bytes()};
  return {.input = std::move(input),
          .listener = std::move(options.listener),
          .progress = std::move(options.progress),
          .patient_listener = options.patient_listener,
          .publish_ports = options.publish_ports,
          .stop = std::move(options.stop),
          .approve = std::move(options.approve)};
}

}  // namespace bailiff

#endif  // BAILIFF_SERVICES_RUNNER_EXECUTION_H_
