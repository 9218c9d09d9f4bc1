#ifndef BAILIFF_CLI_CONSOLE_RELAY_H_
#define BAILIFF_CLI_CONSOLE_RELAY_H_

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "cli/console/signals.h"
#include "services/jobs/jobs.h"

namespace bailiff::cli {

struct RelayOptions {
  std::string job_id;
  // Where in the job's output to begin.
  uint64_t offset = 0;
  // It counts only when typed at a terminal.
  std::optional<char> detach_key;
  // Whether the end of stdin is typed into the job as the end-of-file key.
  bool pass_end_of_input = false;
};

enum class RelayEnd : uint8_t { kJobEnded, kDetached, kSignalled, kReaderGone };

// Joins this program's terminal to a job's: keys, output and size. It returns
// with the terminal as it was.
absl::StatusOr<RelayEnd> RelayTerminal(Jobs& jobs, const RelayOptions& options,
                                       const Signals& signals);

}  // namespace bailiff::cli

#endif  // BAILIFF_CLI_CONSOLE_RELAY_H_
