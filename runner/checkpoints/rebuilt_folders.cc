#include "runner/checkpoints/rebuilt_folders.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "base/file.h"
#include "base/path.h"
#include "policy/files/git/git_folder.h"
#include "policy/files/git/git_repository.h"
#include "policy/glob/glob.h"

namespace bailiff::checkpoint {
namespace {

struct RebuiltName {
  absl::string_view name;
  // Unless this is empty, one of these paths from the folder must exist.
  absl::string_view signs;
  bool goes_by_times = false;
};

// Not "build", "dist" or "out": people keep sources and data under those.
constexpr RebuiltName kRebuiltNames[] = {
    {"node_modules"},
    {".next"},
    {".nuxt"},
    {".parcel-cache"},
    {".pnpm-store"},
    {".svelte-kit"},
    {".turbo"},
    {"__pycache__"},
    {".mypy_cache"},
    {".nox"},
    {".pytest_cache"},
    {".ruff_cache"},
    {".tox"},
    {".venv", "pyvenv.cfg"},
    {"venv", "pyvenv.cfg"},
    {"target", "CACHEDIR.TAG ../Cargo.toml ../pom.xml ../build.sbt", true},
    {".gradle", "../settings.gradle ../settings.gradle.kts ../build.gradle"},
    {"_build", "../mix.exs ../dune-project ../rebar.config", true},
    {".build", "../Package.swift", true},
    {".stack-work", "", true},
    {"dist-newstyle", "", true},
    {".dart_tool"},
    {".zig-cache"},
};

const RebuiltName* RowOf(absl::string_view name) {
  const auto* row = std::ranges::find(kRebuiltNames, name, &RebuiltName::name);
  return row == std::end(kRebuiltNames) ? nullptr : row;
}

bool IsSign(absl::string_view name) {
  return std::ranges::any_of(kRebuiltNames, [&](const RebuiltName& row) {
    return absl::StrContains(row.signs, name);
  });
}

}  // namespace

bool RebuiltFolders::ShowsSign(const std::string& folder,
                               absl::string_view signs) const {
  if (signs.empty()) return true;
  for (const absl::string_view sign : absl::StrSplit(signs, ' ')) {
    const std::string path = CleanPath(JoinPath(folder, sign));
    if ((new_.contains(folder) || !new_.contains(path)) &&
        StatNoFollow(path).ok())
      return true;
  }
  return false;
}

void RebuiltFolders::NoteChange(const std::string& path) {
  const absl::string_view name = BaseName(path);
  if ((MayBeOne(name) || IsSign(name)) && !StatNoFollow(path).ok())
    new_.insert(path);
}

void RebuiltFolders::NoteMove(const std::string& from, const std::string& to) {
  LearnTracked(from);
  for (const std::string& folder : std::set(tracked_)) {
    if (IsWithin(folder, from))
      tracked_.insert(to + folder.substr(from.size()));
  }
  verdicts_.clear();
}

bool RebuiltFolders::IsNamedByPolicy(absl::string_view name) const {
  return std::ranges::any_of(
      policy_.rebuilt_folder(),
      [&](const std::string& glob) { return NameMatches(glob, name); });
}

bool RebuiltFolders::MayBeOne(absl::string_view name) const {
  return RowOf(name) != nullptr || IsNamedByPolicy(name);
}

bool RebuiltFolders::GoesByTimes(absl::string_view folder) const {
  const RebuiltName* row = RowOf(BaseName(folder));
  return row == nullptr || row->goes_by_times;
}

void RebuiltFolders::LearnTracked(absl::string_view path) {
  // A command can write the index, and make it name any number.
  constexpr size_t kMostTracked = 10'000;
  if (!asked_.emplace(path).second) return;
  // A linked worktree's index lies outside it.
  if (!IsWithin(path, files_.workspace()))
    LearnTracked(JoinPath(files_.workspace(), ".git"));
  const auto repository = GitRepository::Around(path, files_.projects());
  if (!repository || !read_.insert(repository->work_tree()).second) return;
  std::string last;
  const auto note = [&](const GitIndexEntry& entry) {
    if (DirName(entry.path) == last || tracked_.size() >= kMostTracked) return;
    last = std::string(DirName(entry.path));
    for (absl::string_view at = last; at != "." && at != "/";
         at = DirName(at)) {
      if (MayBeOne(BaseName(at)))
        tracked_.insert(JoinPath(repository->work_tree(), at));
    }
  };
  repository->VisitIndex(note).IgnoreError();
}

bool RebuiltFolders::Include(absl::string_view folder) {
  const absl::string_view name = BaseName(folder);
  if (!MayBeOne(name)) return false;
  if (const auto known = verdicts_.find(folder); known != verdicts_.end()) {
    return known->second;
  }
  const std::string path(folder);
  LearnTracked(path);
  // A branch may have any name.
  const bool verdict =
      DotGitAround(path, files_.workspace()).empty() && name != ".git" &&
      (IsNamedByPolicy(name) || ShowsSign(path, RowOf(name)->signs)) &&
      !tracked_.contains(path);
  verdicts_[path] = verdict;
  return verdict;
}

absl::string_view RebuiltFolders::Above(absl::string_view path,
                                        absl::string_view top) {
  for (size_t end = path.find('/', top.size() + 1); end != path.npos;
       end = path.find('/', end + 1)) {
    if (Include(path.substr(0, end))) return path.substr(0, end);
  }
  return "";
}

}  // namespace bailiff::checkpoint
