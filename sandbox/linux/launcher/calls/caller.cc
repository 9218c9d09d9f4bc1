#include "sandbox/linux/launcher/calls/caller.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <csignal>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/file.h"
#include "base/path.h"

namespace bailiff {

std::optional<uint64_t> StatusField(absl::string_view status,
                                    absl::string_view name, int base) {
  const std::string label = absl::StrCat("\n", name, ":\t");
  const size_t line = status.find(label);
  if (line == absl::string_view::npos) return std::nullopt;
  uint64_t value = 0;
  std::from_chars(status.data() + line + label.size(),
                  status.data() + status.size(), value, base);
  return value;
}

pid_t ProcessOf(pid_t thread) {
  if (tgkill(thread, thread, 0) == 0) return thread;
  return static_cast<pid_t>(
      StatusField(ReadProcessFile(thread, "status"), "Tgid", 10)
          .value_or(thread));
}

std::string ProcessPath(pid_t pid, absl::string_view name) {
  return absl::StrCat("/proc/", pid, "/", name);
}

std::string ProcessLink(pid_t pid, absl::string_view name) {
  return ReadLink(ProcessPath(pid, name)).value_or("");
}

std::string ReadProcessFile(pid_t pid, absl::string_view name) {
  const Handle file(open(ProcessPath(pid, name).c_str(), O_RDONLY | O_CLOEXEC));
  char bytes[4096];
  const ssize_t size = read(file.get(), bytes, sizeof bytes);
  return size > 0 ? std::string(bytes, size) : "";
}

// One for the whole process goes to its first thread, if that takes it. It is
// sure to go to another only if all the rest block it.
bool HasSignalToHandle(pid_t thread) {
  const std::string status = ReadProcessFile(thread, "status");
  const auto field = [](absl::string_view text, absl::string_view name) {
    return StatusField(text, name, 16).value_or(0);
  };
  const uint64_t taken = ~field(status, "SigBlk");
  uint64_t shared = field(status, "ShdPnd") & taken;
  if (shared != 0 && ProcessOf(thread) != thread) {
    const auto threads = ListDirectory(ProcessPath(thread, "task"));
    if (!threads.ok()) return false;
    for (const DirectoryEntry& other : *threads) {
      if (other.name == absl::StrCat(thread)) continue;
      shared &= field(ReadProcessFile(thread, "task/" + other.name + "/status"),
                      "SigBlk");
    }
  }
  return ((field(status, "SigPnd") & taken) | shared) != 0;
}

bool IsShell(absl::string_view program) {
  constexpr absl::string_view kShells[] = {"sh",    "ash",  "dash",   "bash",
                                           "rbash", "ksh",  "mksh",   "zsh",
                                           "yash",  "posh", "busybox"};
  return std::ranges::count(kShells, BaseName(program)) != 0;
}

void DescribeCaller(pid_t thread, wire::Exec& exec) {
  // A thread that execs takes over its process's id.
  exec.set_pid(ProcessOf(thread));
  exec.set_working_directory(ProcessLink(thread, "cwd"));
  if (absl::EndsWith(exec.caller(), "sh")) {
    exec.set_caller_argv(ReadProcessFile(thread, "cmdline"));
  }
}

}  // namespace bailiff
