#ifndef BAILIFF_CLI_CONSOLE_SIGNALS_H_
#define BAILIFF_CLI_CONSOLE_SIGNALS_H_

#include <functional>
#include <memory>
#include <stop_token>
#include <utility>

#include "absl/status/statusor.h"

namespace bailiff::cli {

class Signals {
 public:
  // From now on SIGINT, SIGTERM and SIGHUP stop the token in place of ending
  // the program, unless it was started with them ignored, as by nohup. Call it
  // once.
  static absl::StatusOr<Signals> Watch();

  std::stop_token token() const;

  // `handler` is called, on another thread, when the terminal changes size.
  // Once this returns, the handler that it replaces is not running.
  void OnResize(std::function<void()> handler) const;

 private:
  struct State;
  explicit Signals(std::shared_ptr<State> state) : state_(std::move(state)) {}

  std::shared_ptr<State> state_;
};

}  // namespace bailiff::cli

#endif  // BAILIFF_CLI_CONSOLE_SIGNALS_H_
