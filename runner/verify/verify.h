#ifndef BAILIFF_RUNNER_VERIFY_VERIFY_H_
#define BAILIFF_RUNNER_VERIFY_VERIFY_H_

#include "authoring/verify/verify.h"  // IWYU pragma: export

#endif  // BAILIFF_RUNNER_VERIFY_VERIFY_H_
