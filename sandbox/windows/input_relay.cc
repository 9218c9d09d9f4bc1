#include "sandbox/windows/input_relay.h"

#include <atomic>
#include <string>
#include <utility>

#include "base/status_macros.h"
#include "base/win32.h"

namespace bailiff::win32 {
namespace {

constexpr size_t kInputPieceBytes = 16 << 10;

// A cancellation that comes just before the read is lost, so it is repeated.
constexpr int kCancelAttempts = 10;
constexpr DWORD kCancelPauseMs = 5;

uint64_t CountToEnd(const Handle& pipe) {
  char buffer[kInputPieceBytes];
  uint64_t total = 0;
  while (const size_t count = ReadSome(pipe.get(), buffer).value_or(0)) {
    total += count;
  }
  return total;
}

}  // namespace

// Shared with the thread, which outlives the run if a read cannot be cancelled.
struct InputRelay::Feed {
  static DWORD WINAPI Run(void* owned) {
    const std::unique_ptr<std::shared_ptr<Feed>> feed(
        static_cast<std::shared_ptr<Feed>*>(owned));
    while (!(*feed)->stop && (*feed)->PassPiece()) {
    }
    (*feed)->to_command.Close();
    return 0;
  }

  bool PassPiece() {
    char buffer[kInputPieceBytes];
    const absl::string_view piece =
        source.valid()
            ? absl::string_view(buffer,
                                ReadSome(source.get(), buffer).value_or(0))
            : absl::string_view(bytes).substr(passed, kInputPieceBytes);
    passed += piece.size();
    return !piece.empty() && WriteAll(to_command.get(), piece).ok();
  }

  // One of the two.
  std::string bytes;
  Handle source;

  Handle to_command;
  std::atomic<uint64_t> passed = 0;
  std::atomic<bool> stop = false;
};

absl::StatusOr<Handle> InputRelay::Connect(Input input) {
  auto feed = std::make_shared<Feed>();
  if (auto* given = std::get_if<InputBytes>(&input)) {
    feed->bytes = std::move(given->bytes);
  } else if (const auto* host = std::get_if<InputHandle>(&input);
             host != nullptr &&
             GetFileType(Raw(host->handle)) != FILE_TYPE_UNKNOWN) {
    ASSIGN_OR_RETURN(feed->source, Handle::Duplicate(host->handle));
  } else {
    // Also for a host that has no stdin.
    return Adopt(
        CreateFileW(L"NUL", GENERIC_READ, FILE_SHARE_READ | FILE_SHARE_WRITE,
                    nullptr, OPEN_EXISTING, 0, nullptr),
        "open NUL");
  }
  ASSIGN_OR_RETURN(Pipe pipe, Pipe::Create());
  ASSIGN_OR_RETURN(unread_, Handle::Duplicate(pipe.read.get()));
  feed->to_command = std::move(pipe.write);
  // Not std::thread, whose handle is no use to CancelSynchronousIo here.
  auto* const for_thread = new std::shared_ptr<Feed>(feed);
  thread_ = Own(CreateThread(nullptr, 0, Feed::Run, for_thread, 0, nullptr));
  if (!thread_.valid()) {
    const absl::Status failure = LastError("start a thread");
    delete for_thread;
    return failure;
  }
  feed_ = std::move(feed);
  return std::move(pipe.read);
}

uint64_t InputRelay::Finish() {
  const std::shared_ptr<Feed> feed = std::move(feed_);
  if (feed == nullptr) return 0;
  feed->stop = true;
  const HANDLE source = Raw(feed->source);
  if (feed->source.valid() && GetFileType(source) != FILE_TYPE_DISK) {
    unread_.Close();
    for (int attempt = 0; attempt < kCancelAttempts; ++attempt) {
      CancelSynchronousIo(Raw(thread_));
      if (WaitForSingleObject(Raw(thread_), kCancelPauseMs) != WAIT_TIMEOUT) {
        break;
      }
    }
    return 0;
  }
  // The thread closes the pipe after the piece that it is writing.
  const auto left = static_cast<int64_t>(CountToEnd(unread_));
  unread_.Close();
  WaitForSingleObject(Raw(thread_), INFINITE);
  if (!feed->source.valid()) return feed->bytes.size() - feed->passed + left;
  SetFilePointerEx(source, {.QuadPart = -left}, nullptr, FILE_CURRENT);
  return 0;
}

}  // namespace bailiff::win32
