#include "base/path.h"
#include "base/win32.h"
#include "cli/own_program.h"

namespace bailiff::cli {

std::string OwnProgram() {
  std::wstring path(UNICODE_STRING_MAX_CHARS, L'\0');
  path.resize(GetModuleFileNameW(nullptr, path.data(), path.size()));
  return FromWindowsPath(win32::Narrow(path)).value_or("");
}

// Handles have no such limit.
void RaiseOpenFileLimit() {}

}  // namespace bailiff::cli
