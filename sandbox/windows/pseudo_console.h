#ifndef BAILIFF_SANDBOX_WINDOWS_PSEUDO_CONSOLE_H_
#define BAILIFF_SANDBOX_WINDOWS_PSEUDO_CONSOLE_H_

#include <memory>
#include <mutex>
#include <thread>

#include "absl/status/statusor.h"
#include "base/handle.h"
#include "base/win32.h"
#include "sandbox/input.h"

namespace bailiff::win32 {

// A ConPTY. Every command gets one, also when its streams are pipes: on the
// host's console it could type for the user, and under a restricted token
// programs often fail to make a console of their own.
class PseudoConsole final : public TerminalControl {
 public:
  // The screen is drawn to `output`, which has to be read or closed.
  static absl::StatusOr<std::shared_ptr<PseudoConsole>> Create(
      const v1::TerminalSize& size, const Handle& output);
  ~PseudoConsole() override { Close(); }

  // For starting a process, before anybody can hang up.
  HPCON native() const { return console_; }
  // A pipe to type into.
  absl::StatusOr<Handle> Keyboard() const;

  absl::Status Resize(const v1::TerminalSize& size) override;
  // Each attached process gets CTRL_CLOSE_EVENT.
  void HangUp() override;
  // Hangs up and waits. The reading end of `output` must be closed first.
  void Close();

 private:
  std::mutex mutex_;
  HPCON console_ = nullptr;
  // The console ends when its last keyboard closes.
  Handle keyboard_;
  std::thread closer_;
};

}  // namespace bailiff::win32

#endif  // BAILIFF_SANDBOX_WINDOWS_PSEUDO_CONSOLE_H_
