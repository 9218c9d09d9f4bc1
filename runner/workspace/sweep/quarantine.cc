#include "runner/workspace/sweep/quarantine.h"

#include <algorithm>
#include <iterator>
#include <set>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/fs/copy.h"
#include "base/fs/remove.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "base/utf8.h"
#include "policy/files/changes/tokens.h"
#include "runner/workspace/unique_name.h"

namespace bailiff::workspace {
namespace {

constexpr size_t kMostKeysNamed = 8;
constexpr int kDeepestCopy = 64;
constexpr char kSetAsideMark[] = ".quarantined-";

struct CopyAllowance {
  uint64_t bytes = uint64_t{256} << 20;
  int files = 10'000;
};

absl::Status CopyWithin(CopyAllowance& left, const fs::Directory& from,
                        const std::string& name, const fs::Directory& to,
                        int depth) {
  ASSIGN_OR_RETURN(auto entry, from.Inspect(name));
  fs::Metadata& found = entry.metadata;
  if (--left.files < 0 || depth > kDeepestCopy || found.size > left.bytes) {
    return absl::ResourceExhaustedError("too large to copy");
  }
  if (found.type == FileType::kSymlink) {
    return fs::CopyLink(from, name, found, {to, name});
  }
  if (found.type == FileType::kRegular) {
    left.bytes -= found.size;
    ASSIGN_OR_RETURN(const auto file, from.OpenFile(name, fs::Access::kRead));
    RETURN_IF_ERROR(
        fs::CopyRegular(file, found, {to, name}, fs::Durable::kNo, {}));
    ASSIGN_OR_RETURN(const auto now, from.Inspect(name));
    return now.metadata.IsUnchangedSince(found)
               ? absl::OkStatus()
               : absl::AbortedError("it changed meanwhile");
  }
  ASSIGN_OR_RETURN(const fs::Directory folder, from.OpenDirectory(name));
  ASSIGN_OR_RETURN(const auto entries, folder.List());
  ASSIGN_OR_RETURN(const fs::Directory copy, to.MakeBeneath(name));
  for (const fs::ListedEntry& inner : entries) {
    RETURN_IF_ERROR(CopyWithin(left, folder, inner.name, copy, depth + 1));
  }
  return absl::OkStatus();
}

// Across file systems the original goes only once its copy is whole.
absl::Status MoveEntry(const fs::Directory& from, const std::string& name,
                       const fs::Directory& to) {
  if (to.Inspect(name).ok()) return absl::AlreadyExistsError("File exists");
  absl::Status status = from.Rename(name, to, name, fs::Overwrite::kNo);
  if (!absl::IsUnimplemented(status)) return status;
  CopyAllowance allowance;
  status = CopyWithin(allowance, from, name, to, 0);
  status.Update(fs::RemoveTree(status.ok() ? from : to, name));
  return status;
}

}  // namespace

bool Quarantine::Passes(const ChangeRules& rules, const std::string& path,
                        int depth) const {
  const auto content = ReadContent(path).value_or(std::nullopt);
  if (!content || depth > kDeepestCopy) return false;
  const PathRole role = rules.RoleAt(path);
  if (content->type != FileType::kDirectory) {
    // What a link leads to has not been judged.
    return content->regular() && role.role != Role::kOrdinary &&
           rules.OfContent(path, role, std::nullopt, *content).done();
  }
  const auto entries = ListDirectory(path);
  return entries.ok() && rules.OfAnyChange(role).done() &&
         std::ranges::all_of(*entries, [&](const DirectoryEntry& entry) {
           return (HoldsAgentsWorktrees(path, entry.name) &&
                   entry.type == FileType::kDirectory) ||
                  Passes(rules, JoinPath(path, entry.name), depth + 1);
         });
}

absl::Status Quarantine::Vet(const Snapshot& now, const std::string& path,
                             const Snapshot::Guarded& guarded,
                             const std::vector<GitSetting>* trusted) {
  const absl::StatusOr<FileInfo> info = StatNoFollow(path);
  // It went with a folder above it.
  if (absl::IsNotFound(info.status())) return absl::OkStatus();
  RETURN_IF_ERROR(info.status());
  const ChangeRules rules(files_, now, records_.ledger());
  if (guarded.role == GitRole::kConfig && info->type == FileType::kRegular) {
    return VetConfig(rules, path, trusted);
  }
  if (Passes(rules, path, 0)) return absl::OkStatus();
  const std::string why = absl::StrCat(
      "it appeared during the run, and is protected by ", guarded.why);
  const auto hooks =
      guarded.role == GitRole::kHooks && info->type == FileType::kDirectory
          ? ListDirectory(path)
          : absl::NotFoundError("");
  if (!hooks.ok()) return SetAside(path, why);
  absl::Status status;
  for (const DirectoryEntry& hook : *hooks) {
    const std::string file = JoinPath(path, hook.name);
    if (!absl::StrContains(hook.name, kSetAsideMark) &&
        !Passes(rules, file, 0)) {
      status.Update(SetAside(file, why));
    }
  }
  return status;
}

absl::Status Quarantine::VetConfig(const ChangeRules& rules,
                                   const std::string& path,
                                   const std::vector<GitSetting>* trusted) {
  const absl::StatusOr<GitConfig> config = ReadGitConfig(path);
  if (!config.ok()) return SetAside(path, "this git config cannot be checked");
  ConfigChange change = rules.ChangeOfConfig(path, rules.RoleAt(path), {}, {});
  change.commands_own = trusted == nullptr;
  if (trusted != nullptr) change.before = *trusted;
  change.after = config->settings;
  std::set<std::string> harmful = change.HarmfulKeys(records_.ledger());
  const auto is_harmful = [&](const GitSetting& one) {
    return harmful.contains(one.Key());
  };
  std::erase_if(change.after, is_harmful);
  std::ranges::copy_if(change.before, std::back_inserter(change.after),
                       [&](const GitSetting& one) {
                         return !one.section.empty() && is_harmful(one);
                       });
  change.NoteRemotes(records_.ledger());
  records_.SaveLedger();
  std::vector<std::string> named(harmful.begin(), harmful.end());
  named.resize(std::min(named.size(), kMostKeysNamed));
  if (!config->complete) named.emplace_back("lines that cannot be read");
  if (named.empty()) return absl::OkStatus();
  return SetAside(
      path,
      absl::StrCat(
          "this git config stays, less the changes that could do harm: ",
          HideTokens(absl::StrJoin(named, ", "), records_.ledger())),
      FormatGitConfig(change.after));
}

absl::Status Quarantine::SetAside(
    const std::string& path, absl::string_view explanation,
    const std::optional<std::string>& replacement) {
  const std::string folder(DirName(path));
  ASSIGN_OR_RETURN(const fs::Directory parent,
                   fs::About(folder, fs::Directory::Open(folder)));
  const fs::Unlocked unlocked(parent);
  const std::string name(BaseName(path));
  v1::Quarantined report;
  report.set_path(ToValidUtf8(PathForUser(path)));
  report.set_explanation(ToValidUtf8(explanation));
  const auto moved = [&]() -> absl::StatusOr<std::string> {
    ASSIGN_OR_RETURN(std::string place, batch_.MakePlaceFor(path));
    ASSIGN_OR_RETURN(const fs::Directory to,
                     fs::Directory::Open(std::string(DirName(place))));
    RETURN_IF_ERROR(MoveEntry(parent, name, to));
    return place;
  }();
  if (moved.ok()) {
    report.set_moved_to(ToValidUtf8(PathForUser(*moved)));
  } else {
    // No tool looks for it under another name.
    const std::string inert =
        absl::StrCat(name.substr(0, 128), kSetAsideMark, UniqueName());
    const absl::Status renamed =
        parent.Rename(name, parent, inert, fs::Overwrite::kNo);
    // Another process got there first.
    if (absl::IsNotFound(renamed)) return absl::OkStatus();
    RETURN_IF_ERROR(fs::About(path, renamed));
    std::string now_at = JoinPath(folder, inert);
    // Where the search can go on, and vet what it holds.
    if (path.size() > kLongestSearchedPath) {
      ASSIGN_OR_RETURN(const auto top, fs::Directory::Open(files_.workspace()));
      RETURN_IF_ERROR(fs::About(now_at, MoveEntry(parent, inert, top)));
      now_at = JoinPath(files_.workspace(), inert);
    }
    report.set_moved_to(ToValidUtf8(PathForUser(now_at)));
    report.set_explanation(
        ToValidUtf8(absl::StrCat(explanation, "; renamed in the workspace (",
                                 moved.status().message(), ")")));
  }
  reports_.push_back(std::move(report));
  if (!replacement) return absl::OkStatus();
  return fs::About(path, fs::WriteNewFile(parent, name, *replacement, 0644));
}

}  // namespace bailiff::workspace
