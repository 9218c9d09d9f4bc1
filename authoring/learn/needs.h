#ifndef BAILIFF_AUTHORING_LEARN_NEEDS_H_
#define BAILIFF_AUTHORING_LEARN_NEEDS_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "authoring/command.h"
#include "authoring/policy_text.h"
#include "bailiff/v1/plan.pb.h"
#include "bailiff/v1/result.pb.h"
#include "policy/scope/scope.h"

namespace bailiff::learning {

// What one run turned out to need. The plan's commands get rules for their own
// arguments, give or take files. What those start goes under their `may_run`,
// so that it cannot be asked for by itself. Used from one thread at a time.
class Needs {
 public:
  Needs(std::shared_ptr<const Scope> scope, const v1::Plan& plan);

  // These return false past their limit, or for what a policy cannot name.
  bool AddProgram(const v1::Violation& attempt);
  bool AddHost(const std::string& host);
  void AddListener(uint32_t port);

  // Whether a program that ran is out of the reach of `plain`.
  bool ReachesBeyond(const FileAccess& plain) const;

  // The rules and settings, as lines for a policy.
  authoring::Draft Write() const;

 private:
  struct Planned {
    v1::Rule rule;
    std::set<std::string> patterns;
    std::set<std::string> may_run;
    // The base policy has no rule for it.
    bool needed = false;
  };

  void AddStep(const v1::Step& step);
  // Makes what this program starts count for `planned_[owner]`.
  void Adopt(const std::string& path, std::optional<size_t> owner);
  std::string MayRunEntry(const v1::Violation& attempt,
                          const authoring::Command& command) const;

  std::shared_ptr<const Scope> scope_;
  std::string directory_;
  std::vector<Planned> planned_;
  // By the real path of a program, or of its interpreter.
  absl::flat_hash_map<std::string, size_t> owners_;
  // Every program's and interpreter's path.
  std::set<std::string> files_;
  size_t top_level_ = 0;
  size_t entries_ = 0;
  std::set<std::string> hosts_;
  std::set<uint32_t> ports_;
};

}  // namespace bailiff::learning

#endif  // BAILIFF_AUTHORING_LEARN_NEEDS_H_
