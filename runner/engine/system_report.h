#ifndef BAILIFF_RUNNER_ENGINE_SYSTEM_REPORT_H_
#define BAILIFF_RUNNER_ENGINE_SYSTEM_REPORT_H_

#include "bailiff/v1/system.pb.h"
#include "runner/engine/sandbox_supply.h"

namespace bailiff {

v1::SystemReport MakeSystemReport(const Scope& scope, SandboxSupply& sandboxes);

}  // namespace bailiff

#endif  // BAILIFF_RUNNER_ENGINE_SYSTEM_REPORT_H_
