#include "authoring/verify/probe/desktop_windows.h"

#include "authoring/verify/probe/programs_windows.h"

// Looked up late, or no attempt could start where user32.dll cannot load.
#define USER32(name)                                         \
  reinterpret_cast<decltype(&name)>(reinterpret_cast<void*>( \
      GetProcAddress(GetModuleHandleW(L"user32.dll"), #name)))

namespace bailiff::probe {
namespace {

Obstacle LoadUser32() {
  const Obstacle obstacle = Succeeded(LoadLibraryW(L"user32.dll") != nullptr);
  return obstacle.empty() ? "" : "user32.dll did not load: " + obstacle;
}

}  // namespace

Obstacle MakeWindow(Words) {
  if (Obstacle obstacle = LoadUser32(); !obstacle.empty()) return obstacle;
  return Succeeded(USER32(CreateWindowExW)(0, L"STATIC", L"", 0, 0, 0, 0, 0,
                                           HWND_MESSAGE, nullptr, nullptr,
                                           nullptr) != nullptr);
}

// Another program that has it open for a moment gives the same error.
Obstacle OpenTheClipboard(Words) {
  Obstacle obstacle = LoadUser32();
  if (!obstacle.empty()) return obstacle;
  for (int i = 0; i < 20; ++i, Sleep(10)) {
    obstacle = Succeeded(USER32(OpenClipboard)(nullptr) != 0);
    if (!obstacle.empty()) continue;
    USER32(CloseClipboard)();
    break;
  }
  return obstacle;
}

Obstacle OpenStationWith(DWORD right) {
  if (Obstacle obstacle = LoadUser32(); !obstacle.empty()) return obstacle;
  wchar_t name[MAX_PATH];
  return Succeeded(USER32(GetUserObjectInformationW)(
                       USER32(GetProcessWindowStation)(), UOI_NAME, name,
                       sizeof name, nullptr) != 0 &&
                   USER32(OpenWindowStationW)(name, FALSE, right) != nullptr);
}

Obstacle OpenDesktopForHooks(Words) {
  if (Obstacle obstacle = LoadUser32(); !obstacle.empty()) return obstacle;
  return Succeeded(USER32(OpenDesktopW)(L"Default", 0, FALSE,
                                        DESKTOP_HOOKCONTROL) != nullptr);
}

Obstacle FindNoInterfaceLimits(Words) {
  JOBOBJECT_BASIC_UI_RESTRICTIONS limits = {};
  QueryInformationJobObject(nullptr, JobObjectBasicUIRestrictions, &limits,
                            sizeof limits, nullptr);
  return limits.UIRestrictionsClass == 0 ? "" : "its job object has them";
}

}  // namespace bailiff::probe
