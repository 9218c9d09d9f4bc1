#ifndef BAILIFF_PLAN_H_
#define BAILIFF_PLAN_H_

// Judges a request without a sandbox, as `Runner::Check` does with one.
//
//   const auto host = bailiff::Host::Current();
//   auto scope = bailiff::Scope::Create(*policy, host, "/src/app");
//   auto run = bailiff::PlanRequest(**scope, request, {});
//   std::cout << bailiff::RenderPlan(run->plan);

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "bailiff/host.h"
#include "bailiff/policy.h"
#include "bailiff/v1/plan.pb.h"
#include "bailiff/v1/request.pb.h"

namespace bailiff {

class EnvironmentRules;
class FileAccess;
class ProgramFinder;
namespace internal {
class Launch;
}

// A policy as it applies to one workspace on one host: everything that the
// planner and the exec guard judge by. Immutable.
struct Scope {
  static absl::StatusOr<std::shared_ptr<const Scope>> Create(
      const Policy& policy, const Host& host, const std::string& workspace,
      absl::string_view owner_key = "");

  const Platform& platform() const { return *host.platform; }

  Policy policy;
  Host host;
  // The rest is Bailiff's own, and lies in `parts`.
  const FileAccess& files;
  const ProgramFinder& programs;
  const EnvironmentRules& environment;
  std::shared_ptr<const void> parts;
};

struct PlanOptions {
  // The exec guard will run, so words known only at run time can wait for it.
  // Windows has none, whatever this says.
  bool guarded = false;
  // With a terminal, a request with no command runs the policy's shell.
  bool terminal = false;
  // Time and output are bounded by the policy's `jobs`, not its `limits`.
  bool job = false;
};

struct PlannedRun {
  PlannedRun();

  v1::Plan plan;
  // Bailiff's own. Empty when the verdict is DENY, or `missing_program` is set.
  std::shared_ptr<internal::Launch> launch;
  // The name of a lone, allowed program that is not there.
  std::string missing_program;
  // A sentence, if there is more to say.
  std::string why_missing;
};

// Judges everything that a request would start. It reads files, and starts and
// changes nothing. A refusal is a plan; an error is a malformed request.
// Safe to call from many threads.
absl::StatusOr<PlannedRun> PlanRequest(const Scope& scope,
                                       const v1::RunRequest& request,
                                       const PlanOptions& options);

// The plan as a tree, with each step's origin, verdict and rule. Control
// characters are escaped, so a command cannot forge its own approval prompt.
std::string RenderPlan(const v1::Plan& plan);

// For a plan that is not ALLOW: "refused: ...", the part of the tree that
// explains it, and the policy line that would allow it.
std::string RenderRefusal(const v1::Plan& plan);

}  // namespace bailiff

#endif  // BAILIFF_PLAN_H_
