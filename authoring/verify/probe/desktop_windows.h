#ifndef BAILIFF_AUTHORING_VERIFY_PROBE_DESKTOP_WINDOWS_H_
#define BAILIFF_AUTHORING_VERIFY_PROBE_DESKTOP_WINDOWS_H_

// Attempts on the user interface. They get rights and never use them, so the
// clipboard is neither read nor changed.

#include <windows.h>

#include "authoring/verify/probe/attempt.h"

namespace bailiff::probe {

Obstacle MakeWindow(Words);
Obstacle OpenTheClipboard(Words);
Obstacle OpenStationWith(DWORD right);
Obstacle OpenDesktopForHooks(Words);
Obstacle FindNoInterfaceLimits(Words);

}  // namespace bailiff::probe

#endif  // BAILIFF_AUTHORING_VERIFY_PROBE_DESKTOP_WINDOWS_H_
