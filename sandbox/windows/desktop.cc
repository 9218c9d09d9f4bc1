#include "sandbox/windows/desktop.h"

#include "base/status_macros.h"
#include "sandbox/windows/access/security.h"
#include "sandbox/windows/access/window_station.h"

// <windows.h> declares this only together with GDI.
extern "C" __declspec(dllimport) HDESK WINAPI
CreateDesktopW(LPCWSTR name, LPCWSTR device, void* mode, DWORD flags,
               ACCESS_MASK access, SECURITY_ATTRIBUTES* attributes);

namespace bailiff::win32 {
namespace {

// Not the rights to show the desktop, or to record or play back input.
constexpr DWORD kDesktopRights = READ_CONTROL | DESKTOP_READOBJECTS |
                                 DESKTOP_WRITEOBJECTS | DESKTOP_ENUMERATE |
                                 DESKTOP_CREATEWINDOW | DESKTOP_CREATEMENU;

}  // namespace

absl::StatusOr<PrivateDesktop> PrivateDesktop::Create(
    const std::string& run_sid) {
  ASSIGN_OR_RETURN(const std::string user, UserSid());
  std::string sddl = absl::StrCat("D:(A;;GA;;;SY)(A;;GA;;;", user, ")");
  if (!run_sid.empty()) {
    absl::StrAppend(&sddl, "(A;;0x", absl::Hex(kDesktopRights), ";;;", run_sid,
                    ")S:(ML;;NW;;;LW)");
  }
  ASSIGN_OR_RETURN(const SecurityData descriptor, ParseDescriptor(sddl));
  SECURITY_ATTRIBUTES attributes = AttributesFor(descriptor);

  ASSIGN_OR_RETURN(const std::wstring station, WindowStationName());
  ASSIGN_OR_RETURN(const std::string random, RandomName());
  const std::wstring name = Wide("bailiff-" + random);
  const HDESK before = GetThreadDesktop(GetCurrentThreadId());
  const HDESK made = CreateDesktopW(name.c_str(), nullptr, nullptr, 0,
                                    kDesktopRights, &attributes);
  if (made == nullptr) return LastError("make a private desktop");
  // The call is documented to move the thread, which is the host's.
  if (GetThreadDesktop(GetCurrentThreadId()) != before) {
    SetThreadDesktop(before);
  }
  return PrivateDesktop{station + (L"\\" + name),
                        std::shared_ptr<void>(made, CloseDesktop)};
}

}  // namespace bailiff::win32
