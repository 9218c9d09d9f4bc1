#include "base/win32.h"
#include "cli/console/console.h"
#include "cli/jobs/keyboard.h"

namespace bailiff::cli {

bool PersonIsThere() {
  DWORD mode = 0;
  return GetConsoleMode(win32::Raw(kStdin), &mode) &&
         GetConsoleMode(win32::Raw(kStderr), &mode);
}

bool WaitForTyping(int milliseconds) {
  const HANDLE console = win32::Raw(kStdin);
  // The console also wakes for the mouse, the focus and keys that come up.
  while (WaitForSingleObject(console, milliseconds) == WAIT_OBJECT_0) {
    INPUT_RECORD event{};
    DWORD count = 0;
    if (!PeekConsoleInputW(console, &event, 1, &count) || count == 0) break;
    if (event.EventType == KEY_EVENT && event.Event.KeyEvent.bKeyDown &&
        event.Event.KeyEvent.uChar.UnicodeChar != 0) {
      return true;
    }
    if (!ReadConsoleInputW(console, &event, 1, &count)) break;
  }
  return false;
}

void DropTypedAhead() { FlushConsoleInputBuffer(win32::Raw(kStdin)); }

}  // namespace bailiff::cli
