#ifndef BAILIFF_POLICY_PROGRAMS_PROGRAM_FINDER_H_
#define BAILIFF_POLICY_PROGRAMS_PROGRAM_FINDER_H_

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "bailiff/policy.h"
#include "bailiff/v1/plan.pb.h"
#include "base/file.h"
#include "base/handle.h"
#include "base/host.h"
#include "policy/files/file_access.h"
#include "policy/programs/program_file.h"

namespace bailiff {

// Finds programs as the sandbox will see them. Safe to share between threads.
class ProgramFinder {
 public:
  static absl::StatusOr<ProgramFinder> Create(const Policy& policy,
                                              const Host& host,
                                              const FileAccess& files);

  // The folders of the commands' PATH.
  const std::vector<std::string>& trusted_path() const;

  // On Windows, those of their PATHEXT.
  const std::vector<std::string>& extensions() const;

  // Looks for `word` as a shell would: from `directory` if it has a slash, else
  // in `first` and then on the trusted PATH. Empty if it is not there (yet).
  std::optional<Program> Find(absl::string_view word,
                              const std::string& directory,
                              std::span<const std::string> first = {},
                              Searcher searcher = Searcher::kDirect) const;

  // Why the program or an interpreter breaks the policy's `pin`s, if one does.
  std::optional<v1::Refusal> CheckPins(const Program& program) const;

  // For a file that an exec has reached already: whether it can be trusted for
  // the name that `path` gives it.
  bool Trusts(const std::string& path, const std::string& real_path,
              bool script) const;

  bool HasPins() const;
  // As `CheckPins`, for one file, which may be open already.
  std::optional<v1::Refusal> CheckPin(const ProgramFile& file,
                                      const Handle& content) const;

 private:
  class State;
  explicit ProgramFinder(std::shared_ptr<const State> state);

  std::shared_ptr<const State> state_;
};

}  // namespace bailiff

#endif  // BAILIFF_POLICY_PROGRAMS_PROGRAM_FINDER_H_
