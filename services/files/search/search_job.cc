#include "services/files/search/search_job.h"

#include <algorithm>
#include <condition_variable>
#include <map>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

#include "base/fs/unprivileged.h"
#include "base/status_macros.h"
#include "base/thread.h"
#include "services/files/search/finder.h"
#include "services/files/search/scanner.h"

namespace bailiff::file_ops {
namespace {

using Record = SearchLog::Record;
using v1::SearchPage;

constexpr unsigned kMostSearchThreads = 8;
constexpr uint64_t kUsualMatches = 10'000;
constexpr uint64_t kMostMatches = 10'000'000;
constexpr uint64_t kLargestLog = 256 << 20;

// A batch aims at this much content, within these bounds.
constexpr uint64_t kBatchBytes = 1 << 20;
constexpr size_t kMostBatchFindings = 64;
constexpr size_t kMostBatchSteps = 1'024;
constexpr size_t kMostBatchFolders = 8;
// These two bound the memory that results take before they are stored.
constexpr size_t kRecordBytes = 64 << 10;
constexpr uint64_t kMostBatchesAhead = 64;
// How often a search that finds nothing notes where it is.
constexpr uint64_t kBatchesPerCheckpoint = 64;

// A stretch of the walk, for one thread.
struct Batch {
  uint64_t number = 0;
  std::vector<Finding> findings;
  std::string last_path;
};

// Puts the results of batches in the log, in the batches' order.
class Sequencer {
 public:
  Sequencer(SearchLog& log, uint64_t matches, std::function<void()> appended)
      : log_(log), appended_(std::move(appended)) {
    const uint64_t asked = log.header().request().max_matches();
    const uint64_t most =
        asked == 0 ? kUsualMatches : std::min(asked, kMostMatches);
    matches_left_ = most - std::min(most, matches);
  }

  // Stops once no more results are wanted.
  std::stop_source& halt() { return halt_; }

  // Each returns false after the halt.
  bool AwaitRoomFor(uint64_t batch) {
    std::unique_lock lock(mutex_);
    return Await(lock, [&] { return batch < turn_ + kMostBatchesAhead; });
  }
  bool AddPart(uint64_t batch, Record record) {
    std::unique_lock lock(mutex_);
    return Await(lock, [&] { return batch == turn_; }) && Store(record);
  }

  void AddRest(uint64_t batch, Record record) {
    const std::lock_guard lock(mutex_);
    ready_[batch] = std::move(record);
    for (; !ready_.empty() && ready_.begin()->first == turn_; ++turn_) {
      Record& next = ready_.begin()->second;
      if (next.has_found() || (turn_ + 1) % kBatchesPerCheckpoint == 0) {
        Store(next);
      }
      ready_.erase(ready_.begin());
    }
    advanced_.notify_all();
  }

  void Fail(const absl::Status& error) {
    const std::lock_guard lock(mutex_);
    failure_.Update(error);
    halt_.request_stop();
  }

  // Once the threads have ended.
  absl::Status Finish() {
    RETURN_IF_ERROR(failure_);
    const bool halted = halt_.stop_requested();
    if (truncated_ || (halted && !log_.IsCancelRequested())) {
      return absl::OkStatus();
    }
    Record last;
    last.mutable_found()->set_state(halted ? SearchPage::CANCELLED
                                           : SearchPage::FINISHED);
    return log_.Append(last);
  }

 private:
  bool Await(std::unique_lock<std::mutex>& lock, std::function<bool()> ready) {
    advanced_.wait(lock, halt_.get_token(), std::move(ready));
    return !halt_.stop_requested();
  }

  // Nothing is stored after the halt, when a record may lack some results.
  bool Store(Record& record) {
    if (halt_.stop_requested()) return false;
    auto& matches = *record.mutable_found()->mutable_matches();
    const int kept = std::min<uint64_t>(matches.size(), matches_left_);
    truncated_ = kept < matches.size() || log_.size() > kLargestLog;
    matches.DeleteSubrange(kept, matches.size() - kept);
    matches_left_ -= kept;
    if (truncated_) record.mutable_found()->set_state(SearchPage::TRUNCATED);
    failure_.Update(log_.Append(record));
    appended_();
    if (truncated_ || !failure_.ok() || log_.IsCancelRequested()) {
      halt_.request_stop();
    }
    return !halt_.stop_requested();
  }

  SearchLog& log_;
  const std::function<void()> appended_;
  std::stop_source halt_;
  std::mutex mutex_;
  std::condition_variable_any advanced_;
  uint64_t turn_ = 0;
  std::map<uint64_t, Record> ready_;
  uint64_t matches_left_;
  bool truncated_ = false;
  absl::Status failure_;
};

// The threads take turns at the walk, and each searches the files that it
// found.
class SearchJob {
 public:
  SearchJob(const Tree& tree, const v1::StartSearchRequest& request,
            Finder& finder, const SearchLog::Progress& resumed,
            Sequencer& results)
      : tree_(tree),
        request_(request),
        finder_(finder),
        resumed_(resumed),
        results_(results),
        halt_(results.halt().get_token()) {}

  absl::Status Work() {
    ASSIGN_OR_RETURN(const auto unprivileged, fs::Unprivileged::Become());
    ASSIGN_OR_RETURN(Matcher matcher, Matcher::Create(request_));
    Scanner scanner(std::move(matcher), request_.context_lines());
    size_t wanted = 1;
    while (const std::optional<Batch> batch = Take(wanted)) {
      Record record;
      uint64_t bytes = 1;
      for (const Finding& finding : batch->findings) {
        if (finding.folder == nullptr) {
          Report(finding, record);
        } else {
          bytes += Search(finding, scanner, batch->number, record);
        }
      }
      record.set_path(batch->last_path);
      record.clear_line();
      results_.AddRest(batch->number, std::move(record));
      wanted = std::clamp<uint64_t>(wanted * kBatchBytes / bytes, 1,
                                    std::min(wanted * 2, kMostBatchFindings));
    }
    return absl::OkStatus();
  }

 private:
  bool WasSearched(const std::string& path) const {
    return path == resumed_.path ? resumed_.line == 0
                                 : ComesBefore(path, resumed_.path);
  }

  std::optional<Batch> Take(size_t wanted) {
    const std::lock_guard lock(walking_);
    Batch batch{batches_++};
    if (!results_.AwaitRoomFor(batch.number)) return std::nullopt;
    size_t steps = 0;
    size_t folders = 0;
    const fs::Directory* held = nullptr;
    while (batch.findings.size() < wanted && steps < kMostBatchSteps &&
           folders < kMostBatchFolders && !halt_.stop_requested()) {
      std::optional<std::string> path = finder_.Advance(batch.findings);
      if (!path) break;
      // A resumed search repeats the walk, and not the reading.
      if (catching_up_ && WasSearched(*path)) {
        batch.findings.clear();
        continue;
      }
      catching_up_ = false;
      batch.last_path = *std::move(path);
      ++steps;
      if (batch.findings.empty()) continue;
      const fs::Directory* folder = batch.findings.back().folder.get();
      if (folder != nullptr && folder != std::exchange(held, folder)) ++folders;
    }
    if (steps == 0) return std::nullopt;
    return batch;
  }

  void Report(const Finding& finding, Record& record) const {
    SearchPage& found = *record.mutable_found();
    if (!finding.error.ok()) {
      *found.add_errors() = tree_.ErrorAt(finding.path, finding.error);
    } else if (finding.excluded != v1::SearchExclusion::WHY_UNSPECIFIED) {
      v1::SearchExclusion& exclusion = *found.add_excluded();
      exclusion.set_path(tree_.Shown(finding.path));
      exclusion.set_why(finding.excluded);
    } else {
      found.add_matches()->set_path(tree_.Shown(finding.path));
    }
  }

  // Returns the file's size.
  uint64_t Search(const Finding& finding, Scanner& scanner, uint64_t batch,
                  Record& record) {
    std::string shown;
    size_t held = 0;
    const auto found = [&](v1::SearchMatch match) {
      if (shown.empty()) {
        shown = tree_.Shown(finding.path);
        held = record.ByteSizeLong();
      }
      match.set_path(shown);
      held += match.ByteSizeLong();
      record.set_line(match.line());
      *record.mutable_found()->add_matches() = std::move(match);
      if (held < kRecordBytes) return true;
      held = 0;
      record.set_path(finding.path);
      return results_.AddPart(batch, std::exchange(record, {}));
    };
    fs::Metadata metadata;
    const absl::StatusOr<fs::File> file =
        finding.folder->OpenFile(finding.name, fs::Access::kRead, &metadata);
    const uint64_t skipped = finding.path == resumed_.path ? resumed_.line : 0;
    const absl::StatusOr<bool> searched =
        file.ok() ? scanner.Scan(*file, metadata.size, skipped, halt_, found)
                  : file.status();
    if (!searched.ok()) {
      Report({.path = finding.path, .error = searched.status()}, record);
    } else if (!*searched) {
      Report({.path = finding.path, .excluded = v1::SearchExclusion::BINARY},
             record);
    }
    return metadata.size;
  }

  const Tree& tree_;
  const v1::StartSearchRequest& request_;
  Finder& finder_;
  const SearchLog::Progress& resumed_;
  Sequencer& results_;
  const std::stop_token halt_;
  std::mutex walking_;
  uint64_t batches_ = 0;
  bool catching_up_ = true;
};

}  // namespace

absl::Status RunSearch(const Tree& tree, const Host& host, SearchLog& log,
                       const SearchLog::Progress& progress,
                       const std::stop_token& stop,
                       std::function<void()> appended) {
  Sequencer results(log, progress.matches, std::move(appended));
  const std::stop_callback forward(stop,
                                   [&] { results.halt().request_stop(); });
  if (log.IsCancelRequested()) {
    results.halt().request_stop();
    return results.Finish();
  }
  const v1::StartSearchRequest& request = log.header().request();
  ASSIGN_OR_RETURN(Node top, tree.Resolve(log.header().top(), Follow::kNo));
  ASSIGN_OR_RETURN(const auto finder,
                   Finder::Create(tree, host, request, std::move(top)));
  SearchJob job(tree, request, *finder, progress, results);
  const auto work = [&] {
    if (const absl::Status done = job.Work(); !done.ok()) results.Fail(done);
  };
  std::vector<std::thread> helpers;
  const unsigned threads =
      std::min(std::thread::hardware_concurrency(), kMostSearchThreads);
  for (unsigned i = 1; i < threads && !request.names(); ++i) {
    absl::StatusOr<std::thread> helper = StartThread(work);
    if (helper.ok()) helpers.push_back(*std::move(helper));
  }
  work();
  for (std::thread& helper : helpers) helper.join();
  return results.Finish();
}

}  // namespace bailiff::file_ops
