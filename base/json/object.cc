#include "base/json/object.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/json/print.h"

namespace bailiff::json {

Object& Object::Text(absl::string_view name, absl::string_view text) {
  return Raw(name, Quote(text));
}

Object& Object::Flag(absl::string_view name, bool value) {
  return Raw(name, value ? "true" : "false");
}

Object& Object::Nest(absl::string_view name, const Object& value) {
  return Raw(name, value.Print());
}

Object& Object::Raw(absl::string_view name, absl::string_view json) {
  absl::StrAppend(&members_, members_.empty() ? "" : ",", Quote(name), ":",
                  json);
  return *this;
}

std::string Object::Print() const { return absl::StrCat("{", members_, "}"); }

std::string Array(const std::vector<std::string>& values) {
  return absl::StrCat("[", absl::StrJoin(values, ","), "]");
}

std::string Quote(absl::string_view text) {
  std::string quoted;
  AppendString(text, quoted);
  return quoted;
}

}  // namespace bailiff::json
