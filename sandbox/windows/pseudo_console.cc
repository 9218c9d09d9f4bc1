#include "sandbox/windows/pseudo_console.h"

#include <algorithm>
#include <utility>

#include "base/status_macros.h"
#include "base/thread.h"

namespace bailiff::win32 {
namespace {

COORD ConsoleSize(const v1::TerminalSize& size) {
  const auto side = [](uint32_t asked, uint32_t otherwise) {
    return static_cast<SHORT>(asked == 0 ? otherwise
                                         : std::min<uint32_t>(asked, MAXSHORT));
  };
  return {side(size.columns(), 80), side(size.rows(), 24)};
}

absl::Status CheckResult(HRESULT result, absl::string_view what) {
  return SUCCEEDED(result) ? absl::OkStatus() : Error(result, what);
}

}  // namespace

absl::StatusOr<std::shared_ptr<PseudoConsole>> PseudoConsole::Create(
    const v1::TerminalSize& size, const Handle& output) {
  ASSIGN_OR_RETURN(Pipe keys, Pipe::Create());
  auto made = std::make_shared<PseudoConsole>();
  RETURN_IF_ERROR(
      CheckResult(CreatePseudoConsole(ConsoleSize(size), Raw(keys.read),
                                      Raw(output), 0, &made->console_),
                  "make a console"));
  made->keyboard_ = std::move(keys.write);
  return made;
}

absl::StatusOr<Handle> PseudoConsole::Keyboard() const {
  return Handle::Duplicate(keyboard_.get());
}

absl::Status PseudoConsole::Resize(const v1::TerminalSize& size) {
  const std::lock_guard lock(mutex_);
  if (console_ == nullptr) {
    return absl::FailedPreconditionError("the terminal has closed");
  }
  return CheckResult(ResizePseudoConsole(console_, ConsoleSize(size)),
                     "resize the terminal");
}

void PseudoConsole::HangUp() {
  const std::lock_guard lock(mutex_);
  if (console_ == nullptr) return;
  // Before Windows 11 24H2 the call waits for the processes to end, and for the
  // last output to be read. Without a thread, that is left to `Close`.
  absl::StatusOr<std::thread> closer =
      StartThread([console = console_] { ClosePseudoConsole(console); });
  if (!closer.ok()) return;
  closer_ = *std::move(closer);
  console_ = nullptr;
}

void PseudoConsole::Close() {
  const std::lock_guard lock(mutex_);
  keyboard_.Close();
  if (console_ != nullptr) ClosePseudoConsole(std::exchange(console_, nullptr));
  if (closer_.joinable()) closer_.join();
}

}  // namespace bailiff::win32
