#include "runner/workspace/survey.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "base/path.h"
#include "base/status_macros.h"
#include "runner/workspace/search/folder_facts.h"

namespace bailiff::workspace {
namespace {

// A lead can uncover another: a linked folder that holds more links.
constexpr int kMostLeadRounds = 16;

struct Need {
  bool hide = false;
  Survey::Detail::Kind kind = Survey::Detail::Kind::kPlain;
  absl::string_view why;
};

absl::string_view FirstOf(absl::string_view a, absl::string_view b) {
  return a.empty() ? b : a;
}

// What an entry needs for its own sake. `spared` lifts the default hiding.
std::optional<Need> OwnNeed(const Find& find, bool spared) {
  const Interest& interest = find.interest;
  const absl::string_view hidden =
      FirstOf(interest.by_name.hidden, interest.by_lead.hidden);
  const absl::string_view protect =
      FirstOf(interest.by_name.protect, interest.by_lead.protect);
  if (find.info.type == FileType::kSymlink) {
    // The link of a hidden name is pinned as a lead, if its end is covered.
    if (protect.empty()) return std::nullopt;
    return Need{.why = protect};
  }
  if (!hidden.empty() && !spared) {
    return Need{true,
                interest.hidden_only_by_default()
                    ? Survey::Detail::Kind::kByDefault
                    : Survey::Detail::Kind::kPlain,
                hidden};
  }
  if (protect.empty()) return std::nullopt;
  return Need{.why = protect};
}

// The index gives no size for a file that git must read anew. An empty cover
// would then be committed in its place.
bool HasTrueSize(const GitRecord& record) {
  const bool empty_blob = record.object.starts_with("\xE6\x9D\xE2\x9B\xB2") ||
                          record.object.starts_with("\x47\x3A\x0F\x4C\x3B");
  return record.size > 0 || (empty_blob && record.modified_seconds != 0);
}

auto Contents(const Survey& survey) {
  return std::tie(survey.covers, survey.masks, survey.home_files,
                  survey.unhonoured, survey.details, survey.guarded,
                  survey.absent, survey.configs, survey.rebases);
}

}  // namespace

Surveyor::Surveyor(const FileAccess& files, const Host& host,
                   size_t most_watches)
    : files_(files),
      host_(host),
      user_(files.ReadUserGitConfig(host)),
      copied_(CopiedGitFiles(user_, host)),
      user_stamp_(user_.Stamp(copied_)),
      tree_(files_, most_watches),
      lead_finder_(files_) {}

bool Surveyor::RereadUserSettings() {
  std::string stamp = user_.Stamp(copied_);
  if (stamp == user_stamp_) return false;
  user_stamp_ = std::move(stamp);
  user_ = files_.ReadUserGitConfig(host_);
  copied_ = CopiedGitFiles(user_, host_);
  return true;
}

absl::StatusOr<std::shared_ptr<const Survey>> Surveyor::Refresh() {
  RETURN_IF_ERROR(tree_.Update());
  if (!RereadUserSettings() && tree_.clock() == surveyed_at_) return survey_;
  auto survey = std::make_shared<Survey>();

  const std::vector<std::string> hooks = user_.Values("core", "hookspath");
  LeadFinder::Result found = lead_finder_.Find(tree_, hooks);
  for (int round = 0; round < kMostLeadRounds && found.leads != tree_.leads();
       ++round) {
    RETURN_IF_ERROR(tree_.SetLeads(std::move(found.leads)));
    found = lead_finder_.Find(tree_, hooks);
  }
  survey->absent = std::move(found.absent);
  survey->configs = std::move(found.configs);
  AddMasks(ConsultGit(), *survey);
  AddGuarded(*survey);
  surveyed_at_ = tree_.clock();
  if (survey_ == nullptr || Contents(*survey) != Contents(*survey_)) {
    survey_ = std::move(survey);
  }
  return survey_;
}

bool Surveyor::IsWritable(absl::string_view path) const {
  bool writable = false;
  for (const PathGrant& grant : files_.widest_grants()) {
    if (IsWithin(path, grant.path)) {
      writable = grant.kind == PathGrant::Kind::kWrite;
    }
  }
  return writable;
}

bool Surveyor::IsForeign(absl::string_view work_tree) const {
  const std::string& top = files_.enclosing_repository();
  return !top.empty() && work_tree != top && IsWithin(work_tree, top) &&
         std::ranges::none_of(files_.widest_grants(), [&](const auto& grant) {
           return !grant.needs_masks && (IsWithin(work_tree, grant.path) ||
                                         IsWithin(grant.path, work_tree));
         });
}

Surveyor::HiddenFiles Surveyor::ConsultGit() {
  HiddenFiles hidden;
  std::map<std::string, std::vector<std::string>> by_work_tree;
  for (const auto& [path, find] : tree_.finds()) {
    if (!find.interest.hidden() || find.scope.hidden) continue;
    const std::optional<std::string> work_tree =
        GitRepository::FindWorkTree(DirName(path), files_.projects());
    HiddenFile& file = hidden[path];
    file.name = RelativeTo(path, work_tree.value_or(files_.workspace()));
    if (find.info.type == FileType::kDirectory) {
      file.spared =
          find.interest.hidden_only_by_default() && IsSparedFolder(path);
    } else if (work_tree && find.info.type == FileType::kRegular) {
      by_work_tree[*work_tree].push_back(path);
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
      file.spared = find->second.interest.hidden_only_by_default() &&
                    repository->HashFile(path) == record.object;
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

void Surveyor::AddMasks(const HiddenFiles& hidden, Survey& survey) const {
  const auto hidden_file = [&](absl::string_view path) {
    const auto file = hidden.find(path);
    return file == hidden.end() ? HiddenFile() : file->second;
  };
  // A file is as covered under each of its names as under the strictest.
  std::map<FileId, Need> by_file;
  for (const auto& [path, find] : tree_.finds()) {
    if (find.info.type != FileType::kRegular) continue;
    std::optional<Need> cover = OwnNeed(find, hidden_file(path).spared);
    if (find.scope.hidden || (find.scope.protect && !cover)) {
      cover = Need{.hide = find.scope.hidden};
    }
    if (!cover) continue;
    cover->why = "the rule for hard links to covered files";
    const auto [known, fresh] = by_file.emplace(find.info.id, *cover);
    if (!fresh && cover->hide) known->second = *cover;
  }

  std::map<absl::string_view, std::pair<Need, uint64_t>> covers;
  for (const auto& [path, find] : tree_.finds()) {
    std::optional<Need> cover = OwnNeed(find, hidden_file(path).spared);
    if (const auto linked = by_file.find(find.info.id);
        linked != by_file.end() &&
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
    covers[path].first = {true, Survey::Detail::Kind::kUnreadable,
                          "the rule for folders that cannot be searched"};
  }

  GitSurroundings around{survey.configs};
  for (const auto& [path, covered] : covers) {
    const auto& [cover, placed] = covered;
    const FoundCovers::Entry* outer = survey.CoverOver(path);
    if (outer != nullptr && outer->second.hide &&
        covers.at(outer->first).first.kind == Survey::Detail::Kind::kPlain) {
      continue;
    }
    HiddenFile file = cover.hide ? hidden_file(path) : HiddenFile();
    if (cover.hide && file.name.empty()) {
      file.name = RelativeTo(path, files_.workspace());
    }
    survey.covers[std::string(path)] = {cover.hide, cover.why};
    internal::Mask& mask = survey.masks.emplace_back();
    mask.set_path(std::string(path));
    mask.set_hide(cover.hide);
    if (file.likeness) *mask.mutable_likeness() = *file.likeness;
    if (cover.hide && !IsAbsolute(file.name)) {
      around.ignored.emplace_back(file.name);
      if (cover.kind == Survey::Detail::Kind::kByDefault) {
        mask.set_stand_in_line(UncommittableLine(file.name));
      }
    }
    around.likenesses |= file.likeness.has_value();
    survey.details.push_back({cover.kind, placed});
  }
  AddGitHome(user_, host_, files_, around, survey);
}

void Surveyor::AddGuarded(Survey& survey) const {
  using Kind = Survey::Guarded::Kind;
  for (const auto& [path, find] : tree_.finds()) {
    const Interest& interest = find.interest;
    if (interest.role == GitRole::kRebase && IsWritable(path)) {
      survey.rebases.push_back(path);
    }
    if ((!interest.protect() && !find.scope.protect) || !IsWritable(path)) {
      continue;
    }
    Kind kind = Kind::kByName;
    if (interest.by_name.protect.empty()) {
      kind = interest.protect() ? Kind::kByLead : Kind::kInFolder;
    }
    survey.guarded.emplace_hint(
        survey.guarded.end(), path,
        Survey::Guarded{
            kind, kind == Kind::kByName ? interest.role : GitRole::kNone,
            find.info.type, find.info.id, find.info.changed_ns, find.placed,
            find.occupied,
            FirstOf(FirstOf(interest.by_name.protect, interest.by_lead.protect),
                    "the folder that holds it")});
  }
}

bool Surveyor::HoldsNoSecretYet(const std::string& path) const {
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
  const auto work_tree =
      GitRepository::FindWorkTree(DirName(path), files_.projects());
  if (!work_tree) return false;
  const auto repository = GitRepository::Open(*work_tree, files_.projects());
  if (!repository) return false;
  const std::optional<std::string> object = repository->HashFile(path);
  return object && repository->Stores(*object);
}

}  // namespace bailiff::workspace
