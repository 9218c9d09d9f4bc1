#include "services/state/state.h"

#include <algorithm>
#include <map>
#include <utility>

#include "absl/time/clock.h"
#include "base/file.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "base/utf8.h"
#include "policy/files/defaults/kept_folders.h"
#include "policy/files/file_access.h"
#include "policy/files/trail.h"
#include "runner/private_folders/disk_use.h"
#include "runner/private_folders/kept_set.h"
#include "services/held/batches.h"

namespace bailiff {
namespace {

using StateItem = v1::StateReport::Item;

constexpr std::pair<const char*, StateItem::Kind> kRecordKinds[] = {
    {"home", StateItem::PERSISTENT_HOME},
    {"stages", StateItem::STAGES},
    {"quarantine", StateItem::QUARANTINE}};

// With the bytes of its paths, which a report may have lost.
struct Holding {
  StateItem item;
  std::string path;
  std::string workspace;
};

std::vector<std::string> FoldersIn(const std::string& folder) {
  std::vector<std::string> paths;
  for (const DirectoryEntry& entry :
       ListDirectory(folder).value_or(std::vector<DirectoryEntry>())) {
    if (entry.type == FileType::kDirectory) {
      paths.push_back(JoinPath(folder, entry.name));
    }
  }
  return paths;
}

std::string StateFolder(const Host& host) {
  return FollowTrail(host.StateDirectory()).end;
}

std::vector<Holding> FindHoldings(const Host& host, const std::string& own) {
  const std::string top = StateFolder(host);
  std::vector<Holding> holdings;
  const auto add = [&](StateItem::Kind kind, const std::string& path,
                       const std::string& workspace) {
    const state::DiskUse use = state::MeasureDisk(path);
    if (!use.holds_data) return;
    StateItem item;
    item.set_kind(kind);
    item.set_path(ToValidUtf8(PathForUser(path)));
    item.set_workspace(ToValidUtf8(PathForUser(workspace)));
    item.set_bytes(use.bytes);
    if (kind == StateItem::PRIVATE_FOLDERS) {
      item.set_last_used_us(state::ReadLedger(path).used_ns / 1000);
    }
    holdings.push_back({std::move(item), path, workspace});
  };
  std::map<std::string, std::string> workspaces = {
      {RecordsFolder(host, own), own}};
  for (const std::string& set : FoldersIn(JoinPath(top, kKeptSets))) {
    const std::string workspace = state::ReadOwner(set).workspace;
    workspaces[RecordsFolder(host, workspace)] = workspace;
    add(StateItem::PRIVATE_FOLDERS, set, workspace);
  }
  for (const std::string& records : FoldersIn(JoinPath(top, "workspaces"))) {
    for (const auto& [name, kind] : kRecordKinds) {
      add(kind, JoinPath(records, name), workspaces[records]);
    }
  }
  add(StateItem::JOBS, JoinPath(top, "jobs"), "");
  return holdings;
}

// Or git would go on overlooking those files. A workspace may be gone.
absl::Status ReleaseHeld(const Host& host, const std::string& workspace) {
  ASSIGN_OR_RETURN(
      const Policy bare,
      Policy::Parse("version: 1 files { enclosing_repository: true }"));
  const auto files = FileAccess::Create(bare, host, workspace);
  if (!files.ok()) return absl::OkStatus();
  for (const held::HeldFile& file :
       held::FindHeld(*files).value_or(std::vector<held::HeldFile>())) {
    RETURN_IF_ERROR(held::Release(*files, file));
  }
  return absl::OkStatus();
}

}  // namespace

v1::StateReport ReportState(const Host& host, const std::string& workspace) {
  v1::StateReport report;
  report.set_folder(ToValidUtf8(PathForUser(StateFolder(host))));
  for (Holding& holding : FindHoldings(host, workspace)) {
    *report.add_items() = std::move(holding.item);
  }
  return report;
}

absl::StatusOr<CleanedState> CleanState(const Host& host,
                                        const StateCleaning& cleaning) {
  const std::vector<Holding> holdings = FindHoldings(host, cleaning.workspace);
  state::SweepSets(JoinPath(StateFolder(host), kKeptSets),
                   state::Sweep::kOrphans, absl::Now());
  CleanedState cleaned;
  for (const auto& [item, path, workspace] : holdings) {
    bool gone = !StatNoFollow(path).ok();
    if (!gone) {
      if (std::ranges::count(cleaning.kinds, item.kind()) == 0 ||
          (!cleaning.all && workspace != cleaning.workspace)) {
        continue;
      }
      if (item.kind() == StateItem::QUARANTINE && !workspace.empty()) {
        RETURN_IF_ERROR(ReleaseHeld(host, workspace));
      }
      ASSIGN_OR_RETURN(gone, state::RemoveUnlessInUse(path));
    }
    *(gone ? cleaned.removed : cleaned.in_use).add_items() = item;
  }
  return cleaned;
}

}  // namespace bailiff
