#ifndef BAILIFF_POLICY_H_
#define BAILIFF_POLICY_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "bailiff/v1/policy.pb.h"

namespace bailiff {

class RuleSet;

// A compiled policy. It is immutable, cheap to copy, and safe to share between
// threads. proto/bailiff/v1/policy.proto describes every setting.
class Policy {
 public:
  // `source` is "builtin:NAME", or the path of a text-format or JSON file,
  // which may be a pipe. An error starts with FILE:LINE:COLUMN.
  static absl::StatusOr<Policy> Load(const std::string& source);
  // `name` stands for the file in messages. These two can extend a file only by
  // its absolute path.
  static absl::StatusOr<Policy> Parse(absl::string_view text,
                                      const std::string& name = "policy");
  static absl::StatusOr<Policy> FromProto(const v1::Policy& settings);

  // The whole compiled policy, for another process of this same release.
  std::string Serialize() const;
  static absl::StatusOr<Policy> Deserialize(absl::string_view bytes);

  // As if a file called `name` extended this policy and held `more`, which
  // needs no version. But its rules can only make a verdict stricter: its ASK
  // leaves a DENY as it is. The caller vouches for the other settings.
  absl::StatusOr<Policy> Narrow(const v1::Policy& more,
                                const std::string& name) const;

  // As if this policy named `ceiling` in its field of that name: it can then
  // only narrow what `ceiling` allows. Refusals call the ceiling `name`.
  absl::StatusOr<Policy> Under(const Policy& ceiling,
                               const std::string& name) const;

  // The same rules under another weakest acceptable level, but none weaker than
  // a ceiling accepts.
  Policy WithMinimumLevel(v1::Level level) const;

  // With `extends` merged in, and with `default_verdict`, the sandbox's levels
  // and every field of `limits` and `jobs` set. All is within the ceilings, but
  // their rules are not listed.
  const v1::Policy& settings() const;
  // The real paths of the files that it was read from, and the absolute paths
  // by which any was reached through a symlink.
  const std::vector<std::string>& source_files() const;
  const RuleSet& rules() const;
  // Every ceiling above it, at any depth.
  const std::vector<Policy>& ceilings() const;
  // What its files ask for and a ceiling withholds, each as "FILE:LINE: TEXT".
  std::vector<std::string> Overruled() const;

 private:
  struct Compiled;
  explicit Policy(std::shared_ptr<const Compiled> compiled);

  std::shared_ptr<const Compiled> compiled_;
};

}  // namespace bailiff

#endif  // BAILIFF_POLICY_H_
