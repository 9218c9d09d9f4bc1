#include "tests/support/scratch.h"

#include "base/file.h"
#include "base/path.h"

namespace bailiff {

std::string DataPath(const std::string& name) {
  return JoinPath(*CurrentDirectory(), name);
}

}  // namespace bailiff
