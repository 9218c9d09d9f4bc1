#include "sandbox/linux/linux_sandbox.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <mutex>
#include <span>

#include "base/clock.h"
#include "base/status_macros.h"
#include "base/utf8.h"
#include "sandbox/linux/input_relay.h"
#include "sandbox/linux/output_reader.h"
#include "sandbox/linux/wire/eager_poll.h"

namespace bailiff {
namespace {

constexpr size_t kMaxUnsentBytes = size_t{64} << 20;

// How long init gets to obey an order to kill. At the weaker levels a command
// can keep stopping it.
constexpr absl::Duration kInitPatience = absl::Seconds(10);

class NetworkThroughInit final : public InsideNetwork {
 public:
  NetworkThroughInit(Channel init, const wire::Ready& ready)
      : init_(std::move(init)),
        pid_(ready.init_pid()),
        brokered_(ready.brokers_connections()) {}

  absl::StatusOr<Handle> MakeSocket(int domain, int type,
                                    int protocol) override {
    wire::SocketRequest request;
    request.set_domain(domain);
    request.set_type(type);
    request.set_protocol(protocol);
    const std::lock_guard lock(mutex_);
    RETURN_IF_ERROR(init_.Send(request));
    return init_.ReceiveReply();
  }

  bool is_brokered() const override { return brokered_; }
  int64_t init_pid() const override { return pid_; }

 private:
  std::mutex mutex_;
  Channel init_;
  int64_t pid_;
  bool brokered_;
};

// A signal for the host counts as the deadline: callers look at the time again.
absl::Status Poll(std::span<pollfd> sources, absl::Time deadline) {
  const bool timed = deadline != absl::InfiniteFuture();
  const timespec left = absl::ToTimespec(
      timed ? std::max(deadline - SteadyNow(), absl::ZeroDuration())
            : absl::ZeroDuration());
  if (ppoll(sources.data(), sources.size(), timed ? &left : nullptr, nullptr) <
          0 &&
      errno != EINTR) {
    return ErrnoError("poll");
  }
  return absl::OkStatus();
}

uint32_t Dimension(uint32_t asked, uint32_t otherwise) {
  return asked == 0 ? otherwise : std::min<uint32_t>(asked, UINT16_MAX);
}

class LinuxSandbox final : public Sandbox {
 public:
  LinuxSandbox(SandboxTraits traits, Channel control, Channel sockets,
               Handle wake)
      : traits_(std::move(traits)),
        control_(std::move(control)),
        sockets_(std::move(sockets)),
        wake_(std::move(wake)) {}

  ~LinuxSandbox() override {
    control_.Shutdown();
    questions_.Shutdown();
    // Init has said that none is left, or else its own end is the proof.
    if (!started_ || ended_) return;
    pollfd init{init_process_.get(), POLLIN};
    SignalInit(SIGCONT);
    const auto patience =
        static_cast<int>(absl::ToInt64Milliseconds(kInitPatience));
    if (TEMP_FAILURE_RETRY(poll(&init, 1, patience)) > 0) return;
    SignalInit(SIGKILL);
    TEMP_FAILURE_RETRY(poll(&init, 1, -1));
  }

  absl::StatusOr<v1::Guarantees> AwaitReady(absl::Time deadline,
                                            std::stop_token stop) override {
    const std::stop_callback on_stop(stop, [this] { Wake(); });
    while (!init_process_.valid()) {
      pollfd sources[] = {{control_.descriptor(), POLLIN},
                          {wake_.get(), POLLIN}};
      RETURN_IF_ERROR(Poll(sources, deadline));
      if (sources[0].revents != 0) {
        RETURN_IF_ERROR(ReceiveReady());
      } else if (stop.stop_requested()) {
        return absl::CancelledError("cancelled");
      } else if (SteadyNow() >= deadline) {
        return absl::DeadlineExceededError("the sandbox was not ready in time");
      }
    }
    // An idle init says nothing, unless it has died while it waited.
    pollfd idle{control_.descriptor(), POLLIN};
    if (poll(&idle, 1, 0) > 0)
      return absl::AbortedError("the sandbox has died");
    return DescribeGuarantees(traits_, ready_);
  }

  bool has_own_network() const override {
    return traits_.level == v1::FULL && !traits_.shares_network;
  }

  std::shared_ptr<InsideNetwork> network() override { return network_; }

  absl::Status JudgeFiles(const internal::FileWatch& watch,
                          const Handle& lock) override {
    ASSIGN_OR_RETURN(auto ends, Channel::CreatePair());
    questions_ = std::move(ends.first);
    const timeval patience = absl::ToTimeval(kInitPatience);
    setsockopt(questions_.descriptor(), SOL_SOCKET, SO_SNDTIMEO, &patience,
               sizeof patience);
    wire::ToInit message;
    *message.mutable_watch() = watch;
    const int given[] = {ends.second.descriptor(), lock.get()};
    return control_.Send(message, std::span(given, lock.valid() ? 2 : 1));
  }

  void Lend(Handle::Native borrowed) override { lent_ = borrowed; }

  void TakeLines(const std::function<void(Handle)>& take) override {
    take_line_ = take;
  }

  absl::Status Start(internal::CommandSpec command, Input input) override {
    wire::ToInit message;
    wire::Start& start = *message.mutable_start();
    *start.mutable_command() = std::move(command);
    started_ = true;
    if (const auto* terminal = std::get_if<InputTerminal>(&input)) {
      start.set_columns(Dimension(terminal->size.columns(), 80));
      start.set_rows(Dimension(terminal->size.rows(), 24));
      return control_.Send(message);
    }
    ASSIGN_OR_RETURN(Pipe out, Pipe::Create());
    ASSIGN_OR_RETURN(Pipe err, Pipe::Create());
    ASSIGN_OR_RETURN(const Handle in, OpenInput(std::move(input)));
    std::vector streams = {out.write.get(), err.write.get(), in.get(), lent_};
    if (start.command().merge_stderr()) streams[1] = streams[0];
    std::erase(streams, Handle::kInvalid);
    start.set_lends(lent_ != Handle::kInvalid);
    RETURN_IF_ERROR(control_.Send(message, streams));
    RETURN_IF_ERROR(output_.Attach(v1::STDOUT, std::move(out.read)));
    return output_.Attach(v1::STDERR, std::move(err.read));
  }

  absl::StatusOr<Event> Next(const Wait& wait) override {
    while (true) {
      if (ended_ && wait.output) {
        if (auto output = output_.Read(true)) return *output;
        return Drained{};
      }
      if (marked_ && wait.output) {
        if (auto output = output_.ReadMarked()) return *output;
        marked_ = false;
        return Drained{};
      }
      ASSIGN_OR_RETURN(std::optional<Event> event, PollOnce(wait));
      if (event) return *std::move(event);
    }
  }

  void Rule(uint64_t id, ExecAction action) override {
    wire::ToInit message;
    message.mutable_ruling()->set_id(id);
    message.mutable_ruling()->set_action(static_cast<int>(action));
    Tell(message);
  }

  void Reinspect(uint64_t id) override {
    wire::ToInit message;
    message.set_reinspect(id);
    Tell(message);
  }

  void Cover(const std::vector<internal::Mask>& masks) override {
    wire::ToInit message;
    message.mutable_cover()->mutable_masks()->Add(masks.begin(), masks.end());
    Tell(message);
  }

  // The broker refuses whatever it can no longer ask about.
  void Answer(const internal::FileAnswer& answer) override {
    if (!questions_.Send(answer).ok()) questions_ = Channel();
  }

  bool HasQuestion() const override {
    pollfd asked{questions_.descriptor(), POLLIN};
    return poll(&asked, 1, 0) > 0;
  }

  void Watch(const internal::FileWatch& more) override {
    wire::ToInit message;
    *message.mutable_watch() = more;
    Tell(message);
  }

  void AskForReport() override {
    wire::ToInit message;
    message.mutable_report();
    Tell(message);
  }

  void Terminate() override { Signal(SIGTERM); }
  void Kill() override {
    Signal(SIGKILL);
    kill_init_at_ = std::min(kill_init_at_, SteadyNow() + kInitPatience);
  }

  void Wake() override { eventfd_write(wake_.get(), 1); }

 private:
  absl::Status ReceiveReady() {
    wire::FromInit message;
    absl::StatusOr<std::vector<Handle>> handles = control_.Receive(message);
    if (absl::IsOutOfRange(handles.status())) {
      return absl::AbortedError("the sandbox died while it was set up");
    }
    RETURN_IF_ERROR(handles.status());
    if (handles->empty()) return ToStatus(message.failure());
    ready_ = message.ready();
    init_process_ = std::move(handles->front());
    network_ =
        std::make_shared<NetworkThroughInit>(std::move(sockets_), ready_);
    return absl::OkStatus();
  }

  absl::StatusOr<Handle> OpenInput(Input input) {
    if (!std::holds_alternative<InputPipe>(input)) {
      return relay_.Open(std::move(input));
    }
    ASSIGN_OR_RETURN(Pipe pipe, Pipe::Create());
    input_for_host_ = std::move(pipe.write);
    return std::move(pipe.read);
  }

  absl::StatusOr<std::optional<Event>> PollOnce(const Wait& wait) {
    enum Source : uint8_t {
      kWake,
      kWatched,
      kControl,
      kQuestions,
      kOrders,
      kInput,
      kOut,
      kErr
    };
    const bool reading = wait.output && launched_;
    pollfd sources[] = {{wake_.get(), POLLIN},
                        {wait.watched, POLLIN},
                        {ended_ ? -1 : control_.descriptor(), POLLIN},
                        {ended_ ? -1 : questions_.descriptor(), POLLIN},
                        {unsent_.empty() ? -1 : control_.descriptor(), POLLOUT},
                        relay_.Waiting(),
                        reading ? output_.Waiting(v1::STDOUT) : pollfd{-1},
                        reading ? output_.Waiting(v1::STDERR) : pollfd{-1}};
    if (!eager_.Await(sources)) {
      RETURN_IF_ERROR(Poll(sources, std::min(wait.deadline, kill_init_at_)));
    }
    if (kill_init_at_ != absl::InfiniteFuture() &&
        SteadyNow() >= kill_init_at_) {
      SignalInit(SIGKILL);
      kill_init_at_ = absl::InfiniteFuture();
    }
    const auto ready = [&](Source one) { return sources[one].revents != 0; };
    if (ready(kOrders)) SendSome();
    if (ready(kInput)) relay_.Pump();
    if (ready(kWake)) {
      eventfd_t count = 0;
      eventfd_read(wake_.get(), &count);
      return Woken{};
    }
    // A watch that is always ready must not starve the rest.
    if (ready(kWatched) && !std::exchange(just_watched_, true))
      return Watched{};
    just_watched_ = false;
    if (ready(kControl)) return ReceiveEvent();
    // Nor may questions that never stop starve the output.
    if (ready(kQuestions) &&
        !(std::exchange(just_asked_, true) && (ready(kOut) || ready(kErr)))) {
      return ReceiveQuestion();
    }
    just_asked_ = false;
    if (ready(kOut) || ready(kErr)) {
      if (auto output = output_.Read(false)) return *output;
    }
    if (wait.deadline != absl::InfiniteFuture() &&
        SteadyNow() >= wait.deadline) {
      return Woken{};
    }
    return std::nullopt;
  }

  std::optional<Event> ReceiveQuestion() {
    eager_.Note();
    FileCall call;
    absl::StatusOr<std::vector<Handle>> handles =
        questions_.Receive(call.question);
    if (!handles.ok()) {
      questions_ = Channel();
      return std::nullopt;
    }
    if (!handles->empty()) {
      call.file = std::move(handles->front());
      call.content = absl::StrCat("/proc/self/fd/", call.file.get());
    }
    return call;
  }

  absl::StatusOr<Event> ReceiveEvent() {
    wire::FromInit message;
    absl::StatusOr<std::vector<Handle>> handles = control_.Receive(message);
    if (absl::IsOutOfRange(handles.status())) {
      return absl::AbortedError("the sandbox's init was killed");
    }
    RETURN_IF_ERROR(handles.status());
    switch (message.kind_case()) {
      case wire::FromInit::kStarted:
        return NoteStarted(*std::move(handles));
      case wire::FromInit::kLaunchFailure:
        return LaunchFailed{message.launch_failure().pin_mismatch()
                                ? v1::PIN_MISMATCH
                                : v1::EXEC_FAILED,
                            ToValidUtf8(message.launch_failure().message())};
      case wire::FromInit::kExec: {
        const uint64_t id = message.exec().id();
        return Exec{id, DescribeExec(std::move(*message.mutable_exec()),
                                     *std::move(handles))};
      }
      case wire::FromInit::kLine:
        if (take_line_ && !handles->empty())
          take_line_(std::move(handles->front()));
        return Woken{};
      case wire::FromInit::kEnded: {
        ended_ = !message.ended().lingers();
        const auto& missed = message.ended().missed();
        Ended end{DescribeEnd(traits_, ready_, message.ended()),
                  {missed.begin(), missed.end()},
                  !ended_};
        if (std::exchange(reported_, true)) return end;
        end.result.set_unread_stdin_bytes(relay_.Finish());
        marked_ = end.lingers;
        if (marked_) output_.Mark();
        return end;
      }
      default:
        return ToStatus(message.failure());
    }
  }

  absl::StatusOr<Event> NoteStarted(std::vector<Handle> terminal) {
    launched_ = true;
    if (!terminal.empty()) {
      ASSIGN_OR_RETURN(input_for_host_, Handle::Duplicate(terminal[0].get()));
      RETURN_IF_ERROR(output_.Attach(v1::STDOUT, std::move(terminal[0])));
    }
    return Started{ready_.command_pid(), std::move(input_for_host_)};
  }

  void Signal(int signal) {
    wire::ToInit message;
    message.set_signal(signal);
    Tell(message);
    SignalInit(SIGCONT);
  }

  void SignalInit(int signal) const {
    syscall(SYS_pidfd_send_signal, init_process_.get(), signal, nullptr, 0);
  }

  // Never waits: init may itself be waiting for the host to read.
  void Tell(const wire::ToInit& message) {
    if (ended_) return;
    unsent_ += Channel::Frame(message);
    SendSome();
  }

  // Init ends the run when the channel closes, so a lost order fails closed.
  void SendSome() {
    const ssize_t count = send(control_.descriptor(), unsent_.data(),
                               unsent_.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    const bool broken = count < 0 && errno != EAGAIN && errno != EINTR;
    if (count > 0) unsent_.erase(0, count);
    if (broken || unsent_.size() > kMaxUnsentBytes) {
      unsent_.clear();
      shutdown(control_.descriptor(), SHUT_WR);
    }
  }

  const SandboxTraits traits_;
  Channel control_;
  Channel sockets_;
  Channel questions_;
  EagerPoll eager_;
  const Handle wake_;
  wire::Ready ready_;
  Handle init_process_;
  std::shared_ptr<InsideNetwork> network_;
  std::function<void(Handle)> take_line_;
  InputRelay relay_;
  OutputReader output_;
  Handle input_for_host_;
  std::string unsent_;
  absl::Time kill_init_at_ = absl::InfiniteFuture();
  bool started_ = false;
  bool launched_ = false;
  Handle::Native lent_ = Handle::kInvalid;
  bool reported_ = false;
  // The output of a command that lingers has yet to be read up to its end.
  bool marked_ = false;
  bool ended_ = false;
  bool just_watched_ = false;
  bool just_asked_ = false;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Sandbox>> MakeLinuxSandbox(SandboxTraits traits,
                                                          Channel control,
                                                          Channel sockets) {
  ASSIGN_OR_RETURN(
      Handle wake,
      Handle::Adopt(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "make an eventfd"));
  return std::make_unique<LinuxSandbox>(std::move(traits), std::move(control),
                                        std::move(sockets), std::move(wake));
}

}  // namespace bailiff
