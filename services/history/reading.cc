// The calls that change no file of the workspace.

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/time/clock.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "base/utf8.h"
#include "runner/workspace/changes/change_judge.h"
#include "services/history/listing.h"
#include "services/history/timeline.h"
#include "services/history/workspace_history.h"

namespace bailiff {
namespace {

using checkpoint::Loaded;
using checkpoint::Timeline;

constexpr uint32_t kUsualCheckpointsInPage = 20;
constexpr int kChangesInList = 10;
constexpr uint32_t kUsualChangesInPage = 1000;
constexpr size_t kDiffBytesInPage = size_t{16} << 20;
constexpr size_t kLongestMarkName = 200;

// A folder that came or went stands for all that it held.
void AddFirstChanges(const FileAccess& files,
                     const std::vector<checkpoint::ListedChange>& changes,
                     const diff::Sums& sums, v1::Checkpoint& listed) {
  std::vector<absl::string_view> whole;
  for (size_t i = 0;
       i < changes.size() && listed.changes_size() < kChangesInList; ++i) {
    const checkpoint::ListedChange& change = changes[i];
    const auto holds_it = [&](absl::string_view top) {
      return IsWithin(change.path(), top);
    };
    if (!sums.Over(i).empty() || std::ranges::any_of(whole, holds_it)) continue;
    *listed.add_changes() = checkpoint::Describe(files, change);
    if (change.before == nullptr || change.after == nullptr)
      whole.push_back(change.path());
  }
}

}  // namespace

absl::StatusOr<v1::ListHistoryResponse> WorkspaceHistory::List(
    const v1::ListHistoryRequest& request) const {
  checkpoint::RebuiltFolders rebuilt(files, policy);
  ASSIGN_OR_RETURN(const Timeline line,
                   Timeline::Open(files, rebuilt, fs::Lock::kShared));
  const uint64_t room =
      request.page_size() ? request.page_size() : kUsualCheckpointsInPage;
  v1::ListHistoryResponse response;
  const auto counts_into_page = [&] {
    response.set_total(response.total() + 1);
    return response.total() > request.offset() &&
           response.total() - request.offset() <= room;
  };
  for (const auto& [id, header] : line.running()) {
    if (counts_into_page()) {
      *response.add_checkpoints() = line.Summary({{.id = id}, header});
    }
  }
  diff::Summer summer(files);
  for (auto one = line.sealed().rbegin(); one != line.sealed().rend(); ++one) {
    if (stop.stop_requested()) return absl::CancelledError("cancelled");
    if (!counts_into_page()) continue;
    absl::StatusOr<Loaded> loaded = line.Load(*one);
    if (absl::IsNotFound(loaded.status())) {
      response.set_total(response.total() - 1);
      continue;
    }
    // One that is damaged must not hide the others.
    if (!loaded.ok()) {
      const std::string why = ToValidUtf8(loaded.status().message());
      loaded.emplace(Loaded{*one}).record.mutable_report()->set_failure(why);
      loaded->record.set_began_us(one->order_us);
    }
    v1::Checkpoint& listed = *response.add_checkpoints();
    listed = line.Summary(*loaded);
    const auto changes = checkpoint::ChangesOf(loaded->record);
    const diff::Sums sums = checkpoint::SumsOf(summer, changes);
    listed.mutable_sums()->Add(sums.all.begin(), sums.all.end());
    AddFirstChanges(files, changes, sums, listed);
  }
  return response;
}

absl::StatusOr<v1::Checkpoint> WorkspaceHistory::Get(
    const v1::GetCheckpointRequest& request) const {
  checkpoint::RebuiltFolders rebuilt(files, policy);
  ASSIGN_OR_RETURN(const Timeline line,
                   Timeline::Open(files, rebuilt, fs::Lock::kShared));
  ASSIGN_OR_RETURN(const Loaded loaded, line.Find(request.checkpoint_id()));
  ASSIGN_OR_RETURN(auto found, masks.Current());
  workspace::ChangeJudge judge(files, masks, std::move(found));
  const ChangeRules rules = judge.rules();
  checkpoint::Differ differ(files, rules, line.store(), redactor);

  v1::Checkpoint page = line.Summary(loaded);
  const auto changes = checkpoint::ChangesOf(loaded.record);
  diff::Summer summer(files);
  const diff::Sums sums = checkpoint::SumsOf(summer, changes);
  page.mutable_sums()->Add(sums.all.begin(), sums.all.end());
  uint64_t room =
      request.page_size() ? request.page_size() : kUsualChangesInPage;
  size_t diff_bytes = 0;
  for (uint64_t i = request.offset();
       i < changes.size() && room > 0 && diff_bytes < kDiffBytesInPage;
       ++i, --room) {
    if (stop.stop_requested()) return absl::CancelledError("cancelled");
    v1::StagedChange& change = *page.add_changes();
    change = checkpoint::Describe(files, changes[i]);
    change.set_summed_under(std::string(sums.Over(i)));
    if (!request.diff()) continue;
    change.set_diff(
        differ.DiffOf(changes[i], line.store().PathOf(loaded.sealed)));
    diff_bytes += change.diff().size();
  }
  return page;
}

absl::StatusOr<v1::Checkpoint> WorkspaceHistory::Mark(
    const v1::MarkRequest& request) const {
  if (request.name().size() > kLongestMarkName ||
      !IsValidUtf8(request.name())) {
    return absl::InvalidArgumentError(absl::StrCat(
        "a mark's name is UTF-8 of at most ", kLongestMarkName, " bytes"));
  }
  if (!policy.enabled()) {
    return absl::FailedPreconditionError(
        "this policy keeps no checkpoints, so there would be no way back to a "
        "mark. To keep them, add: undo { enabled: true }");
  }
  checkpoint::RebuiltFolders rebuilt(files, policy);
  Loaded mark;
  v1::Checkpoint summary;
  {
    ASSIGN_OR_RETURN(const Timeline line,
                     Timeline::Open(files, rebuilt, fs::Lock::kShared));
    const checkpoint::Store& store = line.store();
    mark.record = store.NewHeader(v1::Checkpoint::MARK, request.name(), policy);
    ASSIGN_OR_RETURN(const fs::LockableFolder open, store.Begin());
    ASSIGN_OR_RETURN(mark.sealed, store.Seal(open, mark.record, absl::Now()));
    summary = line.Summary(mark);
  }
  ASSIGN_OR_RETURN(const auto store, checkpoint::Store::Open(files));
  store.Trim(checkpoint::KeepBytesOf(policy));
  return summary;
}

}  // namespace bailiff
