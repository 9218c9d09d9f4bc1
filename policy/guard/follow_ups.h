#ifndef BAILIFF_POLICY_GUARD_FOLLOW_UPS_H_
#define BAILIFF_POLICY_GUARD_FOLLOW_UPS_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "base/exec_attempt.h"
#include "policy/programs/program_file.h"

namespace bailiff {

// A script's interpreter can arrive in a second exec by the same process: the
// X of `#!/usr/bin/env X`, or the shell that libc tries on a file with no "#!"
// line. This remembers exactly which second exec each allowed one accounts for.
class FollowUps {
 public:
  struct Script {
    std::string path;
    std::string real_path;
    // A command could have chosen its interpreter.
    bool writable = false;
    // It has no "#!" line, so only a shell may follow.
    bool bare = false;
  };

  // `attempt` was allowed, and `files` describe its files.
  void Expect(const ExecAttempt& attempt, std::span<const ProgramFile> files);

  // The script that `attempt` goes on to run, if that is all that it does.
  std::optional<Script> Match(const ExecAttempt& attempt) const;

 private:
  struct Expected {
    bool IsMetBy(const ExecAttempt& attempt) const;

    Script script;
    std::string caller;
    std::string directory;
    // The argv: these words, the script's path, and then the script's own
    // arguments, each ended by a NUL.
    std::vector<std::string> leading;
    std::string trailing;
  };
  using ByProcess = absl::flat_hash_map<int64_t, Expected>;

  // Nothing says when a process ends, so the older half is dropped now and
  // then.
  ByProcess recent_;
  ByProcess older_;
  size_t recent_bytes_ = 0;
};

}  // namespace bailiff

#endif  // BAILIFF_POLICY_GUARD_FOLLOW_UPS_H_
