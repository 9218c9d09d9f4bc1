#ifndef BAILIFF_POLICY_LOAD_TEXT_ENCODING_H_
#define BAILIFF_POLICY_LOAD_TEXT_ENCODING_H_

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace bailiff::loading {

// A text file as editors save it, turned into UTF-8 with line feeds and no byte
// order mark. UTF-16 is known by its mark alone.
absl::StatusOr<std::string> DecodeText(absl::string_view bytes);

}  // namespace bailiff::loading

#endif  // BAILIFF_POLICY_LOAD_TEXT_ENCODING_H_
