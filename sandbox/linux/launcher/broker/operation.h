#ifndef BAILIFF_SANDBOX_LINUX_LAUNCHER_BROKER_OPERATION_H_
#define BAILIFF_SANDBOX_LINUX_LAUNCHER_BROKER_OPERATION_H_

#include <sys/types.h>

#include <atomic>
#include <cstdint>
#include <optional>
#include <set>
#include <string>

#include "base/file.h"
#include "base/handle.h"
#include "sandbox/linux/launcher/broker/areas.h"
#include "sandbox/linux/launcher/broker/file_call.h"
#include "sandbox/linux/launcher/broker/gifts.h"
#include "sandbox/linux/launcher/broker/lookup.h"
#include "sandbox/linux/launcher/broker/notices.h"
#include "sandbox/linux/launcher/broker/questions.h"

namespace bailiff {

// What becomes of a trapped call.
struct Outcome {
  enum class Kind : uint8_t {
    // It returns 0, or fails with `error`.
    kReturn,
    // It returns `file`.
    kGive,
    // It returns `file` opened anew, which may have to wait.
    kOpenSlowly,
    // The kernel makes it. Only for what Landlock refuses wherever the broker
    // has rules, since the caller may change its path first.
    kContinue,
    // It needs the host, and nothing has been done.
    kNeedsHost,
    // It is refused as a system call.
    kForbidden,
  };

  Kind kind = Kind::kReturn;
  int error = 0;
  Handle file;
};

// What every operation of one sandbox has to hand.
struct Workbench {
  Proc proc;
  Areas areas;
  // It has a root of its own, in which only what is granted can be found.
  bool mounted = false;
  std::set<FileId> covers;
  // The command's side of its terminal, if it has one.
  Handle terminal;
  Questions questions{proc};
  MissedPaths missed;
  WantedNotices notices;
  Gifts gifts;
  // The kernel makes the calls, and masks stand in for the rules.
  bool only_helps_overlay = false;
  // The command's own process, until it has become a second program.
  std::atomic<pid_t> first_program = 0;
};

// Makes one call for a command. If it changes anything, the workspace's lock
// must be held throughout.
class Operation {
 public:
  Operation(Workbench& bench, const FileCall& call, pid_t thread, bool may_ask)
      : bench_(bench),
        call_(call),
        thread_(thread),
        may_ask_(may_ask),
        lookup_(bench.proc, thread) {}

  // Without `may_ask`: it may still give notices, which are quickly answered.
  void AllowNotices() { may_announce_ = true; }

  Outcome Run();
  // In overlay.cc: in place of `Run`, for a rename or a link of a staged run.
  Outcome HelpOverlay();

 private:
  using Question = internal::FileQuestion;

  // In open.cc.
  Outcome Open();
  Outcome OpenFound(Found found);
  Outcome OpenNow(Found found) const;
  Outcome OpenTerminal() const;
  Outcome Create(const Entry& entry);
  Outcome CreateUnnamed();
  Outcome Truncate();

  // In names.cc.
  Outcome Make();
  Outcome Link();
  Outcome Rename();
  Outcome Remove();

  // In metadata.cc.
  Outcome SetMetadata();
  std::optional<Question> QuestionOfMetadata(const Found& found) const;
  int ChangeMetadata(const Found& found) const;

  // In notices.cc. Nothing if the call is to be made. `file` is the one that is
  // changed or linked.
  std::optional<Outcome> Announce(Question::Kind kind, const std::string& path,
                                  const std::string& from = "",
                                  const Found* file = nullptr);
  std::optional<Outcome> AnnounceNew(const Entry& entry);
  bool NeedsNotice(const std::string& path) const;

  // Nothing if the call is to be made.
  std::optional<Outcome> Ask(Question question, const Handle* file = nullptr);
  static Question About(Question::Kind kind, const std::string& path);
  bool IsWatched(const std::string& path) const;
  bool IsWritable(const std::string& path) const;
  // Makes the caller's umask the broker's, and returns the mode less it.
  mode_t TakeUmask() const;

  static Outcome Return(int error) { return {.error = error}; }
  // For a call's result, with `errno`.
  Outcome Finish(int64_t result, const std::string& path) const;
  Outcome FailToFind(int error, const PathArgument& path);
  Outcome LeaveToTheFloor(const std::string& path, bool would_change) const;
  Outcome RefuseOutside(const std::string& path) const;
  void NoteMissed(const std::string& path) const;

  Workbench& bench_;
  const FileCall& call_;
  pid_t thread_;
  bool may_ask_;
  bool may_announce_ = false;
  bool host_made_it_ = false;
  Lookup lookup_;
};

}  // namespace bailiff

#endif  // BAILIFF_SANDBOX_LINUX_LAUNCHER_BROKER_OPERATION_H_
