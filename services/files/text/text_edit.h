#ifndef BAILIFF_SERVICES_FILES_TEXT_TEXT_EDIT_H_
#define BAILIFF_SERVICES_FILES_TEXT_TEXT_EDIT_H_

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace bailiff::file_ops {

// Replaces each of exactly `count` occurrences, in linear time. "\n" and "\r\n"
// match each other, and the new text takes the line end of the place where it
// goes. A byte order mark stays, and so does every byte outside the matches.
absl::StatusOr<std::string> ReplaceText(absl::string_view file,
                                        absl::string_view old_text,
                                        absl::string_view new_text,
                                        uint32_t count);

}  // namespace bailiff::file_ops

#endif  // BAILIFF_SERVICES_FILES_TEXT_TEXT_EDIT_H_
