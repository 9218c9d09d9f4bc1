// The calls that make, move and remove names.

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>

#include "sandbox/linux/launcher/broker/operation.h"
#include "sandbox/linux/launcher/descriptors.h"

namespace bailiff {
namespace {

// The kernel fails the call for the name alone: ".", "..", or a slash after
// what is no folder.
bool IsMisnamed(const Entry& entry, mode_t type) {
  return entry.IsDots() || (entry.name.ends_with('/') && type != S_IFDIR);
}

// What mknod says to a type before it looks at the path.
int CheckNodeType(mode_t type) {
  constexpr mode_t kTypes[] = {0, S_IFREG, S_IFIFO, S_IFSOCK, S_IFCHR, S_IFBLK};
  if (std::ranges::count(kTypes, type) != 0) return 0;
  return type == S_IFDIR ? EPERM : EINVAL;
}

bool AreOnOneMount(const Handle& a, const Handle& b) {
  const auto mount_of = [](const Handle& file) {
    struct statx info{};
    statx(file.get(), "", AT_EMPTY_PATH, STATX_MNT_ID, &info);
    return info.stx_mnt_id;
  };
  return mount_of(a) == mount_of(b);
}

}  // namespace

Outcome Operation::Make() {
  using enum FileCall::Kind;
  const FileCall::Kind kind = call_.kind;
  const mode_t type = call_.mode & S_IFMT;
  if (kind == kMakeNode && (call_.mode & S_ISUID) != 0) {
    return {Outcome::Kind::kForbidden};
  }
  if (const int error = kind == kMakeNode ? CheckNodeType(type) : 0) {
    return Return(error);
  }
  if (kind == kSymlink && call_.text.empty()) return Return(ENOENT);
  Entry entry;
  if (const int error = lookup_.FindEntry(call_.path, entry)) {
    return kind == kBind ? Outcome{Outcome::Kind::kContinue}
                         : FailToFind(error, call_.path);
  }
  if (kind == kMakeNode && (type == S_IFCHR || type == S_IFBLK)) {
    return Return(entry.Type() == 0 ? EPERM : EEXIST);
  }
  if (!IsWritable(entry.path)) {
    return LeaveToTheFloor(entry.path, entry.Type() == 0);
  }
  const bool asks = kind == kSymlink
                        ? bench_.areas.Of(entry.path) == Area::kShared
                        : IsWatched(entry.path);
  if (asks && !IsMisnamed(entry, kind == kMakeFolder ? S_IFDIR : 0)) {
    if (entry.Type() == 0 && errno != ENOENT) return Return(errno);
    Question question = About(kind == kMakeFolder ? Question::MAKE_FOLDER
                              : kind == kSymlink  ? Question::MAKE_SYMLINK
                                                  : Question::MAKE_NODE,
                              entry.path);
    question.set_link_text(call_.text);
    if (auto outcome = Ask(std::move(question))) {
      const bool in_use = kind == kBind && outcome->error == EEXIST;
      return in_use ? Return(EADDRINUSE) : *std::move(outcome);
    }
  }
  // Only the caller can bind its socket to the name that it gave. If it swaps
  // the path meanwhile, it gains an empty socket file and no more.
  if (kind == kBind) return {Outcome::Kind::kContinue};
  const int folder = entry.folder.get();
  const char* name = entry.name.c_str();
  if (kind == kSymlink) {
    return Finish(symlinkat(call_.text.c_str(), folder, name), entry.path);
  }
  TakeUmask();
  return Finish(kind == kMakeFolder ? mkdirat(folder, name, call_.mode)
                                    : mknodat(folder, name, call_.mode, 0),
                entry.path);
}

Outcome Operation::Link() {
  Found from;
  Entry to;
  if (const int error = lookup_.Find(call_.from, from)) return Return(error);
  if (const int error = lookup_.FindEntry(call_.path, to)) {
    return FailToFind(error, call_.path);
  }
  if (to.Type() != 0) return Return(EEXIST);
  if (errno != ENOENT || IsMisnamed(to, 0)) return Return(errno);
  if (!IsWritable(to.path)) return RefuseOutside(to.path);
  if (!IsWritable(from.path) || !AreOnOneMount(from.file, to.folder)) {
    return Return(EXDEV);
  }
  const bool regular = S_ISREG(from.info.st_mode);
  const bool shared = bench_.areas.Of(to.path) == Area::kShared;
  // The kernel refuses a folder.
  if (!S_ISDIR(from.info.st_mode) &&
      (IsWatched(from.path) || IsWatched(to.path) || (shared && !regular))) {
    Question question = About(Question::LINK, to.path);
    question.set_from(from.path);
    question.set_path_is_private(!shared);
    question.set_from_is_private(bench_.areas.Of(from.path) != Area::kShared);
    question.set_exclusive(true);
    question.set_mode(from.info.st_mode & ACCESSPERMS);
    if (auto outcome =
            Ask(std::move(question), regular ? &from.file : nullptr)) {
      return *std::move(outcome);
    }
  }
  return Finish(linkat(AT_FDCWD, PathOf(from.file).c_str(), to.folder.get(),
                       to.name.c_str(), AT_SYMLINK_FOLLOW),
                to.path);
}

Outcome Operation::Rename() {
  constexpr int kKnownFlags = RENAME_NOREPLACE | RENAME_EXCHANGE;
  if ((call_.flags & ~kKnownFlags) != 0 || call_.flags == kKnownFlags) {
    return Return(EINVAL);
  }
  const bool exchange = call_.flags == RENAME_EXCHANGE;
  Entry from;
  Entry to;
  if (const int error = lookup_.FindEntry(call_.from, from))
    return Return(error);
  if (const int error = lookup_.FindEntry(call_.path, to)) {
    return FailToFind(error, call_.path);
  }
  if (!AreOnOneMount(from.folder, to.folder)) return Return(EXDEV);
  if (from.IsDots()) return Return(EBUSY);
  if (to.IsDots()) {
    return Return(call_.flags == RENAME_NOREPLACE ? EEXIST : EBUSY);
  }
  const mode_t type = from.Type();
  if (type == 0 && errno != ENOENT) return Return(errno);
  if (!IsWritable(from.path) || !IsWritable(to.path)) {
    return LeaveToTheFloor(IsWritable(to.path) ? from.path : to.path,
                           type != 0);
  }
  const bool shared_from = bench_.areas.Of(from.path) == Area::kShared;
  const bool shared_to = bench_.areas.Of(to.path) == Area::kShared;
  const bool plain = (type == S_IFREG || type == 0) && !exchange;
  const bool asks = plain ? IsWatched(from.path) || IsWatched(to.path)
                          : shared_from || shared_to;
  if (asks && !IsMisnamed(from, type) &&
      !IsMisnamed(to, exchange ? to.Type() : type)) {
    if (type != 0 && to.Type() == 0 && errno != ENOENT) return Return(errno);
    Question question = About(Question::RENAME, to.path);
    question.set_from(from.path);
    question.set_path_is_private(!shared_to);
    question.set_from_is_private(!shared_from);
    question.set_exclusive(call_.flags == RENAME_NOREPLACE);
    question.set_exchange(exchange);
    if (auto outcome = Ask(std::move(question))) return *std::move(outcome);
  } else if (type == 0) {
    // Never a file that has appeared since: that has not been looked at.
    return Return(ENOENT);
  }
  return Finish(renameat2(from.folder.get(), from.name.c_str(), to.folder.get(),
                          to.name.c_str(), call_.flags),
                to.path);
}

Outcome Operation::Remove() {
  if ((call_.flags & ~AT_REMOVEDIR) != 0) return Return(EINVAL);
  Entry entry;
  if (const int error = lookup_.FindEntry(call_.path, entry)) {
    return Return(error);
  }
  if (!IsWritable(entry.path)) {
    return LeaveToTheFloor(entry.path, entry.Type() != 0);
  }
  if (IsWatched(entry.path)) {
    const mode_t type = entry.Type();
    if (type == 0 && errno != ENOENT) return Return(errno);
    // Otherwise the kernel refuses it.
    if ((type == S_IFDIR) == (call_.flags != 0) && !IsMisnamed(entry, type)) {
      if (auto outcome = Ask(About(Question::REMOVE, entry.path))) {
        return *std::move(outcome);
      }
    }
  }
  return Finish(unlinkat(entry.folder.get(), entry.name.c_str(), call_.flags),
                entry.path);
}

}  // namespace bailiff
