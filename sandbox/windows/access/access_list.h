#ifndef BAILIFF_SANDBOX_WINDOWS_ACCESS_ACCESS_LIST_H_
#define BAILIFF_SANDBOX_WINDOWS_ACCESS_ACCESS_LIST_H_

// Adds single entries to files' access lists and takes them out again, leaving
// every other entry as it is.

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "base/win32.h"

namespace bailiff::win32 {

// Each in SDDL, such as "(D;;0x40;;;WD)". One may be an integrity label.
using Aces = std::vector<std::string>;

// One access list, in memory.
class AccessList {
 public:
  // Null gives an empty one.
  explicit AccessList(const ACL* list);

  // These take one entry in SDDL. An inherited entry never matches it.
  absl::StatusOr<bool> Has(const std::string& ace) const;
  // A denial goes first, and a grant after the file's other own entries.
  absl::Status Add(const std::string& ace);
  absl::Status Remove(const std::string& ace);

  bool HasOwnEntries() const;
  void DropInherited();

  // The bytes of an ACL.
  absl::StatusOr<std::vector<char>> Build() const;

 private:
  BYTE revision_ = ACL_REVISION;
  std::vector<std::string> entries_;
};

// Each call is NotFound for a missing file, and refuses a path that leads
// through a link.
class FileAccessLists {
 public:
  virtual ~FileAccessLists() = default;

  virtual absl::StatusOr<Aces> Missing(const std::string& path,
                                       const Aces& aces);
  // An inheritable entry reaches all that is in a folder, which takes time.
  virtual absl::Status Add(const std::string& path, const Aces& aces);
  virtual absl::Status Remove(const std::string& path, const Aces& aces);
};

}  // namespace bailiff::win32

#endif  // BAILIFF_SANDBOX_WINDOWS_ACCESS_ACCESS_LIST_H_
