#ifndef BAILIFF_RUNNER_SIGNING_HOST_PROGRAMS_H_
#define BAILIFF_RUNNER_SIGNING_HOST_PROGRAMS_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "base/handle.h"
#include "base/temporary/temporary_folder.h"
#include "policy/scope/scope.h"

namespace bailiff::signing {

// Runs the user's own programs outside the sandbox, in a new folder that no
// command can reach.
class HostPrograms {
 public:
  struct Finished {
    int exit_code = 0;
    std::string output;
    std::string errors;
  };

  // A program is killed once `stop` is readable. Both must outlive this.
  static absl::StatusOr<HostPrograms> Create(const Scope& scope,
                                             const Handle& stop);

  const Scope& scope() const { return scope_; }
  const TemporaryFolder& folder() const { return folder_; }

  // Fails unless the path is absolute, and no command can change what is there
  // or where it leads.
  absl::Status CheckOutOfReach(const std::string& path) const;

  // With the host's variables, less the paths in them that commands can change,
  // and without a terminal.
  absl::StatusOr<Finished> Run(std::vector<std::string> argv,
                               absl::string_view input = "") const;

 private:
  HostPrograms(const Scope& scope, const Handle& stop, TemporaryFolder folder)
      : scope_(scope), stop_(stop), folder_(std::move(folder)) {}

  // The host's PATH, less what commands can change.
  std::vector<std::string> SearchPath() const;
  bool NamesPathInReach(absl::string_view text) const;
  std::vector<std::string> Environment() const;
  absl::StatusOr<std::string> Find(const std::string& name) const;

  const Scope& scope_;
  const Handle& stop_;
  TemporaryFolder folder_;
};

}  // namespace bailiff::signing

#endif  // BAILIFF_RUNNER_SIGNING_HOST_PROGRAMS_H_
