#ifndef BAILIFF_CLI_SIGNALS_H_
#define BAILIFF_CLI_SIGNALS_H_

#include <functional>
#include <stop_token>

#include "absl/status/statusor.h"

namespace bailiff::cli {

// From now on SIGINT, SIGTERM and SIGHUP stop the token in place of ending the
// program, unless it was started with them ignored, as by nohup. Call it once.
// `on_resize` is called, on another thread, when the terminal changes size.
absl::StatusOr<std::stop_token> WatchSignals(
    std::function<void()> on_resize = nullptr);

}  // namespace bailiff::cli

#endif  // BAILIFF_CLI_SIGNALS_H_
