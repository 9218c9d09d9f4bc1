#include "services/jobs/live/job_folder.h"

#include <random>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "bailiff/jobs.h"
#include "base/file.h"
#include "base/fs/remove.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "services/jobs/live/private_files.h"

namespace bailiff::jobs {
namespace {

constexpr size_t kReservedStatusBytes = 16 << 10;
constexpr size_t kMaxStatusBytes = 16 << 20;

std::string GroupFolder(const std::string& jobs_directory,
                        const std::string& group) {
  return absl::StrCat(jobs_directory, "/ports/", group);
}

}  // namespace

std::string RandomId() {
  std::random_device random;
  return absl::StrFormat("%06x%06x", random() & 0xffffff, random() & 0xffffff);
}

bool IsJobId(absl::string_view text) {
  return text.size() == 12 &&
         text.find_first_not_of("0123456789abcdef") == absl::string_view::npos;
}

std::vector<JobFolder> JobFolder::Publishers(const std::string& jobs_directory,
                                             const std::string& group) {
  std::vector<JobFolder> folders;
  const auto marks = ListDirectory(GroupFolder(jobs_directory, group));
  if (!marks.ok()) return folders;
  for (const DirectoryEntry& mark : *marks) {
    if (IsJobId(mark.name)) folders.emplace_back(jobs_directory, mark.name);
  }
  return folders;
}

std::string JobFolder::path() const {
  return absl::StrCat(jobs_directory_, "/output/", id_);
}

std::string JobFolder::File(absl::string_view name) const {
  return JoinPath(path(), name);
}

absl::Status JobFolder::Create() const {
  RETURN_IF_ERROR(EnsurePrivateFolder(jobs_directory_));
  RETURN_IF_ERROR(MakePrivateDirectories(path()));
  ASSIGN_OR_RETURN(const Handle reserve, OpenForWriting(File("reserve")));
  return WriteAll(reserve.get(), std::string(kReservedStatusBytes, '\0'));
}

absl::Status JobFolder::Remove() const {
  const absl::StatusOr<std::string> parent =
      RealPath(std::string(DirName(path())));
  if (absl::IsNotFound(parent.status())) return absl::OkStatus();
  RETURN_IF_ERROR(parent.status());
  return fs::RemoveTreePatiently(JoinPath(*parent, id_));
}

absl::Status JobFolder::WriteStatus(const JobStatus& status) const {
  const bool last = IsFinal(status.job().state());
  return ReplaceFile(File("status"), File(last ? "reserve" : "draft"),
                     status.SerializeAsString(), {.durable = last});
}

absl::StatusOr<JobStatus> JobFolder::ReadStatus() const {
  ASSIGN_OR_RETURN(const std::string bytes,
                   ReadFile(File("status"), kMaxStatusBytes));
  JobStatus status;
  if (!status.ParseFromString(bytes) || status.job().id() != id_) {
    return absl::NotFoundError(absl::StrCat(File("status"), " is damaged"));
  }
  return status;
}

absl::Status JobFolder::WriteScreen(const LastScreen& screen) const {
  return ReplaceFile(File("screen"), File("draft"), screen.SerializeAsString(),
                     {});
}

std::optional<LastScreen> JobFolder::ReadScreen() const {
  const auto bytes = ReadFile(File("screen"), kMaxStatusBytes);
  LastScreen screen;
  if (!bytes.ok() || !screen.ParseFromString(*bytes)) return std::nullopt;
  return screen;
}

absl::Status JobFolder::MarkPublisher(const std::string& group) const {
  const std::string folder = GroupFolder(jobs_directory_, group);
  RETURN_IF_ERROR(MakePrivateDirectories(folder));
  return EnsureFile(JoinPath(folder, id_));
}

void JobFolder::UnmarkPublisher(const std::string& group) const {
  // A mark that stays is harmless: readers check that the job is alive.
  RemoveFile(JoinPath(GroupFolder(jobs_directory_, group), id_)).IgnoreError();
}

}  // namespace bailiff::jobs
