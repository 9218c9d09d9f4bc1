#ifndef BAILIFF_SERVICES_DIFF_MASKED_DIFF_H_
#define BAILIFF_SERVICES_DIFF_MASKED_DIFF_H_

// The diff of one file, for whoever decides on a command's change to it.

#include <cstddef>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "runner/redact/redactor.h"

namespace bailiff::diff {

inline constexpr size_t kLargestDiffedFile = size_t{1} << 20;

// One side's text, or why it has none to show.
using Side = absl::StatusOr<std::string>;

Side SideOfFile(std::string bytes);
Side SideOfSymlink(absl::string_view text);
Side SideTooLarge();

// The hunks, or one line that says why there are none. Valid UTF-8.
std::string MaskedDiff(const Redactor& redactor, const Side& before,
                       const Side& after);

}  // namespace bailiff::diff

#endif  // BAILIFF_SERVICES_DIFF_MASKED_DIFF_H_
