#ifndef BAILIFF_POLICY_PROGRAMS_PROGRAM_FINDER_H_
#define BAILIFF_POLICY_PROGRAMS_PROGRAM_FINDER_H_

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "base/file.h"
#include "base/host.h"
#include "policy/files/file_access.h"
#include "policy/policy.h"
#include "proto/plan.pb.h"

namespace bailiff {

struct ProgramFile {
  // The absolute path that exec would be given.
  std::string path;
  std::string real_path;
  FileInfo info;
  // It lies in a path that commands can write.
  bool writable = false;
};

struct Program {
  ProgramFile file;
  // For a script, what runs it, in order. `#!/usr/bin/env X` gives env and X.
  std::vector<ProgramFile> interpreters;
};

// Finds programs as the sandbox will see them. Safe to share between threads.
class ProgramFinder {
 public:
  static absl::StatusOr<ProgramFinder> Create(const Policy& policy,
                                              const Host& host,
                                              const FileAccess& files);

  // The folders of the commands' PATH.
  const std::vector<std::string>& trusted_path() const;

  // Looks for `word` as a shell would: from `directory` if it has a slash, else
  // in `first` and then on the trusted PATH. Empty if it is not there (yet).
  std::optional<Program> Find(absl::string_view word,
                              const std::string& directory,
                              std::span<const std::string> first = {}) const;

  // Why the program or an interpreter breaks the policy's `pin`s, if one does.
  std::optional<v1::Refusal> CheckPins(const Program& program) const;
};

}  // namespace bailiff

#endif  // BAILIFF_POLICY_PROGRAMS_PROGRAM_FINDER_H_
