#include "base/win32.h"
#include "cli/console/console.h"
#include "cli/jobs/terminal.h"

namespace bailiff::cli {
namespace {

struct ConsoleModes {
  void Apply() const {
    SetConsoleMode(win32::Raw(kStdin), input);
    SetConsoleMode(win32::Raw(kStdout), output);
    SetConsoleCP(input_page);
    SetConsoleOutputCP(output_page);
  }

  DWORD input = 0;
  DWORD output = 0;
  UINT input_page = CP_UTF8;
  UINT output_page = CP_UTF8;
};

constinit ConsoleModes cooked_modes;

}  // namespace

std::optional<v1::TerminalSize> OwnTerminalSize() {
  for (const Handle::Native stream : {kStdout, kStderr}) {
    CONSOLE_SCREEN_BUFFER_INFO screen{};
    if (!GetConsoleScreenBufferInfo(win32::Raw(stream), &screen)) continue;
    v1::TerminalSize size;
    size.set_columns(screen.srWindow.Right - screen.srWindow.Left + 1);
    size.set_rows(screen.srWindow.Bottom - screen.srWindow.Top + 1);
    return size;
  }
  return std::nullopt;
}

RawMode::RawMode()
    : active_(GetConsoleMode(win32::Raw(kStdin), &cooked_modes.input)) {
  if (!active_) return;
  GetConsoleMode(win32::Raw(kStdout), &cooked_modes.output);
  cooked_modes.input_page = GetConsoleCP();
  cooked_modes.output_page = GetConsoleOutputCP();
  ConsoleModes{.input = ENABLE_VIRTUAL_TERMINAL_INPUT,
               .output = cooked_modes.output | ENABLE_PROCESSED_OUTPUT |
                         ENABLE_VIRTUAL_TERMINAL_PROCESSING |
                         DISABLE_NEWLINE_AUTO_RETURN}
      .Apply();
}

RawMode::~RawMode() {
  if (!active_) return;
  if (DWORD mode = 0; GetConsoleMode(win32::Raw(kStdout), &mode)) {
    // A pseudoconsole also asks for keys in a form of its own.
    WriteAll(kStdout, absl::StrCat(kPlainScreen, "\x1b[?9001l")).IgnoreError();
  }
  cooked_modes.Apply();
  // The console's answers to the job's queries must not reach the person's own
  // shell as if they had been typed.
  FlushConsoleInputBuffer(win32::Raw(kStdin));
}

}  // namespace bailiff::cli
