#include "sandbox/linux/launcher/broker/operation.h"

#include <unistd.h>

#include <cerrno>

#include "absl/strings/match.h"
#include "base/path.h"
#include "sandbox/linux/launcher/calls/caller.h"

namespace bailiff {

Outcome Operation::Run() {
  using enum FileCall::Kind;
  switch (call_.kind) {
    case kOpen:
      return Open();
    case kTruncate:
      return Truncate();
    case kBind:
      // Without a path it is about the network, which may be the host's.
      return call_.path.text.empty() && !bench_.mounted
                 ? Outcome{Outcome::Kind::kForbidden}
                 : Make();
    case kMakeFolder:
    case kMakeNode:
    case kSymlink:
      return Make();
    case kLink:
      return Link();
    case kRename:
      return Rename();
    case kRemove:
      return Remove();
    default:
      return SetMetadata();
  }
}

Operation::Question Operation::About(Question::Kind kind,
                                     const std::string& path) {
  Question question;
  question.set_kind(kind);
  question.set_path(path);
  return question;
}

std::optional<Outcome> Operation::Ask(Question question, const Handle* file) {
  using Answer = internal::FileAnswer;
  if (!may_ask_) return Outcome{Outcome::Kind::kNeedsHost};
  const bool draft = question.kind() == Question::WRITE;
  const bool opens = draft || question.kind() == Question::READ;
  question.set_append(draft && (call_.flags & O_APPEND) != 0);
  question.set_caller(ProcessLink(thread_, "exe"));
  const Answer answer = bench_.questions.Ask(std::move(question), file);
  switch (answer.action()) {
    case Answer::OPEN_MADE:
      host_made_it_ = true;
      return std::nullopt;
    case Answer::PROCEED:
      return std::nullopt;
    case Answer::DONE:
      return Return(opens ? EIO : 0);
    case Answer::GIVE: {
      // Only a writer's close is noticed.
      const bool writer = draft && (call_.flags & O_ACCMODE) != O_WRONLY;
      Handle given = bench_.questions.Give(
          answer, writer ? (call_.flags & ~O_ACCMODE) | O_RDWR : call_.flags,
          draft);
      if (!given.valid()) return Return(errno);
      return Outcome{Outcome::Kind::kGive, 0, std::move(given)};
    }
    case Answer::FAIL_EXISTS:
      return Return(EEXIST);
    case Answer::FAIL_MISSING:
      return Return(ENOENT);
    case Answer::FAIL_FULL:
      return Return(ENOSPC);
    case Answer::FAIL_CROSSING:
      return Return(EXDEV);
    default:
      return Return(EACCES);
  }
}

bool Operation::IsWatched(const std::string& path) const {
  return bench_.areas.Of(path) == Area::kShared &&
         bench_.questions.IsWatched(path, true);
}

bool Operation::IsWritable(const std::string& path) const {
  const Area area = bench_.areas.Of(path);
  const bool frees = call_.kind == FileCall::Kind::kRemove ||
                     call_.kind == FileCall::Kind::kSetMode;
  return area == Area::kShared || area == Area::kPrivate ||
         (area == Area::kFull && frees);
}

mode_t Operation::TakeUmask() const {
  const Handle status = bench_.proc.OpenOf(thread_, "status", O_RDONLY);
  // It is the second line.
  char text[128];
  const ssize_t size = read(status.get(), text, sizeof text);
  const auto mask = static_cast<mode_t>(
      StatusField({text, size > 0 ? static_cast<size_t>(size) : 0}, "Umask", 8)
          .value_or(S_IRWXG | S_IRWXO));
  umask(mask);
  return call_.mode & ~mask & ACCESSPERMS;
}

void Operation::NoteMissed(const std::string& path) const {
  const bool write = !call_.OnlyReads();
  bench_.missed.Note(path, write, write ? ProcessLink(thread_, "exe") : "");
}

Outcome Operation::Finish(int64_t result, const std::string& path) const {
  const int error = result < 0 ? errno : 0;
  if (error == EROFS) NoteMissed(path);
  return Return(error);
}

// What is missing inside may be there on the host, and what is shut may be a
// mask.
Outcome Operation::FailToFind(int error, const PathArgument& path) {
  const bool may_leave =
      IsAbsolute(path.text) || absl::StartsWith(path.text, "..");
  if (error != EACCES && (error != ENOENT || !may_leave)) return Return(error);
  Found base;
  if (!IsAbsolute(path.text) &&
      lookup_.Find({path.folder, "", true, true}, base) != 0) {
    return Return(error);
  }
  const std::string absolute = CleanPath(JoinPath(base.path, path.text));
  const Area area = bench_.areas.Of(absolute);
  if (error == EACCES || (area != Area::kShared && area != Area::kRead)) {
    NoteMissed(absolute);
  }
  return Return(error);
}

Outcome Operation::LeaveToTheFloor(const std::string& path,
                                   bool would_change) const {
  if (would_change) NoteMissed(path);
  return {Outcome::Kind::kContinue};
}

Outcome Operation::RefuseOutside(const std::string& path) const {
  NoteMissed(path);
  return Return(
      bench_.mounted && bench_.areas.Of(path) != Area::kFull ? EROFS : EACCES);
}

}  // namespace bailiff
