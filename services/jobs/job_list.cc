#include "services/jobs/job_list.h"

#include <algorithm>
#include <string>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "base/status_macros.h"

namespace bailiff::jobs {
namespace {

constexpr size_t kDefaultPageSize = 50;
constexpr size_t kMaxPageSize = 1000;

// A cursor is a place in the order of creation, so it holds whichever jobs come
// and go.
std::string CursorAt(const v1::Job& job) {
  return absl::StrCat(job.created_us(), ".", job.id());
}

absl::StatusOr<JobStore::Position> ParseCursor(const std::string& cursor) {
  const std::pair<std::string, std::string> parts =
      absl::StrSplit(cursor, absl::MaxSplits('.', 1));
  JobStore::Position position{.id = parts.second};
  if (absl::SimpleAtoi(parts.first, &position.created_us) &&
      IsJobId(position.id)) {
    return position;
  }
  return absl::InvalidArgumentError("the cursor is not a page's next_cursor");
}

}  // namespace

absl::StatusOr<v1::ListJobsResponse> ListPage(
    Tracker& tracker, const v1::ListJobsRequest& request,
    const std::stop_token& stop) {
  const size_t size = request.page_size() == 0
                          ? kDefaultPageSize
                          : std::min<size_t>(request.page_size(), kMaxPageSize);
  // One more, to learn whether another page follows.
  JobStore::Query query{.limit = size + 1};
  if (request.live_only()) query.selection = JobStore::Selection::kLive;
  if (!request.cursor().empty()) {
    ASSIGN_OR_RETURN(query.before, ParseCursor(request.cursor()));
  }
  ASSIGN_OR_RETURN(const auto live, tracker.ObserveLive(stop));
  ASSIGN_OR_RETURN(auto page, tracker.store().List(tracker.owner(), query));
  ASSIGN_OR_RETURN(const auto totals, tracker.store().Totals(tracker.owner()));

  v1::ListJobsResponse response;
  if (page.size() > size) {
    page.resize(size);
    response.set_next_cursor(CursorAt(page.back().job()));
  }
  for (v1::JobRecord& record : page) {
    v1::Job job = record.job();
    if (!IsFinal(job.state())) {
      if (const auto seen = live.find(job.id()); seen != live.end()) {
        job = seen->second.job();
      } else {
        // It is newer than that look, or its end could not be recorded.
        const absl::StatusOr<JobStatus> status = tracker.Observe(record, stop);
        if (status.ok()) job = status->job();
      }
    }
    job.clear_command();
    job.clear_result();
    job.clear_guarantees();
    job.clear_quarantined();
    *response.add_jobs() = Presented(std::move(job));
  }
  response.mutable_totals()->Assign(totals.begin(), totals.end());
  return response;
}

}  // namespace bailiff::jobs
