// A channel is a named pipe that only its user can open. The file at a
// listener's path names the pipe, and the process that serves it.

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/synchronization/mutex.h"
#include "base/file.h"
#include "base/status_macros.h"
#include "services/jobs/live/channel.h"
#include "services/jobs/live/job_folder.h"
#include "services/jobs/live/overlapped_windows.h"
#include "services/jobs/live/private_files.h"
#include "services/jobs/live/waiting.h"

namespace bailiff::jobs {
namespace {

constexpr DWORD kPipeBufferBytes = 64 << 10;
// Pipes have no backlog: a caller waits while the listener accepts another.
constexpr absl::Duration kBusyPatience = absl::Seconds(3);

std::wstring PipePath(absl::string_view name) {
  return win32::Wide(absl::StrCat(R"(\\.\pipe\bailiff-)", name));
}

// The first instance fails if anybody has the name already.
absl::StatusOr<Handle> MakePipeInstance(absl::string_view name, bool first) {
  ASSIGN_OR_RETURN(auto security, win32::PrivateSecurity::Create());
  const std::wstring path = PipePath(name);
  return win32::Adopt(
      CreateNamedPipeW(path.c_str(),
                       PIPE_ACCESS_DUPLEX | FILE_FLAG_OVERLAPPED |
                           (first ? FILE_FLAG_FIRST_PIPE_INSTANCE : 0),
                       PIPE_TYPE_BYTE | PIPE_REJECT_REMOTE_CLIENTS,
                       PIPE_UNLIMITED_INSTANCES, kPipeBufferBytes,
                       kPipeBufferBytes, 0, security.attributes()),
      "make a pipe");
}

absl::StatusOr<Handle> OpenPipe(absl::string_view name) {
  const std::wstring path = PipePath(name);
  const absl::Time deadline = absl::Now() + kBusyPatience;
  do {
    // Whoever serves the pipe must not be able to act as this user.
    const HANDLE pipe = CreateFileW(
        path.c_str(), GENERIC_READ | GENERIC_WRITE, 0, nullptr, OPEN_EXISTING,
        FILE_FLAG_OVERLAPPED | SECURITY_SQOS_PRESENT | SECURITY_ANONYMOUS,
        nullptr);
    if (pipe != INVALID_HANDLE_VALUE || GetLastError() != ERROR_PIPE_BUSY) {
      return win32::Adopt(pipe, "connect to the job's keeper");
    }
    WaitNamedPipeW(path.c_str(), 100);
  } while (absl::Now() < deadline);
  return WaitError({});
}

struct Keeper {
  std::string pipe;
  DWORD pid = 0;
  Handle process;
};

// NotFound unless the very process that wrote the file still runs.
absl::StatusOr<Keeper> FindKeeper(const std::string& path, DWORD access) {
  ASSIGN_OR_RETURN(const std::string text, ReadFile(path, 256));
  const std::vector<std::string> words = absl::StrSplit(text, ' ');
  uint32_t pid = 0;
  uint64_t started = 0;
  if (words.size() == 3 && absl::SimpleAtoi(words[1], &pid) &&
      absl::SimpleAtoi(words[2], &started)) {
    Handle process = win32::OpenLiveProcess(pid, access);
    if (process.valid() && win32::StartTimeOf(win32::Raw(process)) == started) {
      return Keeper{words[0], pid, std::move(process)};
    }
  }
  return absl::NotFoundError(absl::StrCat(path, ": nobody listens"));
}

}  // namespace

struct Channel::Line {
  // Reads or writes once, and returns how much.
  template <typename Call>
  absl::StatusOr<size_t> Transfer(Call call, absl::Time deadline,
                                  const std::stop_token& stop) {
    const absl::ReaderMutexLock lock(&in_use);
    if (!pipe.valid()) return PeerGone();
    const HANDLE raw = win32::Raw(pipe);
    ASSIGN_OR_RETURN(const Doorbell stopped, Doorbell::Create());
    const std::stop_callback on_stop(stop, [&] { stopped.Ring(); });
    Overlapped transfer;
    transfer.Start(raw, [&](OVERLAPPED* state) { return call(raw, state); });
    const HANDLE events[] = {transfer.event(), win32::Raw(hung_up),
                             win32::Raw(stopped.native())};
    WaitForMultipleObjects(std::size(events), events, FALSE,
                           win32::MillisecondsUntil(deadline, absl::Now()));
    const DWORD error = transfer.Finish();
    if (error == ERROR_SUCCESS || transfer.count() > 0) return transfer.count();
    if (error != ERROR_OPERATION_ABORTED) {
      const absl::Status status = win32::Error(error, "use a pipe");
      return absl::IsUnavailable(status) ? PeerGone() : status;
    }
    return WaitForSingleObject(win32::Raw(hung_up), 0) == WAIT_OBJECT_0
               ? PeerGone()
               : WaitError(stop);
  }

  // Only closing a pipe tells its other end, so `HangUp` first ends every use.
  Handle pipe;
  const Handle hung_up = win32::MakeEvent().value_or(Handle());
  absl::Mutex in_use;
};

Channel::Channel(Handle socket) : line_(new Line{std::move(socket)}) {}

Handle::Native Channel::native() const { return line_->pipe.get(); }

absl::StatusOr<std::pair<Handle, Handle>> Channel::SocketPair() {
  const std::string name = RandomId() + RandomId();
  ASSIGN_OR_RETURN(Handle server, MakePipeInstance(name, true));
  // If anybody else has connected, this fails.
  ASSIGN_OR_RETURN(Handle client, OpenPipe(name));
  return std::pair(std::move(server), std::move(client));
}

absl::StatusOr<Channel> Channel::Connect(const std::string& path) {
  ASSIGN_OR_RETURN(const Keeper keeper, FindKeeper(path, 0));
  ASSIGN_OR_RETURN(Handle pipe, OpenPipe(keeper.pipe));
  // Once a listener has closed, anybody may take its pipe's name.
  ULONG server = 0;
  if (!GetNamedPipeServerProcessId(win32::Raw(pipe), &server)) {
    return PeerGone();
  }
  if (server != keeper.pid) {
    return absl::NotFoundError(absl::StrCat(path, ": a stranger listens"));
  }
  return Channel(std::move(pipe));
}

absl::Status Channel::Write(absl::string_view bytes, absl::Time deadline,
                            const std::stop_token& stop) {
  const auto write = [&](HANDLE pipe, OVERLAPPED* state) {
    return ::WriteFile(pipe, bytes.data(), bytes.size(), nullptr, state);
  };
  while (!bytes.empty()) {
    ASSIGN_OR_RETURN(const size_t count,
                     line_->Transfer(write, deadline, stop));
    bytes.remove_prefix(count);
  }
  return absl::OkStatus();
}

absl::Status Channel::Fill(size_t size, absl::Time deadline,
                           const std::stop_token& stop) {
  char buffer[16 << 10];
  const auto read = [&](HANDLE pipe, OVERLAPPED* state) {
    const DWORD wanted = std::min(sizeof buffer, size - received_.size());
    return ::ReadFile(pipe, buffer, wanted, nullptr, state);
  };
  while (received_.size() < size) {
    ASSIGN_OR_RETURN(const size_t count, line_->Transfer(read, deadline, stop));
    received_.append(buffer, count);
  }
  return absl::OkStatus();
}

bool Channel::PeerHasGone() const {
  const absl::ReaderMutexLock lock(&line_->in_use);
  DWORD waiting = 0;
  return !PeekNamedPipe(win32::Raw(line_->pipe), nullptr, 0, nullptr, &waiting,
                        nullptr);
}

void Channel::HangUp() const {
  SetEvent(win32::Raw(line_->hung_up));
  const absl::MutexLock lock(&line_->in_use);
  line_->pipe.Close();
}

struct ChannelListener::Post {
  void AwaitCaller() {
    const HANDLE raw = win32::Raw(pipe);
    connection.Start(
        raw, [&](OVERLAPPED* state) { return ConnectNamedPipe(raw, state); });
  }

  const std::string name = RandomId() + RandomId();
  Handle pipe;
  Overlapped connection;
};

absl::StatusOr<ChannelListener> ChannelListener::Open(const std::string& path) {
  const auto post = std::make_shared<Post>();
  ASSIGN_OR_RETURN(post->pipe, MakePipeInstance(post->name, true));
  post->AwaitCaller();
  RETURN_IF_ERROR(
      ReplaceFile(path, path + ".draft",
                  absl::StrCat(post->name, " ", GetCurrentProcessId(), " ",
                               win32::StartTimeOf(GetCurrentProcess())),
                  {}));
  return ChannelListener(post);
}

Handle::Native ChannelListener::native() const {
  return post_->connection.native();
}

absl::StatusOr<Channel> ChannelListener::Accept() {
  // The wait is also cancelled when the thread that began it ends.
  if (post_->connection.Finish() == ERROR_OPERATION_ABORTED) {
    post_->AwaitCaller();
    return absl::UnavailableError("nobody is calling");
  }
  // Before the old instance can close, so that the name is never free.
  ASSIGN_OR_RETURN(Handle next, MakePipeInstance(post_->name, false));
  Channel channel(std::exchange(post_->pipe, std::move(next)));
  post_->AwaitCaller();
  return channel;
}

absl::Status ChannelListener::Kill(const std::string& path,
                                   absl::Time deadline) {
  ASSIGN_OR_RETURN(const Keeper keeper, FindKeeper(path, PROCESS_TERMINATE));
  // It fails if the process is ending already.
  TerminateProcess(win32::Raw(keeper.process), 1);
  return AwaitReady(keeper.process.get(), Readiness::kRead, deadline, {});
}

}  // namespace bailiff::jobs
