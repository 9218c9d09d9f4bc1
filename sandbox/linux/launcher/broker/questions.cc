#include "sandbox/linux/launcher/broker/questions.h"

#include <poll.h>
#include <sys/inotify.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>

#include "sandbox/linux/launcher/descriptors.h"

namespace bailiff {
namespace {

constexpr size_t kMostOpenDrafts = 256;

}  // namespace

void Questions::Watch(const internal::FileWatch& more) {
  const std::lock_guard lock(watch_mutex_);
  for (const std::string& fragment : more.reads()) reads_.Add(fragment);
  for (const std::string& fragment : more.changes()) changes_.Add(fragment);
}

bool Questions::IsWatched(absl::string_view path, bool for_change) const {
  const std::lock_guard lock(watch_mutex_);
  return reads_.FoundIn(path) || (for_change && changes_.FoundIn(path));
}

internal::FileAnswer Questions::Ask(internal::FileQuestion question,
                                    const Handle* file) {
  if (question.kind() == internal::FileQuestion::WRITE) {
    question.set_draft(++asked_);
  }
  const absl::Status sent = file == nullptr
                                ? host_.Send(question)
                                : host_.Send(question, {{file->get()}});
  internal::FileAnswer answer;
  // Waiting in `Receive`, it would also be woken when the host reads.
  pollfd answered{host_.descriptor(), POLLIN};
  eager_.Note();
  if (sent.ok() && !eager_.Await({&answered, 1})) poll(&answered, 1, -1);
  if (!sent.ok() || !host_.Receive(answer).ok()) {
    // A later question must not get this one's answer.
    host_.Shutdown();
    return {};
  }
  Watch(answer.more());
  return answer;
}

Handle Questions::Give(const internal::FileAnswer& answer, int flags,
                       bool draft) {
  Handle file(memfd_create("bailiff-file", MFD_CLOEXEC));
  if (!file.valid() || !WriteAll(file.get(), answer.content()).ok()) return {};
  Handle given = proc_.Reopen(file, flags & ~(O_DIRECT | O_TRUNC));
  if (!given.valid()) return {};
  if (!draft) {
    fchmod(file.get(), answer.mode());
    return given;
  }
  if (drafts_.size() == kMostOpenDrafts) {
    errno = ENFILE;
    return {};
  }
  if (!closings_.valid()) {
    closings_ = Handle(inotify_init1(IN_CLOEXEC | IN_NONBLOCK));
    if (!closings_.valid()) return {};
  }
  const int watch = inotify_add_watch(closings_.get(), PathOf(file).c_str(),
                                      IN_CLOSE_WRITE | IN_ONESHOT);
  if (watch < 0) return {};
  fchmod(file.get(), answer.mode());
  drafts_[watch] = {asked_, std::move(file)};
  has_drafts_ = true;
  return given;
}

void Questions::Submit(const Draft& draft) {
  struct stat info{};
  fstat(draft.file.get(), &info);
  fchmod(draft.file.get(), S_IRUSR);
  internal::FileQuestion question;
  question.set_kind(internal::FileQuestion::CLOSED);
  question.set_draft(draft.number);
  question.set_mode(info.st_mode & ACCESSPERMS);
  Ask(std::move(question), &draft.file);
}

void Questions::Settle(bool all) {
  // The events of a file that is watched itself have no name after them.
  inotify_event event{};
  while (has_drafts_ && read(closings_.get(), &event, sizeof event) > 0) {
    if (const auto draft = drafts_.extract(event.wd)) Submit(draft.mapped());
  }
  if (all) {
    for (const auto& [watch, draft] : std::exchange(drafts_, {})) Submit(draft);
  }
  has_drafts_ = !drafts_.empty();
}

}  // namespace bailiff
