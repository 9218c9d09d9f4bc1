#include "sandbox/linux/launcher/signing_client.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/file.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "sandbox/host_line.h"
#include "sandbox/linux/launcher/calls/caller.h"
#include "sandbox/spec.pb.h"

namespace bailiff {
namespace {

using internal::SigningReply;
using internal::SigningRequest;
using Arguments = std::vector<std::string>;

// The one after `flag`, or "".
std::string ValueOf(const Arguments& arguments, absl::string_view flag) {
  const auto found = std::ranges::find(arguments, flag);
  return arguments.end() - found < 2 ? "" : found[1];
}

// Leaves it there, for the real program.
absl::StatusOr<std::string> PeekAtInput() {
  ASSIGN_OR_RETURN(const Handle input, Handle::Duplicate(STDIN_FILENO));
  ASSIGN_OR_RETURN(std::string bytes, ReadToEnd(input, kLargestSigned));
  const Handle copy(memfd_create("input", MFD_CLOEXEC));
  RETURN_IF_ERROR(WriteAll(copy.get(), bytes));
  lseek(copy.get(), 0, SEEK_SET);
  dup2(copy.get(), STDIN_FILENO);
  return bytes;
}

// Its kind is NONE if the host has no part in it.
absl::StatusOr<SigningRequest> ReadRequest(const Arguments& arguments) {
  SigningRequest request;
  if (arguments[0] == kDefaultKeyArgument) {
    request.set_kind(SigningRequest::DEFAULT_SSH_KEY);
  } else if (ValueOf(arguments, "-Y") == "sign" &&
             ValueOf(arguments, "-n") == "git") {
    request.set_kind(SigningRequest::SIGN_SSH);
    std::string key = ValueOf(arguments, "-f");
    if (absl::StartsWith(BaseName(key), ".git_signing_key_tmp")) {
      ASSIGN_OR_RETURN(key, ReadFile(key, kLargestSigned));
    }
    request.set_key(key);
    if (const char* home = std::getenv("HOME"))
      request.set_home(RealPath(home).value_or(home));
    ASSIGN_OR_RETURN(*request.mutable_object(),
                     ReadFile(arguments.back(), kLargestSigned));
  } else if (std::getenv("GNUPGHOME") != nullptr) {
    // The command has keys of its own, as a test does.
  } else if (const std::string key = ValueOf(arguments, "-bsau");
             !key.empty()) {
    request.set_kind(SigningRequest::SIGN_GPG);
    request.set_key(key);
    ASSIGN_OR_RETURN(*request.mutable_object(), PeekAtInput());
  } else if (const std::string file = ValueOf(arguments, "--verify");
             !file.empty()) {
    request.set_kind(SigningRequest::VERIFY_GPG);
    ASSIGN_OR_RETURN(*request.mutable_signature(),
                     ReadFile(file, kLargestSigned));
    ASSIGN_OR_RETURN(*request.mutable_object(), PeekAtInput());
  }
  return request;
}

absl::StatusOr<SigningReply> AskSigner(const SigningRequest& request) {
  ASSIGN_OR_RETURN(const Handle line,
                   Handle::Adopt(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC,
                                        kHostLineProtocol),
                                 "reach the signer, which takes a sandbox with "
                                 "the seccomp listener"));
  RETURN_IF_ERROR(WriteAll(line.get(), request.SerializeAsString()));
  shutdown(line.get(), SHUT_WR);
  ASSIGN_OR_RETURN(const std::string bytes, ReadToEnd(line, kLargestSigned));
  SigningReply reply;
  if (!reply.ParseFromString(bytes) || !reply.has_exit_code()) {
    return absl::UnavailableError("the signer gave no answer");
  }
  return reply;
}

absl::StatusOr<int> RunRealProgram(std::span<char*> argv) {
  std::string program = argv[1] == std::string("-Y") ? "ssh-keygen" : "gpg";
  std::vector<char*> words(argv.begin(), argv.end());
  words[0] = program.data();
  words.push_back(nullptr);
  pid_t pid = 0;
  if (const int error = posix_spawnp(&pid, words[0], nullptr, nullptr,
                                     words.data(), environ)) {
    return absl::ErrnoToStatus(error, "start " + program);
  }
  int status = 0;
  RETURN_IF_ERROR(CheckCall(waitpid(pid, &status, 0), "wait for ", program));
  return WIFEXITED(status) ? WEXITSTATUS(status) : 1;
}

absl::StatusOr<int> StandIn(std::span<char*> argv) {
  const Arguments arguments(argv.begin() + 1, argv.end());
  ASSIGN_OR_RETURN(const SigningRequest request, ReadRequest(arguments));
  if (request.kind() == SigningRequest::NONE) return RunRealProgram(argv);
  ASSIGN_OR_RETURN(const SigningReply reply, AskSigner(request));
  if (reply.left_to_command()) return RunRealProgram(argv);
  const bool to_file =
      request.kind() == SigningRequest::SIGN_SSH && reply.exit_code() == 0;
  const Handle file(to_file
                        ? open((arguments.back() + ".sig").c_str(),
                               O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600)
                        : -1);
  RETURN_IF_ERROR(WriteAll(STDERR_FILENO, reply.errors()));
  RETURN_IF_ERROR(
      WriteAll(to_file ? file.get() : STDOUT_FILENO, reply.output()));
  return reply.exit_code();
}

// Git 2.39, for one, goes on when ssh-keygen fails, and makes the tag unsigned.
void StopGitAtTag(const Arguments& arguments) {
  if (ValueOf(arguments, "-Y") != "sign" ||
      BaseName(ProcessLink(getppid(), "exe")) != "git")
    return;
  const Handle file = OpenRegularFile(arguments.back()).value_or(Handle());
  char first = 0;
  // A tag begins with "object", and a commit with "tree".
  if (read(file.get(), &first, 1) == 1 && first == 'o')
    kill(getppid(), SIGTERM);
}

}  // namespace

int RunSigningClient(std::span<char*> argv) {
  const absl::StatusOr<int> status = StandIn(argv);
  if (!status.ok()) {
    WriteAll(STDERR_FILENO,
             absl::StrCat("bailiff: ", status.status().message(), "\n"))
        .IgnoreError();
  }
  const int exit_code = status.value_or(1);
  if (exit_code != 0) StopGitAtTag({argv.begin() + 1, argv.end()});
  return exit_code;
}

}  // namespace bailiff
