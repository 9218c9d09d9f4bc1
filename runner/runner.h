#ifndef BAILIFF_RUNNER_RUNNER_H_
#define BAILIFF_RUNNER_RUNNER_H_

#include "services/runner/runner.h"  // IWYU pragma: export

#endif  // BAILIFF_RUNNER_RUNNER_H_
