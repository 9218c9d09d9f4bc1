#ifndef BAILIFF_RUNNER_CHECKPOINTS_RECORDER_H_
#define BAILIFF_RUNNER_CHECKPOINTS_RECORDER_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "absl/time/time.h"
#include "bailiff/v1/history.pb.h"
#include "base/file.h"
#include "policy/files/changes/path_role.h"
#include "policy/files/file_access.h"

namespace bailiff::checkpoint {

// A change that has been allowed, and is about to be made. It may yet fail.
struct Notice {
  enum class Kind : uint8_t {
    // A free name is taken.
    kMake,
    // A file or an empty folder is removed.
    kRemove,
    // One of these, or both.
    kReplace,
    // The same, by a tree of which there has been no notice.
    kArrive,
    // A file is opened for writing.
    kWrite,
    kMetadata,
    kLink,
    kMove,
    kExchange,
  };

  Kind kind = Kind::kMake;
  // Real paths.
  std::string path;
  std::string from;
  // The file that is written, altered or linked, if it came by a descriptor. It
  // may have lost its name.
  std::optional<FileInfo> file;
};

// Keeps what one command or operation is about to lose. It touches no disk
// until the first change. Used from one thread.
class Recorder {
 public:
  struct Options {
    // With the run's own grants.
    FileAccess files;
    v1::UndoPolicy policy;
    v1::Checkpoint::Kind kind = v1::Checkpoint::COMMAND;
    // Valid UTF-8, and masked. A command that only reads never needs it.
    std::function<std::string()> label;
    // Without this, every name is an ordinary one.
    std::function<PathRole(const std::string&)> role_at;
  };

  struct Reply {
    // False only if the change could reach what is kept.
    bool proceed = true;
    // It is to fail as across file systems: a file that is covered would have a
    // name through which it could change unnoticed.
    bool crosses = false;
    // No notice is needed beneath this folder, until some folder is moved.
    std::string unnoticed;
  };

  // Null if the policy wants none, and on Windows.
  static std::unique_ptr<Recorder> Create(Options options);
  virtual ~Recorder() = default;

  // The workspace's lock is held from here until the change has been made.
  virtual Reply Before(const Notice& notice) = 0;

  // A larger file is kept only if it is replaced, and not written.
  virtual uint64_t most_copied_bytes() const = 0;

  // By `SteadyNow`: when `Tend` is to be called, for a command that goes on.
  virtual absl::Time due() const = 0;
  virtual void Tend() = 0;

  // Whether every change that was announced has been made. It stays true until
  // the next `Before`, and is always so once no process is left.
  virtual bool IsAtRest() = 0;

  // At rest: makes a checkpoint of what has changed since the last call. Later
  // changes go into a new one.
  virtual v1::UndoReport Seal() = 0;
};

}  // namespace bailiff::checkpoint

#endif  // BAILIFF_RUNNER_CHECKPOINTS_RECORDER_H_
