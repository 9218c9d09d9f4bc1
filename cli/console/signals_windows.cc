#include <mutex>

#include "base/status_macros.h"
#include "base/thread.h"
#include "base/win32.h"
#include "cli/console/signals.h"
#include "cli/jobs/terminal.h"

namespace bailiff::cli {
namespace {

// A console reports a new size only among its keys, which go to the job.
constexpr DWORD kResizeCheckMs = 200;

// Never freed: Windows calls the handler on a thread of its own, at any time.
constinit std::stop_source* console_stop = nullptr;

BOOL WINAPI OnConsoleEvent(DWORD event) {
  console_stop->request_stop();
  // After any other event Windows ends the program as soon as this returns.
  if (event != CTRL_C_EVENT && event != CTRL_BREAK_EVENT) Sleep(INFINITE);
  return TRUE;
}

std::pair<uint32_t, uint32_t> ColumnsAndRows() {
  const v1::TerminalSize size = OwnTerminalSize().value_or(v1::TerminalSize());
  return {size.columns(), size.rows()};
}

}  // namespace

struct Signals::State {
  [[noreturn]] void FollowSize() {
    for (auto last = ColumnsAndRows();; Sleep(kResizeCheckMs)) {
      const auto now = ColumnsAndRows();
      const std::lock_guard lock(mutex);
      if (std::exchange(last, now) != now && on_resize) on_resize();
    }
  }

  std::stop_source source;
  std::mutex mutex;
  std::function<void()> on_resize;
  bool following = false;
};

absl::StatusOr<Signals> Signals::Watch() {
  const auto state = std::make_shared<State>();
  console_stop = new std::stop_source(state->source);
  RETURN_IF_ERROR(win32::Check(SetConsoleCtrlHandler(OnConsoleEvent, TRUE),
                               "watch for Ctrl-C"));
  return Signals(state);
}

std::stop_token Signals::token() const { return state_->source.get_token(); }

void Signals::OnResize(std::function<void()> handler) const {
  const std::lock_guard lock(state_->mutex);
  state_->on_resize = std::move(handler);
  if (state_->following || !OwnTerminalSize()) return;
  auto follower = StartThread([state = state_] { state->FollowSize(); });
  state_->following = follower.ok();
  if (follower.ok()) follower->detach();
}

}  // namespace bailiff::cli
