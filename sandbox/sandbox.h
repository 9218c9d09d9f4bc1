#ifndef BAILIFF_SANDBOX_SANDBOX_H_
#define BAILIFF_SANDBOX_SANDBOX_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "bailiff/v1/result.pb.h"
#include "bailiff/v1/system.pb.h"
#include "base/exec_attempt.h"
#include "base/handle.h"
#include "sandbox/input.h"
#include "sandbox/inside_network.h"
#include "sandbox/lent_descriptor.h"
#include "sandbox/spec.pb.h"

namespace bailiff {

// One process tree's sandbox, used once and from one thread. Destroying it
// kills the tree, and returns when none of it is left.
class Sandbox {
 public:
  // What `Next` can say. `Started` or `LaunchFailed` comes before any output,
  // `Ended` comes once, and `Drained` comes last. But for a command that
  // lingers, those two come first when its own process has ended.
  struct Started {
    int64_t pid = 0;
    // For `InputPipe` and `InputTerminal`.
    Handle input;
    // For `InputTerminal` on Windows, and otherwise null.
    std::shared_ptr<TerminalControl> terminal;
  };
  struct LaunchFailed {
    // PIN_MISMATCH or EXEC_FAILED.
    v1::Reason reason;
    std::string message;
  };
  struct Output {
    v1::Stream stream;
    // Valid until the next call.
    absl::string_view bytes;
    // If set, it starts with `bytes`, and may be swapped for another string.
    std::string* buffer = nullptr;
  };
  // The caller waits for `Rule`.
  struct Exec {
    uint64_t id = 0;
    ExecAttempt attempt;
  };
  // The caller waits for `Answer`.
  struct FileCall {
    internal::FileQuestion question;
    // A path to the regular file that is read, linked or closed, for as long as
    // `file` is open. Otherwise "".
    std::string content;
    Handle file;
  };
  // No process is left, unless it `lingers`.
  struct Ended {
    // With the exit code or signal, usage, limits and refused system calls. The
    // outcome and reason are those that the sandbox alone can see.
    v1::RunResult result;
    std::vector<internal::MissedPath> missed;
    bool lingers = false;
  };
  struct Drained {};
  // `Wait::watched` is readable, or on Windows is signalled.
  struct Watched {};
  // The deadline passed, or `Wake` was called.
  struct Woken {};
  using Event = std::variant<Started, LaunchFailed, Output, Exec, FileCall,
                             Ended, Drained, Watched, Woken>;

  struct Wait {
    // By `SteadyNow`.
    absl::Time deadline = absl::InfiniteFuture();
    // Without this the output stays in its pipes, and the command stalls.
    bool output = true;
    Handle::Native watched = Handle::kInvalid;
  };

  virtual ~Sandbox() = default;

  // Waits until the sandbox is set up, and says what it guarantees.
  virtual absl::StatusOr<v1::Guarantees> AwaitReady(absl::Time deadline,
                                                    std::stop_token stop) = 0;

  // The rest need a ready sandbox.
  virtual bool has_own_network() const = 0;
  virtual std::shared_ptr<InsideNetwork> network() = 0;
  // Before `Start`, for a sandbox that guarantees CHANGES_JUDGED. Sandboxes
  // with the same `lock` file change files one at a time. It may be invalid.
  virtual absl::Status JudgeFiles(const internal::FileWatch& /*watch*/,
                                  const Handle& /*lock*/) {
    return absl::UnimplementedError("this sandbox has no broker");
  }
  // Before `Start`: the command gets this as its descriptor `kLentDescriptor`.
  virtual void Lend(Handle::Native /*borrowed*/) {}
  // Before `Start`: `Next` gives `take` each line that a command opens to the
  // host. See host_line.h.
  virtual void TakeLines(const std::function<void(Handle)>& /*take*/) {}
  virtual absl::Status Start(internal::CommandSpec command, Input input) = 0;
  virtual absl::StatusOr<Event> Next(const Wait& wait) = 0;

  // If one of these cannot be done, `Next` says how the run ended.
  virtual void Rule(uint64_t id, ExecAction action) = 0;
  // After a long wait: its files may have changed, so it comes as a new `Exec`.
  virtual void Reinspect(uint64_t id) = 0;
  virtual void Cover(const std::vector<internal::Mask>& masks) = 0;
  // These three are for a sandbox with a broker.
  virtual void Answer(const internal::FileAnswer& /*answer*/) {}
  virtual void Watch(const internal::FileWatch& /*more*/) {}
  virtual bool HasQuestion() const { return false; }
  // For one that lingers: another `Ended` comes, with what is new.
  virtual void AskForReport() {}
  // Asks every process to end.
  virtual void Terminate() = 0;
  virtual void Kill() = 0;

  // From any thread.
  virtual void Wake() = 0;
};

// Makes sandboxes of one level, which share a private temporary folder. Safe to
// share between threads. It must outlive its sandboxes.
class SandboxFactory {
 public:
  struct Options {
    v1::Level level = v1::FULL;
    uint64_t temp_bytes = 0;
    // Where the temporary folder goes at a level without mounts.
    std::string temp_parent;
    // Another factory's `ShareTemp`, borrowed.
    Handle::Native shared_temp = Handle::kInvalid;
    // Where the launcher may be stored, to start sooner.
    std::string launcher_folder;
    // An empty cgroup v2 folder that is delegated to this user.
    std::string cgroup;
    // At FULL its sandboxes share a process space, /dev/shm and, unless that
    // is the host's, a network.
    bool resident = false;
    bool share_host_network = false;
  };

  // Whether the machine gives this level shows in a sandbox's `AwaitReady`.
  static absl::StatusOr<std::unique_ptr<SandboxFactory>> Create(
      const Options& options);
  virtual ~SandboxFactory() = default;

  // Returns at once. Other processes do the work, and put off that of a `spare`
  // one for a few milliseconds, so that a short run has the processors to
  // itself.
  virtual absl::StatusOr<std::unique_ptr<Sandbox>> Prepare(
      const internal::SandboxSpec& spec, bool spare) = 0;

  // The temporary folder, for one other factory or for file operations.
  virtual absl::StatusOr<Handle> ShareTemp() = 0;

  // For a resident: the network that its sandboxes share. It must not outlive
  // this.
  virtual std::shared_ptr<InsideNetwork> network() { return nullptr; }

  // For a resident: false once a process that it cannot do without is gone.
  virtual bool IsWhole() { return true; }

  // Holds a descriptor that is slow to close, so that the host can exit first.
  virtual void Park(Handle::Native slow_to_close) = 0;

  // Names a setting that this platform cannot honour, if there is one.
  static absl::Status Validate(const internal::SandboxSpec& spec);
  // What would make a level available here, in words.
  static std::string MendFor(v1::Level level);
  // Adds the platform's name and features.
  static void Describe(const Options& options, v1::SystemReport& report);
};

// The program that the library carries inside itself and starts sandboxes with.
// Empty on Windows, which needs none.
absl::string_view LauncherImage();

}  // namespace bailiff

#endif  // BAILIFF_SANDBOX_SANDBOX_H_
