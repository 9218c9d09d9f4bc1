#ifndef BAILIFF_SERVICES_FILES_TEXT_LINES_H_
#define BAILIFF_SERVICES_FILES_TEXT_LINES_H_

// What edits and patches share.

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

namespace bailiff::file_ops {

inline constexpr size_t kLargestEdited = 64 << 20;
inline constexpr absl::string_view kByteOrderMark = "\xEF\xBB\xBF";

absl::Status TooLargeToEdit();

// With "\n" for each "\r\n".
std::string WithLineFeeds(absl::string_view text);

// Takes the first line off `text`, and gives it with its end.
absl::string_view TakeLine(absl::string_view& text);
absl::string_view WithoutLineEnd(absl::string_view line);

// Where `needle` starts, in linear time. It is not empty.
std::vector<uint32_t> FindAll(absl::string_view text, absl::string_view needle,
                              bool overlapping);

}  // namespace bailiff::file_ops

#endif  // BAILIFF_SERVICES_FILES_TEXT_LINES_H_
