#include "policy/files/git/git_repository.h"

#include "absl/container/flat_hash_set.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "base/file.h"
#include "base/path.h"
#include "policy/files/git/git_config.h"
#include "policy/files/git/git_folder.h"
#include "policy/files/git/git_objects.h"
#include "policy/files/trail.h"
#include "policy/files/wish.h"

namespace bailiff {
namespace {

constexpr size_t kSha1Size = 20;
constexpr size_t kSha256Size = 32;

}  // namespace

std::optional<std::string> GitRepository::FindWorkTree(
    absl::string_view folder, const std::vector<std::string>& projects) {
  for (; IsWithinAny(folder, projects); folder = DirName(folder)) {
    if (StatNoFollow(JoinPath(folder, ".git")).ok()) return std::string(folder);
  }
  return std::nullopt;
}

std::optional<GitRepository> GitRepository::Open(
    const std::string& work_tree, const std::vector<std::string>& projects) {
  const std::optional<Trail> folder = GitFolderOf(work_tree);
  if (!folder || !folder->info) return std::nullopt;
  GitRepository repository;
  repository.work_tree_ = work_tree;
  repository.git_folder_ = folder->end;
  repository.common_folder_ = CommonGitFolder(folder->end);
  if (!IsWithinAny(repository.git_folder_, projects) ||
      !IsWithinAny(repository.common_folder_, projects)) {
    return std::nullopt;
  }
  const auto config =
      ReadGitConfig(JoinPath(repository.common_folder_, "config"));
  const bool sha256 =
      config.ok() && config->Value("extensions", "objectformat") == "sha256";
  repository.hash_size_ = sha256 ? kSha256Size : kSha1Size;
  return repository;
}

absl::Status GitRepository::VisitIndex(GitIndexVisitor visit) const {
  return ReadGitIndex(git_folder_, hash_size_, visit);
}

absl::flat_hash_map<std::string, GitRecord> GitRepository::Records(
    const std::vector<std::string>& paths) const {
  absl::flat_hash_set<absl::string_view> wanted;
  for (const std::string& path : paths) {
    wanted.insert(RelativeTo(path, work_tree_));
  }
  absl::flat_hash_map<std::string, GitRecord> records;
  // Only a path's first entry counts, or an index could hold many guesses.
  const absl::Status read = VisitIndex([&](const GitIndexEntry& entry) {
    if (wanted.erase(entry.path) == 0 || entry.stage != 0 || !entry.IsFile()) {
      return;
    }
    records[JoinPath(work_tree_, entry.path)] = {
        .object = std::string(entry.object),
        .size = entry.size,
        .modified_seconds = entry.modified_seconds,
        .modified_nanoseconds = entry.modified_nanoseconds,
        .executable = (entry.mode & 0100) != 0};
  });
  if (!read.ok()) records.clear();
  return records;
}

std::optional<GitRepository> GitRepository::Around(
    absl::string_view path, const std::vector<std::string>& projects) {
  const auto work_tree = FindWorkTree(DirName(path), projects);
  return work_tree ? Open(*work_tree, projects) : std::nullopt;
}

bool GitRepository::IsBlob(absl::string_view content,
                           absl::string_view object) const {
  return GitObjectId("blob", content, hash_size_) == object ||
         (absl::StrContains(content, "\r\n") &&
          GitObjectId("blob", absl::StrReplaceAll(content, {{"\r\n", "\n"}}),
                      hash_size_) == object);
}

bool IsAsGitRecords(const std::string& path, absl::string_view content,
                    const std::vector<std::string>& projects) {
  const auto repository = GitRepository::Around(path, projects);
  if (!repository) return false;
  const auto records = repository->Records({path});
  return !records.empty() &&
         repository->IsBlob(content, records.begin()->second.object);
}

}  // namespace bailiff
