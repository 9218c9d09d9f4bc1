#include "sandbox/windows/access/security.h"

// After <windows.h>.
#include <bcrypt.h>
#include <sddl.h>

#include "absl/strings/escaping.h"
#include "base/path.h"
#include "base/sha256.h"
#include "base/status_macros.h"

namespace bailiff::win32 {

absl::StatusOr<std::string> RandomName() {
  char bytes[16];
  if (BCryptGenRandom(nullptr, reinterpret_cast<UCHAR*>(bytes), sizeof bytes,
                      BCRYPT_USE_SYSTEM_PREFERRED_RNG) < 0) {
    return absl::InternalError("the system gave no random bytes");
  }
  return absl::BytesToHexString({bytes, sizeof bytes});
}

std::string CapabilitySid(absl::string_view name) {
  // An account's shape, since a token cannot be restricted to S-1-15-3.
  std::string sid = "S-1-5-21";
  const std::string digest = Sha256(absl::StrCat("bailiff:", name));
  for (size_t part = 0; part < 4; ++part) {
    absl::StrAppend(
        &sid, "-",
        std::strtoul(digest.substr(part * 8, 8).c_str(), nullptr, 16));
  }
  return sid;
}

std::string Ace(const char* type, const char* reach, DWORD rights,
                absl::string_view sid) {
  return absl::StrCat("(", type, ";", reach, ";0x", absl::Hex(rights), ";;;",
                      sid, ")");
}

bool HostIsElevated() {
  HANDLE raw = nullptr;
  if (!OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &raw)) return false;
  const Handle token = Own(raw);
  TOKEN_ELEVATION elevation{};
  DWORD size = 0;
  return GetTokenInformation(raw, TokenElevation, &elevation, sizeof elevation,
                             &size) &&
         elevation.TokenIsElevated != 0;
}

absl::StatusOr<SecurityData> ParseSid(absl::string_view text) {
  void* sid = nullptr;
  RETURN_IF_ERROR(Check(ConvertStringSidToSidW(Wide(text).c_str(), &sid),
                        "read the SID ", text));
  return SecurityData(sid, LocalFree);
}

absl::StatusOr<SecurityData> ParseDescriptor(absl::string_view sddl) {
  void* descriptor = nullptr;
  RETURN_IF_ERROR(
      Check(ConvertStringSecurityDescriptorToSecurityDescriptorW(
                Wide(sddl).c_str(), SDDL_REVISION_1, &descriptor, nullptr),
            "read the descriptor ", sddl));
  return SecurityData(descriptor, LocalFree);
}

ACL* DaclOf(const SecurityData& descriptor) {
  BOOL present = FALSE;
  BOOL defaulted = FALSE;
  ACL* list = nullptr;
  GetSecurityDescriptorDacl(descriptor.get(), &present, &list, &defaulted);
  return present ? list : nullptr;
}

ACL* SaclOf(const SecurityData& descriptor) {
  BOOL present = FALSE;
  BOOL defaulted = FALSE;
  ACL* list = nullptr;
  GetSecurityDescriptorSacl(descriptor.get(), &present, &list, &defaulted);
  return present ? list : nullptr;
}

SECURITY_ATTRIBUTES AttributesFor(const SecurityData& descriptor) {
  return {sizeof(SECURITY_ATTRIBUTES), descriptor.get(), FALSE};
}

absl::Status MakeFolder(absl::string_view path, absl::string_view sddl) {
  ASSIGN_OR_RETURN(const std::wstring name, SystemPath(path));
  ASSIGN_OR_RETURN(const SecurityData descriptor, ParseDescriptor(sddl));
  SECURITY_ATTRIBUTES attributes = AttributesFor(descriptor);
  const std::string shown = ToWindowsPath(path);
  return Check(CreateDirectoryW(name.c_str(), &attributes), "make the folder ",
               shown);
}

}  // namespace bailiff::win32
