#include "base/sha256.h"
#include "base/status_macros.h"
#include "base/win32.h"
#include "policy/programs/content.h"

namespace bailiff {
namespace {

absl::Status Rewind(const Handle& file) {
  return win32::Check(
      SetFilePointerEx(win32::Raw(file), {}, nullptr, FILE_BEGIN), "rewind");
}

}  // namespace

std::string ReadFileHead(const Handle& file, size_t size) {
  if (!Rewind(file).ok()) return "";
  std::string head(size, '\0');
  head.resize(ReadSome(file.get(), head).value_or(0));
  return head;
}

absl::StatusOr<std::string> Sha256OfWholeFile(const Handle& file) {
  RETURN_IF_ERROR(Rewind(file));
  return Sha256OfFile(file);
}

}  // namespace bailiff
