#ifndef BAILIFF_BAILIFF_HPP_
#define BAILIFF_BAILIFF_HPP_

// The C++ library. Start with services/runner/runner.h, which reads as its manual.
//
// These headers are installed, under bailiff/, with all that they include.

#include "planner/planner.h"
#include "planner/render.h"
#include "policy/policy.h"
#include "services/jobs/job_store.h"
#include "services/runner/runner.h"

#endif  // BAILIFF_BAILIFF_HPP_
