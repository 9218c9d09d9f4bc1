#ifndef BAILIFF_SERVICES_HELD_COMPARISON_H_
#define BAILIFF_SERVICES_HELD_COMPARISON_H_

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "bailiff/v1/held.pb.h"
#include "policy/files/changes/change_rules.h"
#include "runner/redact/redactor.h"
#include "services/diff/masked_diff.h"
#include "services/held/batches.h"

namespace bailiff::held {

// A held file beside what is at its path now. Each is read once, so what is
// checked is what is shown or accepted. Its arguments must outlive it.
class Comparison {
 public:
  Comparison(const FileAccess& files, const ChangeRules& rules,
             const Copy& copy);

  // Why it cannot be accepted, or "".
  std::string Refusal() const;
  // What accepting it would lose, or "".
  std::string Conflict() const;
  // Of what is held.
  std::string Digest() const;

  // All but the diff. Not masked.
  v1::HeldChange Describe() const;
  std::string Diff(const Redactor& redactor) const;

  // The rest is for one without a refusal.
  const Content& held() const { return *held_; }
  const std::optional<Content>& present() const { return *present_; }
  bool IsThereAlready() const;
  // Whether commands may later remove it, and bring back what it replaces.
  bool IsPlainlyProtected() const {
    return role_.role >= Role::kHook && hidden_by_.empty();
  }

 private:
  diff::Side SideOf(const Content& content) const;
  bool LosesAToken() const;

  const FileAccess& files_;
  const ChangeRules& rules_;
  const Copy& copy_;
  const PathRole role_;
  // Even where the name is free: a sweep may have taken the user's own file.
  const absl::string_view hidden_by_;
  const absl::StatusOr<Content> held_;
  const absl::StatusOr<std::optional<Content>> present_;
  // After `present_`, so that it misses no change to that.
  const std::optional<fs::Metadata> found_;
};

// As a HeldChange has it.
std::string PathAsListed(const FileAccess& files, const std::string& path);

}  // namespace bailiff::held

#endif  // BAILIFF_SERVICES_HELD_COMPARISON_H_
