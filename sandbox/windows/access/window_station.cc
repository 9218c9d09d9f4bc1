#include "sandbox/windows/access/window_station.h"

// After <windows.h>.
#include <aclapi.h>

#include <algorithm>
#include <memory>
#include <vector>

#include "base/status_macros.h"
#include "sandbox/windows/access/security.h"

namespace bailiff::win32 {
namespace {

// All that counts as writing to a station, which is all that Windows asks the
// restricting SIDs about.
constexpr DWORD kStationDenied = WINSTA_ACCESSCLIPBOARD | WINSTA_CREATEDESKTOP |
                                 WINSTA_WRITEATTRIBUTES | DELETE | WRITE_DAC |
                                 WRITE_OWNER;
// What Windows grants a service on its own station, less those.
constexpr DWORD kStationGranted = READ_CONTROL | WINSTA_READATTRIBUTES |
                                  WINSTA_ACCESSGLOBALATOMS | WINSTA_EXITWINDOWS;

// All that counts as writing to a desktop: hooks see what the user types.
constexpr DWORD kDesktopDenied =
    DESKTOP_CREATEMENU | DESKTOP_CREATEWINDOW | DESKTOP_HOOKCONTROL |
    DESKTOP_JOURNALPLAYBACK | DESKTOP_JOURNALRECORD | DESKTOP_SWITCHDESKTOP |
    DESKTOP_WRITEOBJECTS | DELETE | WRITE_DAC | WRITE_OWNER;

absl::StatusOr<AccessList> ReadListOf(HANDLE object, const std::string& what) {
  void* raw = nullptr;
  const DWORD error =
      GetSecurityInfo(object, SE_WINDOW_OBJECT, DACL_SECURITY_INFORMATION,
                      nullptr, nullptr, nullptr, nullptr, &raw);
  if (error != ERROR_SUCCESS) {
    return Error(error, "read the access list of " + what);
  }
  const SecurityData descriptor(raw, LocalFree);
  // No list means open to all. A list of Bailiff's would shut the user out.
  if (DaclOf(descriptor) == nullptr) {
    return absl::FailedPreconditionError(what + " has no access list");
  }
  return AccessList(DaclOf(descriptor));
}

bool HasAll(const AccessList& list, const Aces& aces) {
  return std::ranges::all_of(aces, [&](const std::string& ace) {
    return list.Has(ace).value_or(false);
  });
}

// The first of `aces` is the denial.
absl::Status AddEntries(HANDLE object, const std::string& what,
                        const Aces& aces) {
  ASSIGN_OR_RETURN(AccessList list, ReadListOf(object, what));
  if (HasAll(list, aces)) return absl::OkStatus();
  for (const std::string& ace : aces) RETURN_IF_ERROR(list.Add(ace));
  ASSIGN_OR_RETURN(std::vector<char> bytes, list.Build());
  const DWORD error = SetSecurityInfo(
      object, SE_WINDOW_OBJECT, DACL_SECURITY_INFORMATION, nullptr, nullptr,
      reinterpret_cast<ACL*>(bytes.data()), nullptr);
  if (error != ERROR_SUCCESS)
    return Error(error, "write the access list of " + what);
  ASSIGN_OR_RETURN(list, ReadListOf(object, what));
  return HasAll(list, {aces.front()})
             ? absl::OkStatus()
             : absl::InternalError(what + " did not keep a denial");
}

}  // namespace

absl::StatusOr<std::wstring> WindowStationName() {
  wchar_t name[MAX_PATH];
  RETURN_IF_ERROR(
      Check(GetUserObjectInformationW(GetProcessWindowStation(), UOI_NAME, name,
                                      sizeof name, nullptr),
            "name the window station"));
  return name;
}

std::string WindowStationSid() { return CapabilitySid("window station"); }

Aces WindowStationEntries(const std::string& user, bool interactive) {
  const std::string commands = WindowStationSid();
  Aces aces = {Ace("D", "", kStationDenied, commands)};
  // The interactive one admits the logon session, which the token has twice.
  if (interactive) return aces;
  aces.push_back(Ace("A", "", kStationGranted, commands));
  // The host may be admitted only as an administrator, which no command is.
  aces.push_back(Ace("A", "", kStationGranted, user));
  return aces;
}

absl::Status GuardDesktop(const std::wstring& name) {
  // Windows wants the last two with the first two.
  const HDESK opened = OpenDesktopW(
      name.c_str(), 0, FALSE,
      READ_CONTROL | WRITE_DAC | DESKTOP_READOBJECTS | DESKTOP_WRITEOBJECTS);
  if (opened == nullptr) return LastError("open your desktop");
  const std::shared_ptr<void> desktop(opened, CloseDesktop);
  return AddEntries(opened, "your desktop",
                    {Ace("D", "", kDesktopDenied, WindowStationSid())});
}

absl::Status GuardWindowStation() {
  USEROBJECTFLAGS flags{};
  RETURN_IF_ERROR(
      Check(GetUserObjectInformationW(GetProcessWindowStation(), UOI_FLAGS,
                                      &flags, sizeof flags, nullptr),
            "examine the window station"));
  const bool interactive = (flags.dwFlags & WSF_VISIBLE) != 0;
  ASSIGN_OR_RETURN(const std::string user, UserSid());
  ASSIGN_OR_RETURN(const std::wstring name, WindowStationName());
  const HWINSTA opened =
      OpenWindowStationW(name.c_str(), FALSE, READ_CONTROL | WRITE_DAC);
  if (opened == nullptr) return LastError("open the window station");
  const std::shared_ptr<void> station(opened, CloseWindowStation);
  RETURN_IF_ERROR(AddEntries(opened, "the window station",
                             WindowStationEntries(user, interactive)));
  return interactive ? GuardDesktop(L"Default") : absl::OkStatus();
}

}  // namespace bailiff::win32
