// A notice comes after all that decides on a call. It can delay the call or
// fail it, and never allows one.

#include "sandbox/linux/launcher/broker/notices.h"

#include <cerrno>
#include <cstdio>

#include "base/path.h"
#include "sandbox/linux/launcher/broker/operation.h"

namespace bailiff {

bool WantedNotices::Include(absl::string_view path) const {
  if (!started_) return false;
  const std::lock_guard lock(mutex_);
  for (path = DirName(path); path.size() > 1; path = DirName(path)) {
    if (left_out_.contains(path)) return false;
  }
  return true;
}

void WantedNotices::LeaveOut(const std::string& folder) {
  constexpr size_t kMostLeftOut = 10'000;
  const std::lock_guard lock(mutex_);
  if (left_out_.size() < kMostLeftOut) left_out_.insert(folder);
}

void WantedNotices::LeaveNothingOut() {
  const std::lock_guard lock(mutex_);
  left_out_.clear();
}

bool Operation::NeedsNotice(const std::string& path) const {
  return bench_.notices.Include(path) && bench_.areas.Of(path) == Area::kShared;
}

std::optional<Outcome> Operation::Announce(Question::Kind kind,
                                           const std::string& path,
                                           const std::string& from,
                                           const Found* file) {
  // Nothing is lost with a file that has no name. One that is linked gains one.
  const bool nameless = file != nullptr && file->info.st_nlink == 0;
  // It may be a link that the host keeps, wherever its folder has gone since.
  const bool may_be_kept =
      file != nullptr && file->lost_its_name && !nameless &&
      bench_.notices.started() &&
      (!bench_.mounted || bench_.areas.Of(file->path) == Area::kShared);
  if (!may_be_kept &&
      !(NeedsNotice(path) && (!nameless || kind == Question::LINK)) &&
      !(NeedsNotice(from) && !nameless)) {
    return std::nullopt;
  }
  constexpr off_t kLargestQuickCopy = off_t{1} << 20;
  const bool quick = file == nullptr || file->info.st_size <= kLargestQuickCopy;
  if (!may_ask_ && !(may_announce_ && quick))
    return Outcome{Outcome::Kind::kNeedsHost};
  Question notice = About(kind, path);
  notice.set_notice(true);
  notice.set_from(from);
  notice.set_exchange(kind == Question::RENAME &&
                      call_.flags == RENAME_EXCHANGE);
  const internal::FileAnswer answer = bench_.questions.Ask(
      std::move(notice), file != nullptr ? &file->file : nullptr);
  if (answer.action() == internal::FileAnswer::FAIL_CROSSING)
    return Return(EXDEV);
  if (answer.action() != internal::FileAnswer::PROCEED) return Return(EACCES);
  if (!answer.unnoticed().empty()) bench_.notices.LeaveOut(answer.unnoticed());
  return std::nullopt;
}

std::optional<Outcome> Operation::AnnounceNew(const Entry& entry) {
  if (!NeedsNotice(entry.path) || entry.Type() != 0) return std::nullopt;
  return Announce(Question::MAKE_NODE, entry.path);
}

}  // namespace bailiff
