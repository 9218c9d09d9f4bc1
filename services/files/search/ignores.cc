#include "services/files/search/ignores.h"

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/hash/hash.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "policy/files/git/git_config.h"
#include "policy/files/git/git_index.h"
#include "runner/workspace/git_home.h"

namespace bailiff::file_ops {
namespace {

constexpr size_t kLargestIgnoreFile = 1 << 20;
constexpr size_t kLargestSearchedIndex = 256 << 20;

absl::StatusOr<std::string> ContentOf(const absl::StatusOr<Node>& node,
                                      size_t most = kLargestIgnoreFile) {
  RETURN_IF_ERROR(node.status());
  if (!node->Is(FileType::kRegular)) return NoSuchFile();
  fs::Metadata found;
  ASSIGN_OR_RETURN(
      const fs::File file,
      node->folder->OpenFile(node->name, fs::Access::kRead, &found));
  if (found.size > most) return absl::ResourceExhaustedError("too large");
  std::string text(found.size, '\0');
  ASSIGN_OR_RETURN(const size_t count, file.ReadAt(0, text));
  text.resize(count);
  return text;
}

// Empty if there is none to be had.
std::string TextAt(const Tree& tree, const std::string& path) {
  return ContentOf(tree.Resolve(path, Follow::kYes)).value_or("");
}

// Where a file's one line leads from `folder`. That itself, without the file.
std::string PointedTo(const Tree& tree, const std::string& folder,
                      absl::string_view line) {
  line = absl::StripAsciiWhitespace(absl::StripPrefix(line, "gitdir:"));
  if (line.empty()) return folder;
  const absl::StatusOr<Node> node = tree.Resolve(
      JoinPath(folder, PathFromUser(line).value_or("")), Follow::kYes);
  return node.ok() ? node->path : folder;
}

// For an includeIf. Only those on the git folder are known.
bool HoldsFor(absl::string_view condition, absl::string_view git_folder) {
  const bool any_case = absl::ConsumePrefix(&condition, "gitdir/i:");
  if (!any_case && !absl::ConsumePrefix(&condition, "gitdir:")) return false;
  const bool absolute = absl::ConsumePrefix(&condition, "/");
  return GitGlobMatches(
      absl::StrCat(absolute ? "" : "**/", condition,
                   absl::EndsWith(condition, "/") ? "**" : ""),
      git_folder.substr(1), any_case ? LetterCase::kAny : LetterCase::kExact);
}

void AddUserSettings(const UserGitConfig& user, size_t part,
                     absl::string_view git_folder, GitConfig& config) {
  for (const GitSetting& setting : user.parts()[part]) {
    if (size_t included = 0; !setting.Is("includeif", "path")) {
      config.settings.push_back(setting);
    } else if (absl::SimpleAtoi(setting.value.value_or(""), &included) &&
               included > part && included < user.parts().size() &&
               HoldsFor(setting.subsection.value_or(""), git_folder)) {
      AddUserSettings(user, included, git_folder, config);
    }
  }
}

// The last one in the section "core", or null.
const GitSetting* CoreSetting(const GitConfig& config, absl::string_view name) {
  const GitSetting* last = nullptr;
  for (const GitSetting& setting : config.settings) {
    if (setting.Is("core", name) && !setting.subsection) last = &setting;
  }
  return last;
}

bool IsOn(const GitSetting& setting) {
  bool on = false;
  return !setting.value || absl::AsciiStrToLower(*setting.value) == "on" ||
         (absl::SimpleAtob(*setting.value, &on) && on);
}

}  // namespace

struct Ignores::Repository {
  // As the walk reached it.
  std::string work_tree;
  std::string git_folder;
  size_t hash_size = 0;
  LetterCase letters = LetterCase::kExact;
  // The user's list, and then "info/exclude".
  diff::IgnoreList excludes;
  // With the folders that hold them. By hash, since a command can make an index
  // of very long paths.
  std::optional<absl::flat_hash_set<size_t>> tracked;
};

Ignores::Ignores(const Tree& tree, const Host& host)
    : tree_(tree), host_(host) {}

Ignores::~Ignores() = default;

std::shared_ptr<Ignores::Repository> Ignores::OpenRepository(
    const std::string& path, const Node& dot_git) {
  auto repository = std::make_shared<Repository>();
  repository->work_tree = path;
  repository->git_folder =
      dot_git.Is(FileType::kRegular)
          ? PointedTo(tree_, std::string(DirName(dot_git.path)),
                      ContentOf(dot_git).value_or(""))
          : dot_git.path;
  const std::string& git = repository->git_folder;
  const std::string common =
      PointedTo(tree_, git, TextAt(tree_, JoinPath(git, "commondir")));

  // One that holds a token cannot be read here, but has been parsed.
  const std::string file = JoinPath(common, "config");
  const GitConfigs& parsed = tree_.rules().found()->configs;
  const GitConfig own = parsed.contains(file)
                            ? GitConfig{parsed.at(file)}
                            : ParseGitConfig(TextAt(tree_, file));
  const FileAccess& files = tree_.rules().files();
  if (!user_) user_.emplace(files.ReadUserGitConfig(host_));
  GitConfig users;
  AddUserSettings(*user_, 0, git, users);

  constexpr size_t kSha1Bytes = 20;
  constexpr size_t kSha256Bytes = 32;
  repository->hash_size = own.Value("extensions", "objectformat") == "sha256"
                              ? kSha256Bytes
                              : kSha1Bytes;
  for (const GitConfig* config : {&std::as_const(users), &own}) {
    if (const GitSetting* any_case = CoreSetting(*config, "ignorecase")) {
      repository->letters =
          IsOn(*any_case) ? LetterCase::kAny : LetterCase::kExact;
    }
  }
  const auto named_by = [&](const GitSetting& setting) {
    return ExpandGitPath(setting.value.value_or(""), path, host_.home);
  };
  if (const GitSetting* list = CoreSetting(own, "excludesfile")) {
    repository->excludes.Add(TextAt(tree_, named_by(*list)));
  } else {
    list = CoreSetting(users, "excludesfile");
    repository->excludes.Add(workspace::UserIgnoreList(
        *user_, files,
        list != nullptr ? named_by(*list)
                        : JoinPath(UserGitFolder(host_), "ignore")));
  }
  repository->excludes.Add(TextAt(tree_, JoinPath(common, "info/exclude")));
  return repository;
}

void Ignores::Push(const std::string& path, const Folder& folder,
                   bool may_have_git, bool may_have_list) {
  Level level{.path = path};
  const absl::StatusOr<Node> dot_git =
      may_have_git ? tree_.Child(folder, ".git") : NoSuchFile();
  if (dot_git.ok() && dot_git->exists()) {
    level.repository = OpenRepository(path, *dot_git);
  } else if (!levels_.empty()) {
    level.repository = levels_.back().repository;
    level.ignored = MatchesPatterns(path, true);
  }
  // Git does not follow a symlink here either.
  if (may_have_list && !level.ignored) {
    level.list.Add(ContentOf(tree_.Child(folder, ".gitignore")).value_or(""));
  }
  levels_.push_back(std::move(level));
}

void Ignores::Begin(const Walk& walk) {
  const std::string& workspace = tree_.rules().files().workspace();
  // Up to the repository's top. Without one, up to the workspace.
  std::vector<Folder> way = {walk.folder()};
  const auto is_top = [&](const Folder& folder) {
    return tree_.Child(folder, ".git").value_or(Node()).exists();
  };
  while (way.back().path != "/" && !is_top(way.back())) {
    const auto above = tree_.Resolve(DirName(way.back().path), Follow::kNo);
    absl::StatusOr<Folder> folder =
        above.ok() ? tree_.Enter(*above) : above.status();
    if (!folder.ok()) break;
    way.push_back(*std::move(folder));
  }
  if (!is_top(way.back())) {
    while (way.size() > 1 && !IsWithin(way.back().path, workspace)) {
      way.pop_back();
    }
  }
  for (; !way.empty(); way.pop_back()) {
    const Folder& folder = way.back();
    Push(folder.path, folder, true, true);
    // A workspace that the repository around it ignores has its own rules.
    if (levels_.back().ignored && folder.path == workspace) {
      levels_.clear();
      Push(folder.path, folder, true, true);
    }
  }
  above_ = levels_.size() - 1;
  top_is_ignored_ = levels_.back().ignored;
}

void Ignores::Enter(const Walk& walk, const std::string& path) {
  Push(path, walk.folder(), walk.Lists(".git"), walk.Lists(".gitignore"));
}

void Ignores::KeepUpWith(const Walk& walk) {
  levels_.resize(above_ + walk.depth());
}

// The last pattern of the nearest file decides.
bool Ignores::MatchesPatterns(absl::string_view path, bool folder) const {
  if (levels_.back().ignored) return true;
  const Repository* const repository = levels_.back().repository.get();
  const LetterCase letters =
      repository != nullptr ? repository->letters : LetterCase::kExact;
  for (auto level = levels_.rbegin();
       level != levels_.rend() && level->repository.get() == repository;
       ++level) {
    if (level->list.size() == 0) continue;
    const std::optional<bool> said =
        level->list.Ignores(RelativeTo(path, level->path), folder, letters);
    if (said) return *said;
  }
  return repository != nullptr &&
         repository->excludes
             .Ignores(RelativeTo(path, repository->work_tree), folder, letters)
             .value_or(false);
}

bool Ignores::IsTracked(Repository& repository, absl::string_view path) const {
  const absl::Hash<absl::string_view> hash;
  if (!repository.tracked) {
    auto& all = repository.tracked.emplace();
    const auto read = [&](const std::string& name) {
      return ContentOf(
          tree_.Resolve(JoinPath(repository.git_folder, name), Follow::kYes),
          kLargestSearchedIndex);
    };
    ParseGitIndex(read, repository.hash_size, [&](const GitIndexEntry& entry) {
      absl::string_view part = entry.path;
      for (size_t depth = 0;
           depth < kMostLevels && all.insert(hash(part)).second; ++depth) {
        part = DirName(part);
      }
    }).IgnoreError();
  }
  return repository.tracked->contains(
      hash(RelativeTo(path, repository.work_tree)));
}

bool Ignores::IsIgnored(absl::string_view path, bool folder) {
  if (top_is_ignored_ || !MatchesPatterns(path, folder)) return false;
  return !InRepository() || !IsTracked(*levels_.back().repository, path);
}

}  // namespace bailiff::file_ops
