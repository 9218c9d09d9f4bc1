#ifndef BAILIFF_AGENTS_SETUP_LIVENESS_H_
#define BAILIFF_AGENTS_SETUP_LIVENESS_H_

#include <string>

#include "agents/agent.h"
#include "bailiff/host.h"
#include "bailiff/v1/system.pb.h"

namespace bailiff::agents {

// Whether the agent would run Bailiff's hook, by its settings for the user, the
// machine and, unless that is empty, the project in `folder`.
v1::Feature ReportHook(const Agent& agent, const Host& host,
                       const std::string& folder);

}  // namespace bailiff::agents

#endif  // BAILIFF_AGENTS_SETUP_LIVENESS_H_
