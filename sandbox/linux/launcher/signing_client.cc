#include "sandbox/linux/launcher/signing_client.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/file.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "sandbox/host_line.h"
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

// Leaves it there, for a program that this one becomes.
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

absl::StatusOr<int> StandIn(std::span<char*> argv) {
  const Arguments arguments(argv.begin() + 1, argv.end());
  ASSIGN_OR_RETURN(const SigningRequest request, ReadRequest(arguments));
  if (request.kind() != SigningRequest::NONE) {
    ASSIGN_OR_RETURN(const SigningReply reply, AskSigner(request));
    if (!reply.left_to_command()) {
      const bool to_file =
          request.kind() == SigningRequest::SIGN_SSH && reply.exit_code() == 0;
      const Handle file(to_file ? open((arguments.back() + ".sig").c_str(),
                                       O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC,
                                       0600)
                                : -1);
      RETURN_IF_ERROR(WriteAll(STDERR_FILENO, reply.errors()));
      RETURN_IF_ERROR(
          WriteAll(to_file ? file.get() : STDOUT_FILENO, reply.output()));
      return reply.exit_code();
    }
  }
  std::string program = arguments[0] == "-Y" ? "ssh-keygen" : "gpg";
  argv[0] = program.data();
  execvp(argv[0], argv.data());
  return ErrnoError("start ", program);
}

}  // namespace

int RunSigningClient(std::span<char*> argv) {
  const absl::StatusOr<int> status = StandIn(argv);
  if (status.ok()) return *status;
  WriteAll(STDERR_FILENO,
           absl::StrCat("bailiff: ", status.status().message(), "\n"))
      .IgnoreError();
  return 1;
}

}  // namespace bailiff
