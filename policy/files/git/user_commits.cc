#include "policy/files/git/user_commits.h"

#include <algorithm>
#include <deque>
#include <optional>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/container/node_hash_map.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/file.h"
#include "base/path.h"
#include "base/sha256.h"
#include "policy/files/git/git_objects.h"
#include "policy/files/trail.h"

namespace bailiff {
namespace {

constexpr size_t kMostCommitsOfATip = 1000;
constexpr size_t kMostCommitsSearched = 50'000;

// Who first brought one file's content into a repository's history.
class HistorySearch {
 public:
  HistorySearch(const GitRepository& repository, const CommittedFile& file)
      : repository_(repository),
        file_(file),
        objects_(repository.common_folder(), repository.hash_size()) {}

  // Nothing if this tip does not decide it.
  std::optional<bool> IsUsers(char owner, absl::string_view hash) {
    after_a_command_ |= owner != kUsersTip;
    std::deque<std::string> pending = {absl::HexStringToBytes(hash)};
    for (size_t left = kMostCommitsOfATip; !pending.empty() && left > 0;
         pending.pop_front()) {
      if (seen_.size() == kMostCommitsSearched) return false;
      if (!seen_.insert(pending.front()).second) continue;
      --left;
      const Commit& commit = Load(pending.front());
      if (commit.has_file && owner != kUsersTip) return false;
      if (commit.has_file && (!after_a_command_ || Introduces(commit))) {
        return true;
      }
      pending.insert(pending.end(), commit.parents.begin(),
                     commit.parents.end());
    }
    return std::nullopt;
  }

 private:
  struct Commit {
    // It was read, and so was each tree on the way to the file.
    bool whole = false;
    bool has_file = false;
    std::vector<std::string> parents;
  };

  // A commit of the user's carries along what a command put in an earlier one,
  // which the command may since have made unreadable.
  bool Introduces(const Commit& commit) {
    return std::ranges::all_of(commit.parents, [&](const std::string& id) {
      const Commit& parent = Load(id);
      return parent.whole && !parent.has_file;
    });
  }

  const Commit& Load(const std::string& id) {
    const auto [known, fresh] = commits_.try_emplace(id);
    Commit& commit = known->second;
    if (!fresh) return commit;
    const std::optional<GitObjects::Object> object = objects_.Read(id);
    if (!object || object->type != "commit") return commit;
    std::string tree;
    for (absl::string_view line : absl::StrSplit(object->content, '\n')) {
      if (tree.empty() && absl::ConsumePrefix(&line, "tree ")) {
        tree = absl::HexStringToBytes(line);
      } else if (absl::ConsumePrefix(&line, "parent ") &&
                 commit.parents.size() < kMostCommitsOfATip) {
        commit.parents.push_back(absl::HexStringToBytes(line));
      } else {
        break;
      }
    }
    const std::optional<bool> found = TreeHas(tree, file_.path);
    commit.whole = found.has_value();
    commit.has_file = found.value_or(false);
    return commit;
  }

  // Nothing if a tree cannot be read.
  std::optional<bool> TreeHas(const std::string& id, absl::string_view path) {
    const std::string key = absl::StrCat(id, path);
    if (const auto known = trees_.find(key); known != trees_.end()) {
      return known->second;
    }
    const std::optional<GitObjects::Object> tree = objects_.Read(id);
    if (!tree || tree->type != "tree") return std::nullopt;
    const absl::string_view wanted = path.substr(0, path.find('/'));
    std::optional<bool> found = false;
    // Each entry is a mode, a space, a name, a NUL and a hash.
    for (absl::string_view rest = tree->content;;) {
      const absl::string_view head = rest.substr(0, rest.find('\0'));
      if (rest.size() < head.size() + 1 + id.size()) break;
      const std::string object(rest.substr(head.size() + 1, id.size()));
      rest.remove_prefix(head.size() + 1 + id.size());
      const absl::string_view mode = head.substr(0, head.find(' '));
      if (absl::ClippedSubstr(head, mode.size() + 1) != wanted) continue;
      if (wanted == path) {
        found = IsTheFile(mode, object);
      } else if (mode == "40000") {
        found = TreeHas(object, path.substr(wanted.size() + 1));
      }
      break;
    }
    return trees_[key] = found;
  }

  bool IsTheFile(absl::string_view mode, const std::string& object) {
    const bool fits = file_.link ? mode == "120000"
                                 : mode == "100755" ||
                                       (mode == "100644" && !file_.executable);
    if (!fits) return false;
    const auto [known, fresh] = blobs_.try_emplace(object);
    if (fresh) known->second = repository_.IsBlob(file_.content, object);
    return known->second;
  }

  const GitRepository& repository_;
  const CommittedFile& file_;
  GitObjects objects_;
  absl::node_hash_map<std::string, Commit> commits_;
  absl::flat_hash_map<std::string, std::optional<bool>> trees_;
  absl::flat_hash_map<std::string, bool> blobs_;
  absl::flat_hash_set<std::string> seen_;
  bool after_a_command_ = false;
};

}  // namespace

std::string TipLogOf(const std::string& state_folder,
                     const std::string& common_folder) {
  const std::string birth = BirthMark(common_folder);
  return absl::StrCat(
      state_folder, "/", kTipLogs, "/",
      Sha256(birth.empty() ? common_folder : birth).substr(0, 32));
}

GitRefs ReadOwnBranches(const std::string& common_folder, const GitRefs& refs) {
  return OwnBranches(
      refs, ReadFile(JoinPath(common_folder, "config"), 1 << 20).value_or(""));
}

bool IsInUsersCommits(const std::string& state_folder,
                      const GitRepository& repository,
                      const CommittedFile& file) {
  if (!Stat(JoinPath(state_folder, kTipLogs)).ok()) return false;
  const std::string& common = repository.common_folder();
  // Before the log, which gets a command's tip before the branch does.
  const GitRefs branches = ReadOwnBranches(common, ReadGitRefs(common));
  const absl::StatusOr<std::string> log =
      ReadFile(TipLogOf(state_folder, common), kLargestTipLog);
  if (!log.ok() && !absl::IsNotFound(log.status())) return false;
  HistorySearch search(repository, file);
  const std::string lines = log.value_or("");
  for (const absl::string_view line :
       absl::StrSplit(lines, '\n', absl::SkipEmpty())) {
    if (const auto users =
            search.IsUsers(line[0], absl::ClippedSubstr(line, 2))) {
      return *users;
    }
  }
  for (const auto& [name, hash] : branches) {
    if (const auto users = search.IsUsers(kUsersTip, hash)) return *users;
  }
  return false;
}

}  // namespace bailiff
