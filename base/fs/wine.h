#ifndef BAILIFF_BASE_FS_WINE_H_
#define BAILIFF_BASE_FS_WINE_H_

// For Windows sources only.

#include "base/win32.h"

namespace bailiff::win32 {

// No level or guarantee depends on this: the probe alone decides.
inline bool UnderWine() {
  return GetProcAddress(GetModuleHandleW(L"ntdll.dll"), "wine_get_version") !=
         nullptr;
}

}  // namespace bailiff::win32

#endif  // BAILIFF_BASE_FS_WINE_H_
