#include "services/diff/sums.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "base/path.h"
#include "base/utf8.h"
#include "base/words/words.h"
#include "policy/files/git/git_folder.h"

namespace bailiff::diff {
namespace {

// `inside` is a path from the git folder.
bool SteersGit(absl::string_view inside) {
  const std::string path = absl::AsciiStrToLower(inside);
  return HasWord(
             "config config.worktree commondir attributes exclude alternates "
             "grafts git-rebase-todo",
             BaseName(path)) ||
         (absl::StrContains(path, "/hooks/") && !path.ends_with(".sample"));
}

}  // namespace

GitIgnore* Summer::IgnoresAround(const std::string& path) {
  const auto [known, fresh] = around_.try_emplace(std::string(DirName(path)));
  if (!fresh) return known->second;
  if (const auto repository = GitRepository::Around(path, files_.projects())) {
    known->second = &ignores_.try_emplace(repository->work_tree(), *repository)
                         .first->second;
  }
  return known->second;
}

std::string Summer::GroupOf(const Change& change) {
  if (change.stands_out) return "";
  const absl::string_view path = change.path;
  const absl::string_view git = DotGitAround(path, files_.workspace());
  if (!git.empty()) {
    return std::string(SteersGit(path.substr(git.size())) ? "" : git);
  }
  GitIgnore* const ignores = IgnoresAround(change.path);
  const absl::string_view top =
      ignores == nullptr ? "" : ignores->TopOfIgnored(path, change.folder);
  if (top != path || change.folder) return std::string(top);
  // One that was there before may be a database, or somebody's settings.
  return change.kind == v1::StagedChange::ADDED ? files_.workspace() : "";
}

Sums Summer::SumUp(const std::vector<Change>& changes) {
  std::map<std::string, std::vector<size_t>> groups;
  for (size_t i = 0; i < changes.size(); ++i) {
    groups[GroupOf(changes[i])].push_back(i);
  }
  Sums sums{.of = std::vector(changes.size(), -1)};
  for (const auto& [top, members] : groups) {
    if (top.empty() || members.size() < 2) continue;
    v1::ChangeSum sum;
    sum.set_path(ToValidUtf8(RelativeTo(top, files_.workspace())));
    sum.set_what(BaseName(top) == ".git" ? "git's internals"
                                         : "ignored by git");
    for (const size_t i : members) {
      sums.of[i] = static_cast<int>(sums.all.size());
      const v1::StagedChange::Kind kind = changes[i].kind;
      sum.set_added(sum.added() + (kind == v1::StagedChange::ADDED));
      sum.set_changed(sum.changed() + (kind == v1::StagedChange::CHANGED));
      sum.set_deleted(sum.deleted() + (kind == v1::StagedChange::DELETED));
    }
    sums.all.push_back(std::move(sum));
  }
  return sums;
}

}  // namespace bailiff::diff
