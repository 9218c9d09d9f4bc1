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

absl::StatusOr<AccessList> ReadStationList() {
  void* raw = nullptr;
  const DWORD error = GetSecurityInfo(
      GetProcessWindowStation(), SE_WINDOW_OBJECT, DACL_SECURITY_INFORMATION,
      nullptr, nullptr, nullptr, nullptr, &raw);
  if (error != ERROR_SUCCESS) {
    return Error(error, "read the window station's access list");
  }
  const SecurityData descriptor(raw, LocalFree);
  // No list means open to all. A list of Bailiff's would shut the user out.
  if (DaclOf(descriptor) == nullptr) {
    return absl::FailedPreconditionError(
        "the window station has no access list");
  }
  return AccessList(DaclOf(descriptor));
}

absl::Status WriteStationList(const AccessList& list) {
  ASSIGN_OR_RETURN(const std::wstring name, WindowStationName());
  ASSIGN_OR_RETURN(std::vector<char> bytes, list.Build());
  const HWINSTA opened =
      OpenWindowStationW(name.c_str(), FALSE, READ_CONTROL | WRITE_DAC);
  if (opened == nullptr) return LastError("open the window station");
  const std::shared_ptr<void> station(opened, CloseWindowStation);
  const DWORD error = SetSecurityInfo(
      opened, SE_WINDOW_OBJECT, DACL_SECURITY_INFORMATION, nullptr, nullptr,
      reinterpret_cast<ACL*>(bytes.data()), nullptr);
  return error == ERROR_SUCCESS
             ? absl::OkStatus()
             : Error(error, "write the window station's access list");
}

bool HasAll(const AccessList& list, const Aces& aces) {
  return std::ranges::all_of(aces, [&](const std::string& ace) {
    return list.Has(ace).value_or(false);
  });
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

absl::Status GuardWindowStation() {
  USEROBJECTFLAGS station{};
  RETURN_IF_ERROR(
      Check(GetUserObjectInformationW(GetProcessWindowStation(), UOI_FLAGS,
                                      &station, sizeof station, nullptr),
            "examine the window station"));
  ASSIGN_OR_RETURN(const std::string user, UserSid());
  const Aces aces =
      WindowStationEntries(user, (station.dwFlags & WSF_VISIBLE) != 0);
  ASSIGN_OR_RETURN(AccessList list, ReadStationList());
  if (HasAll(list, aces)) return absl::OkStatus();
  for (const std::string& ace : aces) RETURN_IF_ERROR(list.Add(ace));
  RETURN_IF_ERROR(WriteStationList(list));
  ASSIGN_OR_RETURN(list, ReadStationList());
  return HasAll(list, {aces.front()})
             ? absl::OkStatus()
             : absl::InternalError("the window station did not keep a denial");
}

}  // namespace bailiff::win32
