#include "sandbox/windows/output_pipe.h"

#include <utility>

#include "base/status_macros.h"
#include "sandbox/windows/access/security.h"

namespace bailiff::win32 {
namespace {

constexpr DWORD kOutputBufferBytes = 64 << 10;

}  // namespace

absl::StatusOr<Handle> OutputPipe::Connect() {
  ASSIGN_OR_RETURN(const std::string random, RandomName());
  const std::wstring name = Wide(R"(\\.\pipe\bailiff-output-)" + random);
  ASSIGN_OR_RETURN(PrivateSecurity security, PrivateSecurity::Create());
  ASSIGN_OR_RETURN(done_, MakeEvent());
  // It has one instance: if anybody else connects first, the open below fails.
  ASSIGN_OR_RETURN(
      pipe_, Adopt(CreateNamedPipeW(name.c_str(),
                                    PIPE_ACCESS_INBOUND | FILE_FLAG_OVERLAPPED |
                                        FILE_FLAG_FIRST_PIPE_INSTANCE,
                                    PIPE_TYPE_BYTE | PIPE_REJECT_REMOTE_CLIENTS,
                                    1, kOutputBufferBytes, kOutputBufferBytes,
                                    0, security.attributes()),
                   "make a pipe"));
  buffer_.resize(kOutputBufferBytes);
  // Programs ask what kind of pipe they were given.
  return Adopt(CreateFileW(name.c_str(), GENERIC_WRITE | FILE_READ_ATTRIBUTES,
                           0, nullptr, OPEN_EXISTING, 0, nullptr),
               "connect a pipe");
}

HANDLE OutputPipe::BeginRead() {
  if (pipe_.valid() && !reading_) {
    read_ = {.hEvent = Raw(done_)};
    reading_ = ::ReadFile(Raw(pipe_), buffer_.data(), buffer_.size(), nullptr,
                          &read_) ||
               GetLastError() == ERROR_IO_PENDING;
    if (!reading_) Close();
  }
  return reading_ ? Raw(done_) : nullptr;
}

absl::string_view OutputPipe::Take() {
  DWORD count = 0;
  reading_ = false;
  if (!GetOverlappedResult(Raw(pipe_), &read_, &count, TRUE)) Close();
  return {buffer_.data(), count};
}

std::string OutputPipe::Peek() const {
  std::string bytes;
  if (reading_ && WaitForSingleObject(Raw(done_), 0) == WAIT_OBJECT_0) {
    bytes.assign(buffer_.data(), read_.InternalHigh);
  }
  std::string waiting(kOutputBufferBytes, '\0');
  DWORD count = 0;
  if (PeekNamedPipe(Raw(pipe_), waiting.data(), waiting.size(), &count, nullptr,
                    nullptr)) {
    bytes.append(waiting, 0, count);
  }
  return bytes;
}

void OutputPipe::Close() {
  if (std::exchange(reading_, false)) {
    DWORD count = 0;
    CancelIoEx(Raw(pipe_), &read_);
    GetOverlappedResult(Raw(pipe_), &read_, &count, TRUE);
  }
  pipe_.Close();
}

}  // namespace bailiff::win32
