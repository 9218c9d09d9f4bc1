#include "tests/support/scratch.h"

#include "base/file.h"
#include "base/path.h"

namespace bailiff {

std::string Scratch::operator/(absl::string_view name) const {
  return JoinPath(path_, name);
}

std::string Scratch::Read(absl::string_view name) const {
  return ReadFile(*this / name, size_t{1} << 30).value_or("");
}

bool Scratch::Exists(absl::string_view name) const {
  return StatNoFollow(*this / name).ok();
}

std::string DataPath(const std::string& name) {
  return JoinPath(*CurrentDirectory(), name);
}

}  // namespace bailiff
