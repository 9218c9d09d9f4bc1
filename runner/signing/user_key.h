#ifndef BAILIFF_RUNNER_SIGNING_USER_KEY_H_
#define BAILIFF_RUNNER_SIGNING_USER_KEY_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "runner/signing/host_programs.h"
#include "sandbox/spec.pb.h"

namespace bailiff::signing {

// The key and the programs that the user's own git settings name.
class UserKey {
 public:
  // Asks git, which decides each includeIf for the workspace, and leaves out
  // what the repository says. `programs` must outlive this.
  static absl::StatusOr<UserKey> Read(const HostPrograms& programs);

  // The public SSH key, the path of one, or a name for gpg. Empty if the
  // settings name none.
  absl::StatusOr<std::string> Name() const;

  // Whether git inside expects a signature by the key with that `name`.
  bool IsAskedFor(const std::string& name,
                  const internal::SigningRequest& request) const;

  // In both, `output` is what git reads.
  absl::StatusOr<HostPrograms::Finished> Sign(const std::string& name,
                                              absl::string_view object) const;
  absl::StatusOr<HostPrograms::Finished> VerifyWithGpg(
      absl::string_view signature, absl::string_view object) const;

  bool is_ssh() const { return Setting("gpg.format") == "ssh"; }

 private:
  explicit UserKey(const HostPrograms& programs) : programs_(programs) {}

  std::string Setting(absl::string_view key,
                      const std::string& otherwise = "") const;
  std::string Committer(const std::string& part) const;
  absl::StatusOr<std::string> DefaultSshKey() const;
  absl::StatusOr<HostPrograms::Finished> RunGpg(
      std::vector<std::string> arguments, absl::string_view input) const;

  const HostPrograms& programs_;
  // By key, in lower case.
  Variables settings_;
};

}  // namespace bailiff::signing

#endif  // BAILIFF_RUNNER_SIGNING_USER_KEY_H_
