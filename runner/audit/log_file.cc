#include "runner/audit/log_file.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/path.h"
#include "base/status_macros.h"

namespace bailiff::audit {
namespace {

// A writer that has been suspended must not hang the others for ever.
constexpr absl::Duration kLockPatience = absl::Seconds(10);

absl::StatusOr<Handle> AwaitLog(const std::string& path) {
  const absl::Time deadline = SteadyNow() + kLockPatience;
  absl::Duration pause = absl::Microseconds(20);
  absl::StatusOr<Handle> file = OpenLogAlone(path);
  if (absl::IsNotFound(file.status())) {
    RETURN_IF_ERROR(MakePrivateDirectories(std::string(DirName(path))));
    file = OpenLogAlone(path);
  }
  while (absl::IsUnavailable(file.status()) && SteadyNow() < deadline) {
    absl::SleepFor(pause);
    pause = std::min(2 * pause, absl::Milliseconds(5));
    file = OpenLogAlone(path);
  }
  return file;
}

absl::Status AppendAlone(const Handle& file, absl::string_view line) {
  ASSIGN_OR_RETURN(const FileInfo info, Stat(file));
  if (info.type != FileType::kRegular) {
    return absl::FailedPreconditionError("it is no regular file");
  }
  if (info.links > 1) {
    return absl::FailedPreconditionError(
        "it has a second hard link, which a command might reach");
  }
  // A full disk or a killed writer may have left half a line.
  ASSIGN_OR_RETURN(const char last, info.size == 0 ? absl::StatusOr<char>('\n')
                                                   : LastByte(file));
  return WriteAll(file.get(),
                  absl::StrCat(last == '\n' ? "" : "\n", line, "\n"));
}

}  // namespace

absl::Status AppendLine(const std::string& path, absl::string_view line) {
  absl::StatusOr<Handle> file = AwaitLog(path);
  const absl::Status status =
      file.ok() ? AppendAlone(*file, line) : file.status();
  if (file.ok()) ReleaseLog(*std::move(file));
  if (status.ok()) return status;
  return absl::FailedPreconditionError(
      absl::StrCat("cannot write the audit log ", PathForUser(path), ": ",
                   status.message()));
}

}  // namespace bailiff::audit
