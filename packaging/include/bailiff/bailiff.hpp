#ifndef BAILIFF_BAILIFF_HPP_
#define BAILIFF_BAILIFF_HPP_

// The C++ library. Start with runner/runner.h, which reads as its manual.
//
// These headers are installed, under bailiff/, with all that they include.

#include "policy/planner/planner.h"
#include "policy/planner/render.h"
#include "policy/policy.h"
#include "runner/jobs/job_store.h"
#include "runner/runner.h"

#endif  // BAILIFF_BAILIFF_HPP_
