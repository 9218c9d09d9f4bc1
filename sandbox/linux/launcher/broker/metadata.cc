// The calls that change a mode, an owner, times or an extended attribute.
// Landlock covers none of them, so none is ever let continue.

#include <sys/xattr.h>
#include <unistd.h>

#include <cerrno>

#include "absl/strings/match.h"
#include "base/path.h"
#include "sandbox/linux/launcher/broker/operation.h"
#include "sandbox/linux/launcher/descriptors.h"

namespace bailiff {
namespace {

constexpr mode_t kSearchable = S_IRUSR | S_IXUSR;

// The mode that an access list gives. Its entries follow a header of 4 bytes,
// and each has a tag and rights of 2 bytes and an id of 4.
std::optional<mode_t> ModeOfAccessList(const FileCall& call) {
  constexpr char kOwner = 1;
  constexpr char kGroup = 4;
  constexpr char kOthers = 32;
  if (call.kind != FileCall::Kind::kSetAttribute ||
      call.text != "system.posix_acl_access") {
    return std::nullopt;
  }
  mode_t mode = 0;
  for (size_t at = 4; at + 8 <= call.value.size(); at += 8) {
    const char tag = call.value[at];
    const mode_t rights = call.value[at + 2] & S_IRWXO;
    mode |= rights << (tag == kOwner ? 6 : tag == kOthers ? 0 : 3);
    // Named users and groups may be anybody.
    if (tag != kOwner && tag != kGroup) mode |= rights;
  }
  return mode;
}

}  // namespace

std::optional<Operation::Question> Operation::QuestionOfMetadata(
    const Found& found) const {
  using enum FileCall::Kind;
  const std::optional<mode_t> mode = call_.kind == kSetMode
                                         ? call_.mode & ACCESSPERMS
                                         : ModeOfAccessList(call_);
  // The host could no longer find what has to be covered in it.
  const bool shuts = mode && S_ISDIR(found.info.st_mode) &&
                     (*mode & kSearchable) != kSearchable &&
                     bench_.areas.Of(found.path) == Area::kShared;
  const auto keeps = [](unsigned wanted, unsigned now) {
    return wanted == now || wanted == static_cast<unsigned>(-1);
  };
  const bool idle = call_.kind == kSetOwner &&
                    keeps(call_.user, found.info.st_uid) &&
                    keeps(call_.group, found.info.st_gid);
  // A file without a name gets one only by a link, which is judged.
  const bool unnamed = found.lost_its_name && found.info.st_nlink == 0;
  if (idle || unnamed || (!shuts && !IsWatched(found.path))) {
    return std::nullopt;
  }
  Question question = About(mode                      ? Question::SET_MODE
                            : call_.kind == kSetTimes ? Question::SET_TIMES
                                                      : Question::SET_OTHER,
                            found.path);
  question.set_mode(mode.value_or(0));
  return question;
}

int Operation::ChangeMetadata(const Found& found) const {
  using enum FileCall::Kind;
  const std::string path = PathOf(found.file);
  const bool folder = S_ISDIR(found.info.st_mode);
  switch (call_.kind) {
    case kSetMode:
      return chmod(path.c_str(), folder ? call_.mode : call_.mode & ~S_ISUID);
    case kSetOwner:
      if (fchownat(found.file.get(), "", call_.user, call_.group,
                   AT_EMPTY_PATH) == 0) {
        return 0;
      }
      // The owner is only unknown to the sandbox's user namespace.
      if (errno == EINVAL && bench_.mounted) errno = EPERM;
      return -1;
    case kSetTimes:
      return utimensat(found.file.get(), "",
                       call_.times ? call_.times->data() : nullptr,
                       AT_EMPTY_PATH);
    case kSetAttribute:
      return setxattr(path.c_str(), call_.text.c_str(), call_.value.data(),
                      call_.value.size(), call_.flags);
    default:
      return removexattr(path.c_str(), call_.text.c_str());
  }
}

Outcome Operation::SetMetadata() {
  const bool sets_mode = call_.kind == FileCall::Kind::kSetMode;
  // The kernel does not so much as look for the file.
  if (call_.times && (*call_.times)[0].tv_nsec == UTIME_OMIT &&
      (*call_.times)[1].tv_nsec == UTIME_OMIT) {
    return Return(0);
  }
  Found found;
  if (const int error = lookup_.Find(call_.path, found)) {
    // The host may be holding a file that the command has just written there.
    Entry entry;
    if (error != ENOENT || !sets_mode ||
        lookup_.FindEntry(call_.path, entry) != 0 || !IsWatched(entry.path)) {
      return Return(error);
    }
    Question question = About(Question::SET_MODE, entry.path);
    question.set_mode(call_.mode & ACCESSPERMS);
    return Ask(std::move(question)).value_or(Return(error));
  }
  // A set-user-ID program would lend the user's identity to anybody on the
  // host. `chmod -R` only passes the bit on, so there it is dropped.
  if (sets_mode && !S_ISDIR(found.info.st_mode) &&
      (call_.mode & ~found.info.st_mode & S_ISUID) != 0) {
    return {Outcome::Kind::kForbidden};
  }
  const bool nameless =
      !IsAbsolute(found.path) ||
      (found.info.st_nlink == 0 && absl::StartsWith(found.path, "/memfd:"));
  const bool own_terminal = bench_.mounted && IsWithin(found.path, "/dev/pts");
  if (!nameless && !own_terminal && !IsWritable(found.path)) {
    return RefuseOutside(found.path);
  }
  if (std::optional<Question> question = QuestionOfMetadata(found)) {
    if (auto outcome = Ask(*std::move(question))) return *std::move(outcome);
  }
  return Finish(ChangeMetadata(found), found.path);
}

}  // namespace bailiff
