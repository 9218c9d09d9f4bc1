#include <fcntl.h>
#include <poll.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <optional>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/path.h"
#include "base/spawn/spawn.h"
#include "base/status_macros.h"
#include "base/words/words.h"
#include "policy/files/git/git_config.h"
#include "policy/files/trail.h"
#include "runner/signing/host_programs.h"
#include "sandbox/host_line.h"

namespace bailiff::signing {
namespace {

// Somebody may have to type a passphrase, or touch a token.
constexpr int kLongestSigningMs = 120'000;

// These lead to no code, or to settings whose place is checked. Without them
// another key might sign.
constexpr absl::string_view kVariablesKeptWhole =
    "HOME SSH_AUTH_SOCK GPG_TTY GNUPGHOME XDG_CONFIG_HOME";

// Its streams are the files `in`, `out` and `err` of the folder.
absl::StatusOr<pid_t> SpawnIn(const std::string& folder,
                              std::vector<std::string> argv,
                              std::vector<std::string> environment) {
  constexpr int kFresh = O_WRONLY | O_CREAT | O_TRUNC;
  const auto stream = [&](const char* name, int flags) {
    const std::string path = JoinPath(folder, name);
    return Handle::Adopt(open(path.c_str(), flags | O_CLOEXEC, 0600), path);
  };
  ASSIGN_OR_RETURN(const Handle in, stream("in", O_RDONLY));
  ASSIGN_OR_RETURN(const Handle out, stream("out", kFresh));
  ASSIGN_OR_RETURN(const Handle err, stream("err", kFresh));
  return SpawnProcess({.argv = std::move(argv),
                       .environment = std::move(environment),
                       .folder = folder,
                       .descriptors = {in.get(), out.get(), err.get()}});
}

// Empty if it had to be killed. In a host that ignores SIGCHLD the exit code is
// lost, and is given as 0.
std::optional<int> AwaitExit(pid_t pid, const Handle& stop) {
  const Handle process(static_cast<int>(syscall(SYS_pidfd_open, pid, 0)));
  if (!process.valid() && errno == ESRCH) return 0;
  pollfd sources[] = {{process.get(), POLLIN}, {stop.get(), POLLIN}};
  if (process.valid()) TEMP_FAILURE_RETRY(poll(sources, 2, kLongestSigningMs));
  const bool ended = sources[0].revents != 0;
  if (!ended) kill(-pid, SIGKILL);
  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
  if (!ended) return std::nullopt;
  return WIFEXITED(status) ? WEXITSTATUS(status) : 1;
}

}  // namespace

absl::StatusOr<HostPrograms> HostPrograms::Create(const Scope& scope,
                                                  const Handle& stop) {
  ASSIGN_OR_RETURN(
      TemporaryFolder folder,
      TemporaryFolder::Create(
          std::string(DirName(scope.files.signing_client())), "request-"));
  return HostPrograms(scope, stop, std::move(folder));
}

absl::Status HostPrograms::CheckOutOfReach(const std::string& path) const {
  if (!IsAbsolute(path)) {
    return absl::FailedPreconditionError(
        absl::StrCat(path, " is not an absolute path"));
  }
  const FileAccess& files = scope_.files;
  const auto in_reach = [&](const std::string& real) {
    return IsWithin(real, files.workspace()) || files.MayBeWritten(real) ||
           IsWithin(real, files.state_folder());
  };
  const Trail trail = FollowTrail(path);
  // A folder that ".." leaves could become a symlink.
  if (const size_t up = (path + "/").rfind("/../");
      up != std::string::npos && up > 0) {
    RETURN_IF_ERROR(CheckOutOfReach(path.substr(0, up)));
  }
  if (in_reach(trail.end) ||
      std::ranges::any_of(trail.links, in_reach, &Trail::Link::path)) {
    return absl::FailedPreconditionError(
        absl::StrCat("commands could change ", path));
  }
  return absl::OkStatus();
}

std::vector<std::string> HostPrograms::SearchPath() const {
  std::vector<std::string> folders =
      absl::StrSplit(scope_.host.Variable("PATH"), ':');
  std::erase_if(folders, [this](const std::string& folder) {
    return !CheckOutOfReach(folder).ok();
  });
  if (folders.empty()) return {"/usr/bin", "/bin"};
  return folders;
}

// As a whole, or as one of its words, as in "--require=/a/b".
bool HostPrograms::NamesPathInReach(absl::string_view text) const {
  std::vector<std::string> words =
      absl::StrSplit(text, absl::ByAnyChar(" \t\n=;,'\""));
  words.emplace_back(text);
  return std::ranges::any_of(words, [this](const std::string& word) {
    return IsAbsolute(word) && !CheckOutOfReach(word).ok();
  });
}

// Such a variable as LD_LIBRARY_PATH would run a command's code out here.
std::vector<std::string> HostPrograms::Environment() const {
  Variables variables = scope_.host.environment;
  variables["PATH"] = absl::StrJoin(SearchPath(), ":");
  variables["HOME"] = scope_.host.home;
  std::vector<std::string> environment;
  for (const auto& [name, value] : variables) {
    std::vector<absl::string_view> parts = absl::StrSplit(value, ':');
    if (!HasWord(kVariablesKeptWhole, name) &&
        !name.starts_with("GIT_CONFIG_")) {
      std::erase_if(parts, [this](absl::string_view part) {
        return NamesPathInReach(part);
      });
    }
    if (parts.empty()) continue;
    environment.push_back(absl::StrCat(name, "=", absl::StrJoin(parts, ":")));
  }
  return environment;
}

absl::StatusOr<std::string> HostPrograms::Find(const std::string& name) const {
  if (name.starts_with('~')) return ExpandGitPath(name, "/", scope_.host.home);
  if (absl::StrContains(name, '/')) return name;
  for (const std::string& folder : SearchPath()) {
    std::string path = JoinPath(folder, name);
    if (Stat(path).value_or(FileInfo()).IsProgram()) return path;
  }
  return absl::NotFoundError(absl::StrCat(name, " is not on the host's PATH"));
}

absl::StatusOr<HostPrograms::Finished> HostPrograms::Run(
    std::vector<std::string> argv, absl::string_view input) const {
  ASSIGN_OR_RETURN(argv[0], Find(argv[0]));
  RETURN_IF_ERROR(CheckOutOfReach(argv[0]));
  RETURN_IF_ERROR(folder_.Write("in", input));
  ASSIGN_OR_RETURN(const pid_t pid,
                   SpawnIn(folder_.path(), argv, Environment()));
  const std::optional<int> exit_code = AwaitExit(pid, stop_);
  if (!exit_code) {
    return absl::DeadlineExceededError(
        absl::StrCat(argv[0], " did not end in time"));
  }
  Finished finished{*exit_code};
  ASSIGN_OR_RETURN(finished.output,
                   ReadFile(JoinPath(folder_.path(), "out"), kLargestSigned));
  ASSIGN_OR_RETURN(finished.errors,
                   ReadFile(JoinPath(folder_.path(), "err"), kLargestSigned));
  return finished;
}

}  // namespace bailiff::signing
