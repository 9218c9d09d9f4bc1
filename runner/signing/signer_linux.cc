#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/clock.h"
#include "base/fs/new_file.h"
#include "base/path.h"
#include "base/sha256.h"
#include "base/status_macros.h"
#include "base/thread.h"
#include "base/utf8.h"
#include "runner/signing/signed_object.h"
#include "runner/signing/signer.h"
#include "runner/signing/user_key.h"
#include "sandbox/host_line.h"
#include "sandbox/sandbox.h"

namespace bailiff::signing {
namespace {

using internal::SigningReply;
using internal::SigningRequest;

constexpr size_t kMostWaitingLines = 64;
constexpr size_t kMostSigningNotes = 5;
constexpr size_t kLongestShownText = 300;
// For a request to arrive, and for its reply to be taken.
constexpr absl::Duration kLinePatience = absl::Seconds(10);

std::string Shown(absl::string_view text) {
  return EscapeForDisplay(
      absl::StripAsciiWhitespace(text).substr(0, kLongestShownText));
}

SigningReply ReplyOf(const HostPrograms::Finished& finished) {
  SigningReply reply;
  reply.set_exit_code(finished.exit_code);
  reply.set_output(finished.output);
  reply.set_errors(finished.errors);
  return reply;
}

// What gpg says to git alone is left out.
std::string LastComplaint(absl::string_view errors) {
  absl::string_view last = "it gave no reason";
  for (const absl::string_view line :
       absl::StrSplit(errors, '\n', absl::SkipWhitespace())) {
    if (line[0] != '[') last = line;
  }
  return Shown(last);
}

class LinuxSigner final : public Signer {
 public:
  LinuxSigner(const Scope& scope, const AuditTrail* trail)
      : scope_(scope), trail_(trail) {}

  ~LinuxSigner() override {
    if (!thread_.joinable()) return;
    std::unique_lock lock(mutex_);
    stopping_ = true;
    lock.unlock();
    arrived_.notify_one();
    eventfd_write(stop_.get(), 1);
    thread_.join();
  }

  // A line that is dropped tells its client that there is no answer.
  void Serve(Handle line) override {
    if (!thread_.joinable()) {
      stop_ = Handle(eventfd(0, EFD_CLOEXEC));
      if (!stop_.valid()) return;
      absl::StatusOr<std::thread> thread = StartThread([this] { Work(); });
      if (!thread.ok()) return;
      thread_ = *std::move(thread);
    }
    const std::lock_guard lock(mutex_);
    if (lines_.size() < kMostWaitingLines) lines_.push_back(std::move(line));
    arrived_.notify_one();
  }

  std::vector<std::string> TakeNotes() override {
    const std::lock_guard lock(mutex_);
    return std::exchange(notes_, {});
  }

 private:
  void Work() {
    while (true) {
      std::unique_lock lock(mutex_);
      arrived_.wait(lock, [this] { return stopping_ || !lines_.empty(); });
      if (stopping_) return;
      const Handle line = std::move(lines_.front());
      lines_.pop_front();
      lock.unlock();
      const std::optional<SigningRequest> request = Receive(line);
      if (!request) continue;
      const absl::StatusOr<SigningReply> reply = Answer(*request);
      Send(line, reply.ok() ? *reply : Refuse(*request, reply.status()));
    }
  }

  bool Await(const Handle& line, int16_t event, absl::Time deadline) const {
    pollfd sources[] = {{line.get(), event}, {stop_.get(), POLLIN}};
    const int64_t left = absl::ToInt64Milliseconds(deadline - SteadyNow());
    return left > 0 &&
           TEMP_FAILURE_RETRY(poll(sources, 2, static_cast<int>(left))) > 0 &&
           sources[1].revents == 0;
  }

  std::optional<SigningRequest> Receive(const Handle& line) const {
    const absl::Time deadline = SteadyNow() + kLinePatience;
    std::string bytes;
    while (bytes.size() <= 2 * kLargestSigned &&
           Await(line, POLLIN, deadline)) {
      char buffer[16 << 10];
      const ssize_t size =
          recv(line.get(), buffer, sizeof buffer, MSG_DONTWAIT);
      if (size < 0) break;
      bytes.append(buffer, size);
      if (SigningRequest request; size == 0) {
        if (request.ParseFromString(bytes)) return request;
        break;
      }
    }
    return std::nullopt;
  }

  void Send(const Handle& line, const SigningReply& reply) const {
    const absl::Time deadline = SteadyNow() + kLinePatience;
    const std::string bytes = reply.SerializeAsString();
    for (size_t sent = 0;
         sent < bytes.size() && Await(line, POLLOUT, deadline);) {
      const ssize_t size = send(line.get(), &bytes[sent], bytes.size() - sent,
                                MSG_DONTWAIT | MSG_NOSIGNAL);
      if (size < 0) break;
      sent += size;
    }
    // A child that the host is starting may have a copy.
    shutdown(line.get(), SHUT_RDWR);
  }

  absl::StatusOr<SigningReply> Answer(const SigningRequest& request) {
    ASSIGN_OR_RETURN(const HostPrograms programs,
                     HostPrograms::Create(scope_, stop_));
    ASSIGN_OR_RETURN(const UserKey key, UserKey::Read(programs));
    switch (request.kind()) {
      case SigningRequest::SIGN_GPG:
      case SigningRequest::SIGN_SSH:
        return Sign(key, request);
      case SigningRequest::VERIFY_GPG: {
        if (!request.signature().starts_with("-----BEGIN PGP ")) break;
        ASSIGN_OR_RETURN(
            const auto finished,
            key.VerifyWithGpg(request.signature(), request.object()));
        return ReplyOf(finished);
      }
      case SigningRequest::DEFAULT_SSH_KEY: {
        ASSIGN_OR_RETURN(const std::string name, key.Name());
        if (key.is_ssh() && !name.empty()) return ReplyOf({.output = name});
        return absl::FailedPreconditionError(
            "your git settings outside the workspace name no SSH key");
      }
      default:
        break;
    }
    return absl::InvalidArgumentError("git would not ask that");
  }

  absl::StatusOr<SigningReply> Sign(const UserKey& key,
                                    const SigningRequest& request) {
    ASSIGN_OR_RETURN(const std::string name, key.Name());
    if (!key.IsAskedFor(name, request)) {
      SigningReply reply = Refuse(
          request, absl::PermissionDeniedError(absl::StrCat(
                       "git asked for the key ", Shown(request.key()),
                       ", which is not the one that your settings outside the "
                       "workspace name")));
      reply.set_left_to_command(true);
      return reply;
    }
    const std::optional<std::string> what = DescribeSignable(request.object());
    if (!what) {
      return absl::PermissionDeniedError(
          "your key signs only commits and tags");
    }
    if (trail_ != nullptr) {
      RETURN_IF_ERROR(trail_->Signature(
          v1::ALLOW, absl::StrCat(Shown(*what), ", with the SHA-256 ",
                                  Sha256(request.object()), ", by the key ",
                                  Shown(name))));
    }
    ASSIGN_OR_RETURN(HostPrograms::Finished made,
                     key.Sign(name, request.object()));
    if (made.output.empty()) made.exit_code = std::max(made.exit_code, 1);
    if (made.exit_code != 0) {
      Note("signing failed outside the sandbox: " + LastComplaint(made.errors));
    }
    return ReplyOf(made);
  }

  SigningReply Refuse(const SigningRequest& request, const absl::Status& why) {
    const bool verifies = request.kind() == SigningRequest::VERIFY_GPG;
    const std::string message =
        ToValidUtf8(absl::StrCat(verifies ? "not verified" : "not signed",
                                 " outside the sandbox: ", why.message()));
    if (trail_ != nullptr && !verifies) {
      trail_->Signature(v1::DENY, message).IgnoreError();
    }
    Note(message);
    return ReplyOf({.exit_code = 1, .errors = "bailiff: " + message + "\n"});
  }

  // Git does not always show what its signing program says.
  void Note(const std::string& note) {
    const std::lock_guard lock(mutex_);
    if (notes_.size() < kMostSigningNotes &&
        std::ranges::count(notes_, note) == 0) {
      notes_.push_back(note);
    }
  }

  const Scope& scope_;
  const AuditTrail* trail_;
  Handle stop_;
  std::mutex mutex_;
  std::condition_variable arrived_;
  std::deque<Handle> lines_;
  std::vector<std::string> notes_;
  bool stopping_ = false;
  std::thread thread_;
};

// The client is the launcher under another name.
absl::Status WriteClient(const std::string& path) {
  const absl::string_view image = LauncherImage();
  if (ReadFile(path, image.size()).value_or("") == image)
    return absl::OkStatus();
  ASSIGN_OR_RETURN(const fs::Directory folder,
                   fs::Directory::Make(std::string(DirName(path))));
  ASSIGN_OR_RETURN(fs::NewFile file, fs::NewFile::Create(folder, 0700));
  RETURN_IF_ERROR(file.file().WriteAt(0, image));
  return file.Publish(std::string(BaseName(path)), fs::Overwrite::kYes,
                      fs::Durable::kNo);
}

}  // namespace

absl::Status ProvideClient(const FileAccess& files,
                           internal::SandboxSpec& spec) {
  const std::string& path = files.signing_client();
  if (path.empty()) return absl::OkStatus();
  if (const absl::Status written = WriteClient(path); !written.ok()) {
    return absl::FailedPreconditionError(absl::StrCat(
        "git.sign_commits needs to write ", path, ": ", written.message()));
  }
  internal::Grant& grant = *spec.add_grants();
  grant.set_path(path);
  grant.set_source(path);
  GrantClientLibraries(spec);
  return absl::OkStatus();
}

std::unique_ptr<Signer> Signer::For(const Scope& scope,
                                    const AuditTrail* trail) {
  if (scope.files.signing_client().empty()) return nullptr;
  return std::make_unique<LinuxSigner>(scope, trail);
}

}  // namespace bailiff::signing
