#include <mutex>

#include "base/status_macros.h"
#include "base/utf8.h"
#include "base/win32.h"
#include "cli/console/console.h"

namespace bailiff::cli {
namespace {

// A console shows characters, whatever its code page. A pipe or a file gets the
// bytes as they are.
absl::Status ShowOnConsole(Handle::Native stream, absl::string_view bytes) {
  static std::mutex mutex;
  static auto& unfinished = *new std::array<std::string, kStderr + 1>;
  const std::lock_guard lock(mutex);
  std::string& text = unfinished[stream].append(bytes.data(), bytes.size());
  const size_t whole = text.size() - UnfinishedUtf8Suffix(text);
  const std::wstring wide = win32::Wide({text.data(), whole});
  text.erase(0, whole);
  DWORD count = 0;
  for (std::wstring_view rest = wide; !rest.empty();
       rest.remove_prefix(count)) {
    RETURN_IF_ERROR(win32::Check(WriteConsoleW(win32::Raw(stream), rest.data(),
                                               rest.size(), &count, nullptr),
                                 "write to the console"));
  }
  return absl::OkStatus();
}

}  // namespace

void PrepareConsole() {
  for (const DWORD stream :
       {STD_INPUT_HANDLE, STD_OUTPUT_HANDLE, STD_ERROR_HANDLE}) {
    if (GetFileType(GetStdHandle(stream)) != FILE_TYPE_UNKNOWN) continue;
    SetStdHandle(stream, CreateFileW(L"NUL", GENERIC_READ | GENERIC_WRITE,
                                     FILE_SHARE_READ | FILE_SHARE_WRITE,
                                     nullptr, OPEN_EXISTING, 0, nullptr));
  }
}

absl::Status WriteToConsole(Handle::Native stream, absl::string_view bytes) {
  if (DWORD mode = 0; GetConsoleMode(win32::Raw(stream), &mode)) {
    return ShowOnConsole(stream, bytes);
  }
  const absl::Status status = WriteAll(stream, bytes);
  return absl::IsUnavailable(status) ? ReaderGoneError() : status;
}

}  // namespace bailiff::cli
