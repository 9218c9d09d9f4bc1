#include "runner/workspace/snapshot.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "absl/functional/function_ref.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "policy/files/changes/change_rules.h"
#include "policy/files/git/git_objects.h"
#include "runner/workspace/search/folder_facts.h"

namespace bailiff::workspace {
namespace {

// A reference can uncover another: a linked folder that holds more links.
constexpr int kMostReferenceRounds = 16;
constexpr size_t kMostFileMasksBesideBroker = 32;
constexpr size_t kLargestShownFile = size_t{1} << 20;

using CoverCause = FoundCovers::Cover::Cause;

struct Need {
  bool hide = false;
  Snapshot::Detail::Kind kind = Snapshot::Detail::Kind::kPlain;
  absl::string_view why;
  CoverCause cause = CoverCause::kReference;
};

absl::string_view FirstOf(absl::string_view a, absl::string_view b) {
  return a.empty() ? b : a;
}

// What an entry needs for its own sake. `spared` lifts the default hiding.
std::optional<Need> OwnNeed(const Find& find, bool spared) {
  const Interest& interest = find.interest;
  const absl::string_view hidden =
      FirstOf(interest.by_name.hidden, interest.by_reference.hidden);
  const absl::string_view protect =
      FirstOf(interest.by_name.protect, interest.by_reference.protect);
  const auto cause = [](absl::string_view by_name, bool by_default) {
    if (!by_name.empty()) return CoverCause::kName;
    return by_default ? CoverCause::kDefaultReference : CoverCause::kReference;
  };
  // The link of a hidden name is pinned as a reference, if its end is covered.
  if (!hidden.empty() && !spared && find.info.type != FileType::kSymlink) {
    return Need{true,
                interest.hidden_only_by_default()
                    ? Snapshot::Detail::Kind::kByDefault
                    : Snapshot::Detail::Kind::kPlain,
                hidden,
                cause(interest.by_name.hidden_by_default &&
                              !interest.hidden_only_by_default()
                          ? ""
                          : interest.by_name.hidden,
                      interest.hidden_only_by_default())};
  }
  if (protect.empty()) return std::nullopt;
  return Need{.why = protect,
              .cause = cause(interest.by_name.protect,
                             interest.by_reference.protected_by_default)};
}

// A file is as covered under each of its names as under the strictest.
std::map<FileId, Need> NeedsByFile(
    const SearchTree& tree, absl::FunctionRef<bool(absl::string_view)> spared) {
  std::map<FileId, Need> by_file;
  for (const auto& [path, find] : tree.finds()) {
    if (find.info.type != FileType::kRegular) continue;
    std::optional<Need> cover = OwnNeed(find, spared(path));
    if (find.scope.hidden || (find.scope.protect && !cover)) {
      cover = Need{.hide = find.scope.hidden};
    }
    if (!cover) continue;
    cover->why = "the rule for hard links to covered files";
    cover->cause = CoverCause::kReference;
    const auto [known, fresh] = by_file.emplace(find.info.id, *cover);
    if (!fresh && cover->hide) known->second = *cover;
  }
  return by_file;
}

// The index gives no size for a file that git must read anew. An empty cover
// would then be committed in its place.
bool HasTrueSize(const GitRecord& record) {
  const bool empty_blob = record.object.starts_with("\xE6\x9D\xE2\x9B\xB2") ||
                          record.object.starts_with("\x47\x3A\x0F\x4C\x3B");
  return record.size > 0 || (empty_blob && record.modified_seconds != 0);
}

auto Contents(const Snapshot& snapshot) {
  return std::tie(snapshot.covers, snapshot.masks, snapshot.home_files,
                  snapshot.unhonoured, snapshot.details, snapshot.guarded,
                  snapshot.absent, snapshot.configs, snapshot.rebases,
                  snapshot.git_folders, snapshot.references, snapshot.shown,
                  snapshot.users_hooks);
}

}  // namespace

std::vector<std::string> Snapshot::HooksPaths() const {
  std::vector<std::string> values = users_hooks;
  for (const auto& [path, settings] : configs) {
    for (const GitSetting& one : settings) {
      if (one.Is("core", "hookspath") && one.value)
        values.push_back(*one.value);
    }
  }
  return values;
}

Scanner::Scanner(const FileAccess& files, const Host& host, size_t most_watches)
    : files_(files),
      host_(host),
      user_(files.ReadUserGitConfig(host)),
      copied_(CopiedGitFiles(user_, host)),
      user_stamp_(user_.Stamp(copied_)),
      tree_(files_, most_watches),
      reference_finder_(files_) {}

bool Scanner::RereadUserSettings() {
  std::string stamp = user_.Stamp(copied_);
  if (stamp == user_stamp_) return false;
  user_stamp_ = std::move(stamp);
  user_ = files_.ReadUserGitConfig(host_);
  copied_ = CopiedGitFiles(user_, host_);
  return true;
}

absl::StatusOr<std::shared_ptr<const Snapshot>> Scanner::Refresh() {
  RETURN_IF_ERROR(tree_.Update());
  if (!RereadUserSettings() && tree_.clock() == scanned_at_) return snapshot_;
  auto snapshot = std::make_shared<Snapshot>();

  const std::vector<std::string> hooks = user_.Values("core", "hookspath");
  ReferenceFinder::Result found = reference_finder_.Find(tree_, hooks);
  for (int round = 0;
       round < kMostReferenceRounds && found.references != tree_.references();
       ++round) {
    RETURN_IF_ERROR(tree_.SetReferences(std::move(found.references)));
    found = reference_finder_.Find(tree_, hooks);
  }
  snapshot->absent = std::move(found.absent);
  snapshot->git_folders = std::move(found.git_folders);
  snapshot->configs = std::move(found.configs);
  snapshot->users_hooks = hooks;
  for (const auto& [path, target] : tree_.references().targets) {
    snapshot->references.push_back(path);
  }
  AddMasks(ConsultGit(), *snapshot);
  AddTokenMasks(*snapshot);
  AddWorktreeMasks(*snapshot);
  AddGuarded(*snapshot);
  scanned_at_ = tree_.clock();
  if (snapshot_ == nullptr || Contents(*snapshot) != Contents(*snapshot_)) {
    snapshot_ = std::move(snapshot);
  }
  return snapshot_;
}

bool Scanner::IsWritable(absl::string_view path) const {
  bool writable = false;
  for (const PathGrant& grant : files_.widest_grants()) {
    if (IsWithin(path, grant.path)) {
      writable = grant.kind == PathGrant::Kind::kWrite;
    }
  }
  return writable;
}

bool Scanner::IsForeign(absl::string_view work_tree) const {
  const std::string& top = files_.enclosing_repository();
  return !top.empty() && work_tree != top && IsWithin(work_tree, top) &&
         std::ranges::none_of(files_.widest_grants(), [&](const auto& grant) {
           return !grant.needs_masks && (IsWithin(work_tree, grant.path) ||
                                         IsWithin(grant.path, work_tree));
         });
}

Scanner::HiddenFiles Scanner::ConsultGit() {
  HiddenFiles hidden;
  std::map<std::string, std::vector<std::string>> by_work_tree;
  const Ledger ledger(files_.records_folder());
  for (const auto& [path, find] : tree_.finds()) {
    if (!find.interest.hidden() || find.scope.hidden) continue;
    const std::optional<std::string> work_tree =
        GitRepository::FindWorkTree(DirName(path), files_.projects());
    HiddenFile& file = hidden[path];
    file.name = RelativeTo(path, work_tree.value_or(files_.workspace()));
    if (find.info.type == FileType::kDirectory) {
      file.spared =
          find.interest.hidden_only_by_default() && IsSparedFolder(path);
    } else if (find.info.type == FileType::kRegular) {
      const auto made = ledger.Recall(Ledger::Note::kMade, path);
      file.spared = made && find.interest.hidden_only_by_default() &&
                    ReadContent(path)
                            .value_or(std::nullopt)
                            .value_or(Content())
                            .Digest() == made;
      if (work_tree) by_work_tree[*work_tree].push_back(path);
    }
  }
  auto old = std::exchange(tracked_, {});
  for (const auto& [work_tree, paths] : by_work_tree) {
    const auto repository = GitRepository::Open(work_tree, files_.projects());
    if (!repository) continue;
    Tracked& tracked = tracked_[work_tree] = std::move(old[work_tree]);
    if (const uint64_t written = IndexWritten(tree_, *repository);
        written != tracked.index_written || paths != tracked.paths) {
      tracked = {written, paths, repository->Records(paths)};
    }
    for (const auto& [path, record] : tracked.records) {
      const auto find = tree_.finds().find(path);
      HiddenFile& file = hidden[find->first];
      const auto content = ReadFile(path, kLargestShownFile);
      file.spared |= find->second.interest.hidden_only_by_default() &&
                     content.ok() &&
                     repository->IsBlob(*content, record.object);
      if (!HasTrueSize(record)) continue;
      internal::Likeness& likeness = file.likeness.emplace();
      likeness.set_size(record.size);
      likeness.set_modified_seconds(record.modified_seconds);
      likeness.set_modified_nanoseconds(record.modified_nanoseconds);
      likeness.set_executable(record.executable);
    }
  }
  return hidden;
}

void Scanner::AddMasks(const HiddenFiles& hidden, Snapshot& snapshot) const {
  const auto hidden_file = [&](absl::string_view path) {
    const auto file = hidden.find(path);
    return file == hidden.end() ? HiddenFile() : file->second;
  };
  const std::map<FileId, Need> by_file = NeedsByFile(
      tree_, [&](absl::string_view path) { return hidden_file(path).spared; });
  std::map<absl::string_view, std::pair<Need, uint64_t>> covers;
  for (const auto& [path, find] : tree_.finds()) {
    std::optional<Need> cover = OwnNeed(find, hidden_file(path).spared);
    if (hidden_file(path).spared && find.info.type == FileType::kRegular) {
      snapshot.shown.push_back(path);
    }
    if (const auto linked = by_file.find(find.info.id);
        linked != by_file.end() && find.info.links > 1 &&
        (!cover || (linked->second.hide && !cover->hide))) {
      cover = linked->second;
    }
    if (!cover || find.scope.hidden) continue;
    if (cover->hide || (!find.scope.protect && IsWritable(path))) {
      covers[path] = {*cover, find.placed};
    }
  }
  for (const auto& [path, find] : tree_.finds()) {
    const absl::string_view work_tree = DirName(DirName(path));
    if (path.ends_with("/.git/config") && !find.scope.hidden &&
        IsForeign(work_tree)) {
      covers[work_tree] = {
          {.hide = true,
           .why = "the rule for other repositories around the workspace"},
          find.placed};
    }
  }
  for (const std::string& path : tree_.unreadable()) {
    if (!CouldEnter(path)) continue;
    covers[path].first = {true, Snapshot::Detail::Kind::kUnreadable,
                          "the rule for folders that cannot be searched",
                          CoverCause::kShut};
  }

  GitSurroundings around{snapshot.configs};
  size_t file_masks = 0;
  for (const auto& [path, covered] : covers) {
    const auto& [cover, placed] = covered;
    const FoundCovers::Entry* outer = snapshot.CoverOver(path);
    if (outer != nullptr && outer->second.hide &&
        covers.at(outer->first).first.kind == Snapshot::Detail::Kind::kPlain) {
      continue;
    }
    HiddenFile file = cover.hide ? hidden_file(path) : HiddenFile();
    if (cover.hide && file.name.empty()) {
      file.name = RelativeTo(path, files_.workspace());
    }
    snapshot.covers[std::string(path)] = {cover.hide, cover.why, cover.cause};
    internal::Mask& mask = snapshot.masks.emplace_back();
    mask.set_path(std::string(path));
    mask.set_hide(cover.hide);
    if (cover.hide && cover.cause != CoverCause::kShut) {
      // The broker sees no connection to a socket, and no search of a folder.
      const auto find = tree_.finds().find(path);
      const FileType type = find == tree_.finds().end()
                                ? FileType::kDirectory
                                : find->second.info.type;
      mask.set_beside_broker(type != FileType::kRegular || file.likeness ||
                             ++file_masks <= kMostFileMasksBesideBroker);
      snapshot.hides_a_folder |= type == FileType::kDirectory;
    }
    if (file.likeness) *mask.mutable_likeness() = *file.likeness;
    if (cover.hide && !IsAbsolute(file.name)) {
      around.ignored.emplace_back(file.name);
      if (cover.kind == Snapshot::Detail::Kind::kByDefault) {
        mask.set_stand_in_line(UncommittableLine(file.name));
      }
    }
    around.likenesses |= file.likeness.has_value();
    snapshot.details.push_back({cover.kind, placed});
  }
  AddGitHome(user_, host_, files_, around, snapshot);
}

// Only a broker could put the tokens back, so under a mask it cannot be
// changed.
void Scanner::AddTokenMasks(Snapshot& snapshot) const {
  if (!files_.platform().has_mounts) return;
  const Ledger ledger(files_.records_folder());
  const ChangeRules rules(files_, snapshot, ledger);
  for (const auto& [path, find] : tree_.finds()) {
    const bool config = snapshot.configs.contains(path);
    if (!config && find.interest.role != GitRole::kNpmrc) continue;
    const FoundCovers::Entry* over = snapshot.CoverOver(path);
    const auto content = ReadContent(path).value_or(std::nullopt);
    if ((over != nullptr && over->second.hide) || !content) continue;
    const auto shown = rules.WithoutTokens(
        path, {config ? Role::kConfig : Role::kOrdinary}, *content);
    if (!shown) continue;
    internal::Mask& mask = snapshot.masks.emplace_back();
    mask.set_path(path);
    mask.set_hide(true);
    mask.set_content(*shown);
    snapshot.details.push_back({.placed = find.written});
  }
}

// Without a broker, `git worktree prune` would take these for gone.
void Scanner::AddWorktreeMasks(Snapshot& snapshot) const {
  if (!files_.platform().has_mounts) return;
  const Ledger ledger(files_.records_folder());
  const ChangeRules rules(files_, snapshot, ledger);
  for (const auto& [path, find] : tree_.finds()) {
    if (find.interest.role != GitRole::kCommonDir || !IsWritable(path) ||
        !rules.ServesWorktreeOutOfSight(path)) {
      continue;
    }
    snapshot.masks.emplace_back().set_path(std::string(DirName(path)));
    snapshot.details.push_back({.placed = find.placed});
  }
}

void Scanner::AddGuarded(Snapshot& snapshot) const {
  using Kind = Snapshot::Guarded::Kind;
  for (const auto& [path, find] : tree_.finds()) {
    const Interest& interest = find.interest;
    if (interest.role == GitRole::kRebase && IsWritable(path)) {
      snapshot.rebases.push_back(path);
    }
    if ((!interest.protect() && !find.scope.protect) || !IsWritable(path)) {
      continue;
    }
    Kind kind = Kind::kByName;
    if (interest.by_name.protect.empty()) {
      kind = interest.protect() ? Kind::kByReference : Kind::kInFolder;
    }
    snapshot.guarded.emplace_hint(
        snapshot.guarded.end(), path,
        Snapshot::Guarded{
            kind, kind == Kind::kByName ? interest.role : GitRole::kNone,
            find.info.type, find.info.id, find.info.changed_ns, find.placed,
            find.occupied,
            FirstOf(FirstOf(interest.by_name.protect,
                            interest.by_reference.protect),
                    "the folder that holds it")});
  }
}

bool Scanner::HoldsNoSecretYet(const std::string& path) const {
  const absl::StatusOr<FileInfo> info = StatNoFollow(path);
  if (!info.ok()) return false;
  if (info->type == FileType::kDirectory) {
    // What `python -m venv` makes before pyvenv.cfg.
    const absl::StatusOr<fs::Listing> listing = fs::ListFolder(path);
    return listing.ok() &&
           std::ranges::all_of(listing->entries, [](const auto& entry) {
             return entry.name == "bin" || entry.name == "include" ||
                    entry.name == "lib" || entry.name == "lib64" ||
                    entry.name == ".gitignore" || entry.name == "pyvenv.cfg";
           });
  }
  if (info->size == 0) return true;
  const auto repository = GitRepository::Around(path, files_.projects());
  const auto content = ReadFile(path, kLargestShownFile);
  return repository && content.ok() &&
         GitObjects(repository->common_folder(), repository->hash_size())
             .Read(GitObjectId("blob", *content, repository->hash_size()));
}

}  // namespace bailiff::workspace
