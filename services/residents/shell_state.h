#ifndef BAILIFF_SERVICES_RESIDENTS_SHELL_STATE_H_
#define BAILIFF_SERVICES_RESIDENTS_SHELL_STATE_H_

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "bailiff/v1/resident.pb.h"
#include "base/handle.h"
#include "policy/scope/scope.h"

namespace bailiff::residents {

// The folder and the variables that last from command to command. Commands
// choose them, so they reach a later one only as parts of its request, which
// the planner judges.
class ShellState {
 public:
  // Changes the request to start from here. Returns its folder.
  std::string ApplyTo(const Scope& scope, v1::RunRequest& request);

  // Takes those that could change which code runs out of a request from
  // `ApplyTo`, unless the caller's `own` has them. Returns their names.
  std::vector<std::string> WithholdSteering(const v1::RunRequest& own,
                                            v1::RunRequest& request) const;

  // Takes in what a shell changed that began in `directory` with `given`, and
  // only that, since commands can overlap. Returns notes on what cannot last.
  // Unless the sandbox is `mounted`, it sets HOME and TMPDIR itself. With no
  // `directory`, its `cd` is dropped.
  std::vector<std::string> Absorb(const Scope& scope, const Handle& saved,
                                  const std::string& directory,
                                  const Variables& given, bool mounted);

  void Describe(const Scope& scope, v1::Resident& resident) const;

 private:
  // Says why not, if it cannot be kept.
  std::string Keep(const Scope& scope, const std::string& name,
                   const std::optional<std::string>& value);

  // A real path inside the sandbox, or "" for the workspace.
  std::string directory_;
  std::string callers_directory_;
  // Without a value, it is unset.
  std::map<std::string, std::optional<std::string>> variables_;
};

// Has the launch's shell write its state to the lent descriptor when it ends.
// False if it starts no shell with a text.
bool AskShellToSave(const v1::Plan& plan, internal::Launch& launch);

}  // namespace bailiff::residents

#endif  // BAILIFF_SERVICES_RESIDENTS_SHELL_STATE_H_
