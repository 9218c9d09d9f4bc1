#include "services/files/search/searches.h"

#include <algorithm>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/clock.h"
#include "base/path.h"
#include "base/sha256.h"
#include "base/status_macros.h"
#include "base/thread.h"
#include "policy/files/name_rules.h"
#include "services/files/search/finder.h"
#include "services/files/search/search_job.h"
#include "services/files/tree/paging.h"

namespace bailiff::file_ops {
namespace {

constexpr size_t kMostRunningSearches = 16;
constexpr int kMostExamples = 3;
constexpr uint64_t kUsualWaitMs = 10'000;
// For a search that another process is doing.
constexpr absl::Duration kLookAgainAfter = absl::Milliseconds(50);

absl::Status BadPageToken() {
  return absl::InvalidArgumentError(
      "the page token is not one of this search's");
}

// Gathers one page from a log, in as many goes as it takes.
class PageReader {
 public:
  PageReader(const SearchLog& log, uint32_t page_size)
      : log_(log), room_(PageSize(page_size)) {
    page_.set_search_id(log.id());
    page_.set_state(v1::SearchPage::RUNNING);
  }

  // A token is a record's offset, and how many of its entries have been read.
  absl::Status StartAt(absl::string_view token) {
    const std::pair<absl::string_view, absl::string_view> parts =
        absl::StrSplit(token, absl::MaxSplits('.', 1));
    uint32_t offset = 0;
    if (!token.empty() && !(absl::SimpleAtoi(parts.first, &offset) &&
                            absl::SimpleAtoi(parts.second, &taken_))) {
      return BadPageToken();
    }
    offset_ = offset;
    return absl::OkStatus();
  }

  // Whether the page is complete.
  absl::StatusOr<bool> ReadOn() {
    while (true) {
      uint64_t next = offset_;
      ASSIGN_OR_RETURN(std::optional<SearchLog::Record> record,
                       log_.Read(next));
      // A brief page that is full may yet prove to be the last.
      if (!record) return room_ == 0 && !log_.header().request().brief();
      v1::SearchPage& found = *record->mutable_found();
      size_t passed = 0;
      if (!Take(*found.mutable_matches(), *page_.mutable_matches(), passed) ||
          !Take(*found.mutable_errors(), *page_.mutable_errors(), passed) ||
          !TakeExclusions(found, passed)) {
        return true;
      }
      if (found.state() > v1::SearchPage::RUNNING) {
        page_.set_state(found.state());
        return true;
      }
      // What is only counted takes no room.
      if (!log_.header().request().brief() || !found.matches().empty() ||
          !found.errors().empty()) {
        bytes_ += next - offset_;
      }
      if (bytes_ > kMostPageBytes) room_ = 0;
      offset_ = next;
      taken_ = 0;
    }
  }

  v1::SearchPage Finish() {
    if (page_.state() == v1::SearchPage::RUNNING) {
      page_.set_next_page_token(absl::StrCat(offset_, ".", taken_));
    }
    for (auto& [why, some] : left_out_) *page_.add_left_out() = std::move(some);
    return std::move(page_);
  }

 private:
  // False if the page has no room for all of them.
  template <typename Entries>
  bool Take(Entries& from, Entries& to, size_t& passed) {
    for (auto& entry : from) {
      if (passed++ < taken_) continue;
      if (room_ == 0) return false;
      *to.Add() = std::move(entry);
      --room_;
      ++taken_;
    }
    return true;
  }

  bool TakeExclusions(const v1::SearchPage& from, size_t& passed) {
    for (const v1::SearchExclusion& one : from.excluded()) {
      if (passed++ < taken_) continue;
      if (!log_.header().request().brief()) {
        if (room_ == 0) return false;
        *page_.add_excluded() = one;
        --room_;
      }
      Count(one, left_out_[one.why()]);
      ++taken_;
    }
    return true;
  }

  static void Count(const v1::SearchExclusion& one, v1::SearchOmission& some) {
    some.set_why(one.why());
    some.set_count(some.count() + 1);
    some.add_examples(one.path());
    auto& paths = *some.mutable_examples();
    const auto depth = [&](int i) { return std::ranges::count(paths[i], '/'); };
    for (int i = paths.size() - 1; i > 0 && depth(i) < depth(i - 1); --i) {
      paths.SwapElements(i, i - 1);
    }
    if (paths.size() > kMostExamples) paths.RemoveLast();
  }

  const SearchLog& log_;
  std::map<int, v1::SearchOmission> left_out_;
  v1::SearchPage page_;
  size_t room_;
  uint64_t bytes_ = 0;
  uint64_t offset_ = 0;
  size_t taken_ = 0;
};

}  // namespace

Searches::~Searches() {
  for (auto& [id, search] : running_) search.stop.request_stop();
  for (auto& [id, search] : running_) search.thread.join();
}

std::string Searches::LogFolder() const {
  return absl::StrCat(scope_.files.records_folder(), "/searches/",
                      Sha256(owner_key_).substr(0, 32));
}

std::string Searches::FileSettingsDigest() const {
  std::string settings = scope_.policy.settings().files().SerializeAsString();
  for (const NameRules::Rule& rule : scope_.files.names().rules()) {
    if (rule.hide) absl::StrAppend(&settings, "\n", rule.why);
  }
  return Sha256(settings);
}

absl::StatusOr<SearchLog> Searches::OpenLog(const std::string& id) const {
  ASSIGN_OR_RETURN(SearchLog log, SearchLog::Open(LogFolder(), id));
  if (log.header().policy_digest() == FileSettingsDigest()) return log;
  return absl::PermissionDeniedError(
      "that search was made under other `files` settings; start it again");
}

void Searches::Announce() {
  const std::lock_guard lock(mutex_);
  ++news_count_;
  news_.notify_all();
}

absl::Status Searches::Launch(const std::shared_ptr<const Tree>& tree,
                              SearchLog log, SearchLog::Progress progress) {
  const std::lock_guard lock(mutex_);
  const std::string id = log.id();
  for (auto search = running_.begin(); search != running_.end();) {
    if (!search->second.outcome) {
      ++search;
      continue;
    }
    search->second.thread.join();
    search = running_.erase(search);
  }
  // Its thread has let go of the log, and is about to end.
  if (running_.contains(id)) return absl::OkStatus();
  if (running_.size() >= kMostRunningSearches) {
    return absl::ResourceExhaustedError(
        absl::StrCat(kMostRunningSearches,
                     " searches are under way; wait for one, or cancel it"));
  }
  Running& search = running_[id];
  absl::StatusOr<std::thread> thread =
      StartThread([this, &search, tree, log = std::move(log),
                   progress = std::move(progress)]() mutable {
        absl::Status outcome =
            RunSearch(*tree, scope_.host, log, progress,
                      search.stop.get_token(), [this] { Announce(); });
        const std::lock_guard lock(mutex_);
        search.outcome = std::move(outcome);
        ++news_count_;
        news_.notify_all();
      });
  if (!thread.ok()) {
    running_.erase(id);
    return thread.status();
  }
  search.thread = *std::move(thread);
  return absl::OkStatus();
}

absl::StatusOr<bool> Searches::KeepGoing(
    const std::shared_ptr<const Tree>& tree, const std::string& id) {
  {
    const std::lock_guard lock(mutex_);
    if (const auto search = running_.find(id); search != running_.end()) {
      if (!search->second.outcome) return true;
      search->second.thread.join();
      // A failure is told once. The next read tries again.
      RETURN_IF_ERROR(*running_.extract(search).mapped().outcome);
    }
  }
  ASSIGN_OR_RETURN(SearchLog log, OpenLog(id));
  ASSIGN_OR_RETURN(std::optional<SearchLog::Progress> progress, log.TakeOver());
  if (!progress) return true;
  if (progress->ended) return false;
  RETURN_IF_ERROR(Launch(tree, std::move(log), *std::move(progress)));
  return true;
}

absl::StatusOr<v1::SearchPage> Searches::Start(
    const std::shared_ptr<const Tree>& tree, const Node& top,
    const v1::StartSearchRequest& request, const std::stop_token& stop) {
  // So that a faulty request leaves nothing stored.
  RETURN_IF_ERROR(Finder::Create(*tree, scope_.host, request, top).status());
  SearchLog::Record::Header header;
  *header.mutable_request() = request;
  header.set_top(top.path);
  header.set_policy_digest(FileSettingsDigest());
  ASSIGN_OR_RETURN(SearchLog log,
                   SearchLog::Create(LogFolder(), std::move(header)));
  v1::ReadSearchRequest first;
  first.set_search_id(log.id());
  first.set_page_size(request.page_size());
  if (request.has_wait_ms()) first.set_wait_ms(request.wait_ms());
  RETURN_IF_ERROR(Launch(tree, std::move(log), {}));
  absl::StatusOr<v1::SearchPage> page = Read(tree, first, stop);
  if (!page.ok()) {
    // The caller never learns its id.
    v1::CancelSearchRequest cancel;
    cancel.set_search_id(first.search_id());
    Cancel(cancel).IgnoreError();
  }
  return page;
}

absl::StatusOr<v1::SearchPage> Searches::Read(
    const std::shared_ptr<const Tree>& tree,
    const v1::ReadSearchRequest& request, const std::stop_token& stop) {
  const absl::Time deadline =
      SteadyNow() + LimitInMilliseconds(request.has_wait_ms()
                                            ? request.wait_ms()
                                            : kUsualWaitMs);
  ASSIGN_OR_RETURN(const SearchLog log, OpenLog(request.search_id()));
  PageReader reader(log, request.page_size());
  RETURN_IF_ERROR(reader.StartAt(request.page_token()));
  for (bool going = true;;) {
    std::unique_lock lock(mutex_);
    const uint64_t seen = news_count_;
    lock.unlock();
    ASSIGN_OR_RETURN(const bool complete, reader.ReadOn());
    if (complete) break;
    // From any true token, the log of a search that has ended leads to its end.
    if (!going) return BadPageToken();
    ASSIGN_OR_RETURN(going, KeepGoing(tree, log.id()));
    if (!going) continue;
    const absl::Duration left = deadline - SteadyNow();
    if (left <= absl::ZeroDuration()) break;
    lock.lock();
    news_.wait_for(lock, stop,
                   absl::ToChronoMicroseconds(std::min(left, kLookAgainAfter)),
                   [&] { return news_count_ != seen; });
    if (stop.stop_requested()) return absl::CancelledError("cancelled");
  }
  return reader.Finish();
}

absl::StatusOr<v1::CancelSearchResponse> Searches::Cancel(
    const v1::CancelSearchRequest& request) {
  ASSIGN_OR_RETURN(const SearchLog log, OpenLog(request.search_id()));
  const absl::Status requested = log.RequestCancel();
  std::stop_source stop(std::nostopstate);
  {
    const std::lock_guard lock(mutex_);
    const auto search = running_.find(log.id());
    if (search != running_.end()) stop = search->second.stop;
  }
  stop.request_stop();
  RETURN_IF_ERROR(requested);
  return v1::CancelSearchResponse();
}

}  // namespace bailiff::file_ops
