#ifndef BAILIFF_RUNNER_RUNNER_H_
#define BAILIFF_RUNNER_RUNNER_H_

#include "bailiff/bailiff.hpp"  // IWYU pragma: export

#endif  // BAILIFF_RUNNER_RUNNER_H_
