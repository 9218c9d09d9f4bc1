#include "sandbox/windows/access/restricted_token.h"

#include <span>

#include "base/status_macros.h"
#include "sandbox/windows/access/security.h"

namespace bailiff::win32 {
namespace {

constexpr char kEveryoneSid[] = "S-1-1-0";
constexpr char kLowIntegritySid[] = "S-1-16-4096";

// Null for a token outside any logon session, as some services have.
absl::StatusOr<SecurityData> LogonSidOf(const Handle& token) {
  DWORD size = 0;
  GetTokenInformation(Raw(token), TokenGroups, nullptr, 0, &size);
  const SecurityData buffer(LocalAlloc(LPTR, size), LocalFree);
  RETURN_IF_ERROR(Check(
      GetTokenInformation(Raw(token), TokenGroups, buffer.get(), size, &size),
      "list the user's groups"));
  const auto* groups = static_cast<const TOKEN_GROUPS*>(buffer.get());
  for (const SID_AND_ATTRIBUTES& group :
       std::span(&groups->Groups[0], groups->GroupCount)) {
    if ((group.Attributes & SE_GROUP_LOGON_ID) == SE_GROUP_LOGON_ID) {
      return SecurityData(buffer, group.Sid);
    }
  }
  return SecurityData();
}

absl::StatusOr<Handle> RestrictOwnToken(const std::vector<std::string>& names) {
  HANDLE raw = nullptr;
  RETURN_IF_ERROR(Check(
      OpenProcessToken(GetCurrentProcess(),
                       TOKEN_DUPLICATE | TOKEN_QUERY | TOKEN_ASSIGN_PRIMARY |
                           TOKEN_ADJUST_DEFAULT | WRITE_DAC,
                       &raw),
      "open this process's token"));
  const Handle own = Own(raw);
  std::vector<SecurityData> sids(1);
  ASSIGN_OR_RETURN(sids[0], LogonSidOf(own));
  for (const std::string& name : names) {
    ASSIGN_OR_RETURN(sids.emplace_back(), ParseSid(name));
  }
  std::vector<SID_AND_ATTRIBUTES> restricting;
  for (const SecurityData& sid : sids) {
    if (sid != nullptr) restricting.push_back({sid.get(), 0});
  }
  // LUA_TOKEN takes an elevated host's administrator groups away.
  RETURN_IF_ERROR(Check(
      CreateRestrictedToken(
          Raw(own), DISABLE_MAX_PRIVILEGE | LUA_TOKEN | WRITE_RESTRICTED, 0,
          nullptr, 0, nullptr, restricting.size(), restricting.data(), &raw),
      "restrict a token"));
  return Own(raw);
}

// The usual default DACL names no restricting SID, so a process could not write
// to its own pipes, events and children, nor to a folder that inherits nothing.
absl::Status SetDefaultDacl(const Handle& token, const std::string& run_sid) {
  ASSIGN_OR_RETURN(const std::string user, UserSid());
  ASSIGN_OR_RETURN(const SecurityData descriptor,
                   ParseDescriptor(absl::StrCat("D:(A;;GA;;;SY)(A;;GA;;;", user,
                                                ")(A;;GA;;;", run_sid, ")")));
  TOKEN_DEFAULT_DACL defaults{DaclOf(descriptor)};
  return Check(
      SetTokenInformation(Raw(token), TokenDefaultDacl, &defaults,
                          sizeof defaults) &&
          // Programs also open their own token, which they can only weaken.
          SetKernelObjectSecurity(Raw(token), DACL_SECURITY_INFORMATION,
                                  descriptor.get()),
      "set a token's default access list");
}

absl::Status LowerIntegrity(const Handle& token) {
  ASSIGN_OR_RETURN(const SecurityData low, ParseSid(kLowIntegritySid));
  TOKEN_MANDATORY_LABEL label{{low.get(), SE_GROUP_INTEGRITY}};
  return Check(SetTokenInformation(Raw(token), TokenIntegrityLevel, &label,
                                   sizeof label + GetLengthSid(low.get())),
               "lower a token's integrity");
}

}  // namespace

absl::StatusOr<Handle> MakeRestrictedToken(
    const std::string& run_sid, const std::vector<std::string>& capabilities) {
  std::vector<std::string> restricting = capabilities;
  restricting.insert(restricting.end(), {run_sid, kEveryoneSid});
  ASSIGN_OR_RETURN(Handle token, RestrictOwnToken(restricting));
  RETURN_IF_ERROR(SetDefaultDacl(token, run_sid));
  RETURN_IF_ERROR(LowerIntegrity(token));
  return token;
}

}  // namespace bailiff::win32
