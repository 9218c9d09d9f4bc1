#ifndef BAILIFF_PLANNER_SCRIPTS_QUOTING_H_
#define BAILIFF_PLANNER_SCRIPTS_QUOTING_H_

// How each tool writes an argument into shell text. The exec guard knows a
// script's shell by its text, so these agree with the tools to the byte.

#include <string>

#include "absl/strings/string_view.h"

namespace bailiff::scripts {

using Quoter = std::string (*)(absl::string_view);

// Yarn 1 does the same. Brackets and braces stay bare.
std::string QuoteAsNpm(absl::string_view word);
std::string QuoteAsPnpm(absl::string_view word);
// As npm-run-all and concurrently fill a placeholder.
std::string QuoteAsRunner(absl::string_view word);

std::string LeaveBare(absl::string_view word);

}  // namespace bailiff::scripts

#endif  // BAILIFF_PLANNER_SCRIPTS_QUOTING_H_
