#ifndef BAILIFF_SERVICES_FILES_TEXT_EXCERPTS_H_
#define BAILIFF_SERVICES_FILES_TEXT_EXCERPTS_H_

// What the answer to an edit shows of the file. All of it is valid UTF-8.

#include <cstdint>
#include <span>
#include <string>

#include "absl/strings/string_view.h"

namespace bailiff::file_ops {

// The end of a message that `wanted` is not in `text`: the numbered lines that
// are most like it. They follow a line break, where the audit log cuts a
// message. Neither text has "\r\n".
std::string NearestText(absl::string_view text, absl::string_view wanted);

// As in "lines 3, 17", for places in rising order.
std::string LinesAt(absl::string_view text, std::span<const uint32_t> places);

// The hunks between two contents of a file, up to a few KiB.
std::string ShortDiff(absl::string_view before, absl::string_view after);

}  // namespace bailiff::file_ops

#endif  // BAILIFF_SERVICES_FILES_TEXT_EXCERPTS_H_
