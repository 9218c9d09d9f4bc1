#ifndef BAILIFF_BAILIFF_HPP_
#define BAILIFF_BAILIFF_HPP_

// The whole C++ library. Each header reads as the manual of its part; start
// with runner.h. The messages are described in bailiff/v1/*.proto.

#include "bailiff/files.h"   // Reading, changing and searching files.
#include "bailiff/held.h"    // Deciding on changes to protected files.
#include "bailiff/host.h"    // The environment and home to go by.
#include "bailiff/jobs.h"    // Commands in the background, and terminals.
#include "bailiff/plan.h"    // Judging a request without running it.
#include "bailiff/policy.h"  // Loading and narrowing a policy.
#include "bailiff/residents.h"  // Sandboxes that last between commands.
#include "bailiff/runner.h"  // Running a command.
#include "bailiff/stages.h"  // Reviewing what a run wrote before it counts.

#endif  // BAILIFF_BAILIFF_HPP_
