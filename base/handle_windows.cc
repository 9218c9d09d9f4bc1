#include <algorithm>

#include "base/handle.h"
#include "base/status_macros.h"
#include "base/win32.h"

namespace bailiff {
namespace {

constexpr DWORD kPipeBytes = 64 << 10;
// A pipe that does not wait has no notice of room.
constexpr DWORD kFullPipePauseMs = 5;

}  // namespace

absl::StatusOr<Handle> Handle::Adopt(Native result, absl::string_view what) {
  if (result == kInvalid) return win32::LastError(what);
  return Handle(result);
}

absl::StatusOr<Handle> Handle::Duplicate(Native borrowed) {
  HANDLE copy = nullptr;
  RETURN_IF_ERROR(
      win32::Check(DuplicateHandle(GetCurrentProcess(), win32::Raw(borrowed),
                                   GetCurrentProcess(), &copy, 0, FALSE,
                                   DUPLICATE_SAME_ACCESS),
                   "duplicate a handle"));
  return win32::Own(copy);
}

void Handle::Close() {
  if (!valid()) return;
  const DWORD error = GetLastError();
  CloseHandle(win32::Raw(Release()));
  SetLastError(error);
}

absl::StatusOr<Pipe> Pipe::Create() {
  HANDLE read = nullptr;
  HANDLE write = nullptr;
  RETURN_IF_ERROR(win32::Check(CreatePipe(&read, &write, nullptr, kPipeBytes),
                               "make a pipe"));
  return Pipe{win32::Own(read), win32::Own(write)};
}

absl::StatusOr<size_t> ReadSome(Handle::Native from, std::span<char> buffer) {
  const HANDLE source = win32::Raw(from);
  const DWORD wanted = std::min<size_t>(buffer.size(), 1 << 30);
  DWORD count = 0;
  while (::ReadFile(source, buffer.data(), wanted, &count, nullptr)) {
    // An empty write to a pipe is not its end, as it is of a file or a socket.
    if (count > 0 || wanted == 0 ||
        !GetNamedPipeInfo(source, nullptr, nullptr, nullptr, nullptr)) {
      return count;
    }
  }
  if (GetLastError() == ERROR_MORE_DATA) return count;
  if (GetLastError() == ERROR_BROKEN_PIPE) return 0;
  return win32::LastError("read");
}

absl::StatusOr<size_t> WriteSome(Handle::Native to, absl::string_view bytes) {
  const HANDLE target = win32::Raw(to);
  // A pipe that does not wait may take nothing of what does not fit whole.
  for (DWORD size = std::min<size_t>(bytes.size(), kPipeBytes); size > 0;
       size /= 8) {
    DWORD count = 0;
    RETURN_IF_ERROR(win32::Check(
        ::WriteFile(target, bytes.data(), size, &count, nullptr), "write"));
    if (count > 0) return count;
  }
  return 0;
}

absl::Status WriteAll(Handle::Native to, absl::string_view bytes) {
  while (!bytes.empty()) {
    ASSIGN_OR_RETURN(const size_t count, WriteSome(to, bytes));
    if (count == 0) Sleep(kFullPipePauseMs);
    bytes.remove_prefix(count);
  }
  return absl::OkStatus();
}

}  // namespace bailiff
