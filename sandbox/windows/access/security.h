#ifndef BAILIFF_SANDBOX_WINDOWS_ACCESS_SECURITY_H_
#define BAILIFF_SANDBOX_WINDOWS_ACCESS_SECURITY_H_

// SIDs and security descriptors. Both are kept as text, in the security
// descriptor definition language (SDDL), so that they can be read as written.

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "base/win32.h"

namespace bailiff::win32 {

// 32 hexadecimal digits that no other process can foresee.
absl::StatusOr<std::string> RandomName();

// A SID that belongs to no account and is the same for the same `name`. It need
// not be secret: a restricted token cannot gain restricting SIDs.
std::string CapabilitySid(absl::string_view name);

// One entry of an access list. `reach` says what inherits it, such as "OICI".
std::string Ace(const char* type, const char* reach, DWORD rights,
                absl::string_view sid);

// Whether this process has an administrator's groups, which no command gets.
bool HostIsElevated();

// A SID or a descriptor, in the form that system calls take.
using SecurityData = std::shared_ptr<void>;

absl::StatusOr<SecurityData> ParseSid(absl::string_view text);
absl::StatusOr<SecurityData> ParseDescriptor(absl::string_view sddl);

// Null if the descriptor has none. The SACL holds the integrity label.
ACL* DaclOf(const SecurityData& descriptor);
ACL* SaclOf(const SecurityData& descriptor);

// For a handle that is not inherited. `descriptor` must outlive it.
SECURITY_ATTRIBUTES AttributesFor(const SecurityData& descriptor);

// Makes a new folder whose descriptor is there from its first moment.
absl::Status MakeFolder(absl::string_view path, absl::string_view sddl);

}  // namespace bailiff::win32

#endif  // BAILIFF_SANDBOX_WINDOWS_ACCESS_SECURITY_H_
