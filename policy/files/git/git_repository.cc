#include "policy/files/git/git_repository.h"

#include <sha1.h>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/file.h"
#include "base/path.h"
#include "base/sha256.h"
#include "policy/files/git/git_config.h"
#include "policy/files/git/git_folder.h"
#include "policy/files/trail.h"
#include "policy/files/wish.h"

namespace bailiff {
namespace {

constexpr size_t kSha1Size = 20;
constexpr size_t kSha256Size = 32;
constexpr size_t kLargestHashedFile = size_t{1} << 20;
constexpr size_t kMostPackIndexBytes = size_t{256} << 20;

// A pack's index, version 2: a header, 256 running counts, then sorted hashes.
bool PackIndexLists(absl::string_view bytes, absl::string_view object) {
  constexpr size_t kHashesStart = 8 + 256 * 4;
  if (bytes.size() < kHashesStart || !absl::StartsWith(bytes, "\xFFtOc")) {
    return false;
  }
  size_t low = 0;
  size_t high = BigEndian(bytes.substr(kHashesStart - 4));
  bytes.remove_prefix(kHashesStart);
  if (high > bytes.size() / object.size()) return false;
  while (low < high) {
    const size_t middle = low + (high - low) / 2;
    const absl::string_view listed =
        bytes.substr(middle * object.size(), object.size());
    if (listed == object) return true;
    if (listed < object) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return false;
}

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

std::optional<std::string> GitRepository::HashFile(
    const std::string& path) const {
  const absl::StatusOr<std::string> content =
      ReadFile(path, kLargestHashedFile);
  if (!content.ok()) return std::nullopt;
  const std::string blob =
      absl::StrCat("blob ", content->size(), std::string(1, '\0'), *content);
  if (hash_size_ == kSha256Size) return absl::HexStringToBytes(Sha256(blob));
  char digits[SHA1_DIGEST_STRING_LENGTH];
  return absl::HexStringToBytes(SHA1Data(
      reinterpret_cast<const uint8_t*>(blob.data()), blob.size(), digits));
}

bool GitRepository::Stores(const std::string& object) const {
  const std::string objects = JoinPath(common_folder_, "objects/");
  std::string loose = absl::BytesToHexString(object);
  const Trail file = FollowTrail(objects + loose.insert(2, "/"));
  if (!file.links.empty()) return false;
  if (file.info) return true;
  const auto packs = ListDirectory(objects + "pack");
  if (!packs.ok()) return false;
  size_t allowance = kMostPackIndexBytes;
  for (const DirectoryEntry& pack : *packs) {
    if (!absl::EndsWith(pack.name, ".idx")) continue;
    const auto bytes =
        ReadUnlinkedFile(objects + "pack/" + pack.name, allowance);
    if (!bytes.ok()) continue;
    if (PackIndexLists(*bytes, object)) return true;
    allowance -= bytes->size();
  }
  return false;
}

bool IsAsGitRecords(const std::string& path,
                    const std::vector<std::string>& projects) {
  const auto work_tree = GitRepository::FindWorkTree(DirName(path), projects);
  if (!work_tree) return false;
  const auto repository = GitRepository::Open(*work_tree, projects);
  if (!repository) return false;
  const auto records = repository->Records({path});
  return !records.empty() &&
         repository->HashFile(path) == records.begin()->second.object;
}

}  // namespace bailiff
