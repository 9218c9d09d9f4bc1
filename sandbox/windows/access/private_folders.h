#ifndef BAILIFF_SANDBOX_WINDOWS_ACCESS_PRIVATE_FOLDERS_H_
#define BAILIFF_SANDBOX_WINDOWS_ACCESS_PRIVATE_FOLDERS_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "base/handle.h"

namespace bailiff::win32 {

// One folder in the user's temporary folder, which holds a runner's own
// temporary folder and its runs' homes. It goes with the last process that uses
// it, or after a crash when the next one is made.
class PrivateFolders {
 public:
  // `shared_temp`, unless empty, is the `temp` of another that is alive.
  static absl::StatusOr<std::unique_ptr<PrivateFolders>> Create(
      const std::string& parent, const std::string& shared_temp,
      bool restricted);
  ~PrivateFolders();

  // Commands can read this, and write only in what is made for them.
  const std::string& base() const { return base_; }
  std::string temp() const;
  // The SID that may write in `temp`.
  std::string temp_capability() const;

  // A new folder that `sid` may write in, unless that is empty.
  absl::StatusOr<std::string> Make(absl::string_view prefix,
                                   const std::string& sid) const;

 private:
  std::string base_;
  Handle in_use_;
};

// Makes the file and its missing parents, which inherit their access lists.
absl::Status WriteNewFile(const std::string& path, absl::string_view content);
absl::Status MakeInheritingFolders(const std::string& path);

}  // namespace bailiff::win32

#endif  // BAILIFF_SANDBOX_WINDOWS_ACCESS_PRIVATE_FOLDERS_H_
