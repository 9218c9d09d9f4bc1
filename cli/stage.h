#ifndef BAILIFF_CLI_STAGE_H_
#define BAILIFF_CLI_STAGE_H_

#include <stop_token>

#include "absl/status/status.h"
#include "bailiff/stages.h"

namespace bailiff::cli {

// For `run --dry-run`: lists the changes on stderr, and discards them.
absl::Status ListAndDiscard(Stages& stages, const v1::Stage& stage);

// For `run --review`: shows their diff on stderr, and asks what to do.
absl::Status ReviewStage(Stages& stages, const v1::Stage& stage,
                         const std::stop_token& stop);

}  // namespace bailiff::cli

#endif  // BAILIFF_CLI_STAGE_H_
