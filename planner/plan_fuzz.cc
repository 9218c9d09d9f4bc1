// Plans any text. The plan must be a tree of valid strings within the limits,
// and no verdict may be milder than a step's.

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>

#include "bailiff/plan.h"
#include "base/host.h"
#include "policy/scope/scope.h"

namespace bailiff {
namespace {

void PlanAnyText(const uint8_t* data, size_t size) {
  // Nothing is started or written, so any folder serves as the workspace.
  static const auto* const kScope = new std::shared_ptr<const Scope>(
      Scope::Create(Policy::Load("builtin:dev").value(), Host::Current(),
                    CurrentDirectory().value())
          .value());
  v1::RunRequest request;
  request.set_command(reinterpret_cast<const char*>(data), size);
  request.set_shell(size % 4 == 0 ? "sh" : "bash");
  const auto run = PlanRequest(**kScope, request, {.guarded = size % 3 == 0});
  if (!run.ok()) return;
  const v1::Plan& plan = run->plan;
  for (int i = 0; i < plan.steps_size(); ++i) {
    const v1::Step& step = plan.steps(i);
    if (i > 10'000 || step.verdict() > plan.verdict() ||
        (step.has_parent() && static_cast<int>(step.parent()) >= i)) {
      std::abort();
    }
  }
  if (!v1::Plan().ParseFromString(plan.SerializeAsString()) ||
      (RenderPlan(plan) + RenderRefusal(plan)).find_first_of("\x1b\r") !=
          std::string::npos) {
    std::abort();
  }
}

}  // namespace
}  // namespace bailiff

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  bailiff::PlanAnyText(data, size);
  return 0;
}
