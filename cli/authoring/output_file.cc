#include "cli/authoring/output_file.h"

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/file.h"
#include "base/fs/new_file.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "cli/console/console.h"
#include "policy/programs/content.h"

namespace bailiff::cli {

absl::StatusOr<OutputFile> OutputFile::Open(const std::string& path,
                                            bool replace) {
  OutputFile file;
  if (path == "-" || path == "/dev/stdout") return file;
  if (path.empty())
    return absl::InvalidArgumentError("the output's path is empty");
  ASSIGN_OR_RETURN(const std::string named, PathFromUser(path));
  const absl::StatusOr<FileInfo> old = StatNoFollow(named);
  if (old.ok() && old->type != FileType::kRegular) {
    return absl::InvalidArgumentError(
        absl::StrCat(path, " is there already, and is not a plain file"));
  }
  if (old.ok() && !replace) {
    return absl::AlreadyExistsError(
        absl::StrCat(path, " is there already; --force replaces it"));
  }
  ASSIGN_OR_RETURN(file.folder_path_, RealPath(std::string(DirName(named))));
  ASSIGN_OR_RETURN(
      file.folder_,
      fs::About(file.folder_path_, fs::Directory::Open(file.folder_path_)));
  file.name_ = std::string(BaseName(named));
  file.shown_ = path;
  file.replace_ = replace;
  // Better to fail now than after a long run.
  if (const absl::Status made =
          fs::NewFile::Create(*file.folder_, 0600).status();
      !made.ok()) {
    return absl::Status(
        made.code(), absl::StrCat("cannot write ", path, ": ", made.message()));
  }
  return file;
}

absl::StatusOr<OutputFile> OutputFile::OpenReport(const std::string& path) {
  ASSIGN_OR_RETURN(OutputFile file, Open(path, /*replace=*/true));
  const absl::StatusOr<Handle> old = OpenRegularFile(file.path());
  const std::string start = old.ok() ? ReadFileHead(*old, 1) : "";
  if (start.empty() || start == "<") return file;
  return absl::AlreadyExistsError(
      absl::StrCat(path,
                   " is there already, and is no XML report; --junit names the "
                   "file to write"));
}

std::string OutputFile::path() const {
  return folder_ ? JoinPath(folder_path_, name_) : "";
}

// What has appeared since may be a command's own policy, or somebody's work.
void OutputFile::FreeName() const {
  if (replace_) {
    folder_->Remove(name_, FileType::kRegular).IgnoreError();
    return;
  }
  const std::string suffix = absl::StrCat(".", absl::GetCurrentTimeNanos());
  if (folder_->Rename(name_, *folder_, name_ + suffix, fs::Overwrite::kNo)
          .ok()) {
    Say(absl::StrCat(shown_, " appeared meanwhile, and is now ", shown_,
                     suffix));
  }
}

absl::Status OutputFile::Write(absl::string_view text) const {
  if (!folder_) return Print(text);
  const std::string fresh =
      absl::StrCat(".", name_, absl::GetCurrentTimeNanos());
  absl::Status status = fs::WriteNewFile(*folder_, fresh, text, 0644);
  if (!status.ok()) {
    folder_->Remove(fresh, FileType::kRegular).IgnoreError();
    return fs::About(path(), status);
  }
  FreeName();
  status = fs::About(
      path(), folder_->Rename(fresh, *folder_, name_, fs::Overwrite::kNo));
  if (!status.ok()) {
    return {status.code(),
            absl::StrCat(status.message(), "; the new text is kept in ",
                         PathForUser(JoinPath(folder_path_, fresh)))};
  }
  // A command may have moved the folder away, and left its own in its place.
  if (ReadFile(path(), text.size()).value_or("") == text) return status;
  return absl::AbortedError(absl::StrCat(
      "the folder of ", shown_, " was replaced, so do not use that file"));
}

absl::Status OutputFile::WriteDraft(const authoring::Draft& draft) const {
  RETURN_IF_ERROR(Write(draft.text));
  for (const std::string& note : draft.notes) Say(note);
  if (folder_) Say(absl::StrCat("wrote ", shown_));
  return absl::OkStatus();
}

}  // namespace bailiff::cli
