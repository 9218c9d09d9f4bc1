#ifndef BAILIFF_CLI_EXIT_STATUS_H_
#define BAILIFF_CLI_EXIT_STATUS_H_

#include "bailiff/v1/result.pb.h"

namespace bailiff::cli {

inline constexpr int kExitTimedOut = 124;
inline constexpr int kExitOwnError = 125;
inline constexpr int kExitRefused = 126;
inline constexpr int kExitNotFound = 127;
inline constexpr int kExitCancelled = 130;
// As a shell reports a writer that SIGPIPE ended.
inline constexpr int kExitReaderGone = 141;

// Zero only if the command itself exited with zero.
int ExitStatusOf(const v1::RunResult& result);

}  // namespace bailiff::cli

#endif  // BAILIFF_CLI_EXIT_STATUS_H_
