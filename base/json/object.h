#ifndef BAILIFF_BASE_JSON_OBJECT_H_
#define BAILIFF_BASE_JSON_OBJECT_H_

#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace bailiff::json {

// Writes an object that no message describes, member by member.
class Object {
 public:
  Object& Text(absl::string_view name, absl::string_view text);
  Object& Flag(absl::string_view name, bool value);
  Object& Nest(absl::string_view name, const Object& value);
  // `json` is trusted to be one value.
  Object& Raw(absl::string_view name, absl::string_view json);

  std::string Print() const;

 private:
  std::string members_;
};

// Of values that are JSON already.
std::string Array(const std::vector<std::string>& values);

std::string Quote(absl::string_view text);

}  // namespace bailiff::json

#endif  // BAILIFF_BASE_JSON_OBJECT_H_
