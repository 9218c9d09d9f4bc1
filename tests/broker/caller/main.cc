// usage: caller [undumpable] [no-unix-sockets] WORDS
//
//   sequences SEED COUNT (ordinary | watched)
//   round NUMBER SEED COUNT (ordinary | watched | unlinked)
//   signal (CHLD | ALRM | PROF | VTALRM) (restart | plain) CALLS MICROSECONDS
//   time-out (ALRM | VTALRM)
//   open PATH...
//   odd | fifo | files | idle

#include <fcntl.h>
#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <vector>

#include "tests/broker/caller/caller.h"

namespace bailiff::caller {

std::string Said(int64_t result) {
  return result < 0 ? strerrorname_np(errno) : "ok";
}

void Print(const std::string& what, const std::string& outcome) {
  std::printf("%s: %s\n", what.c_str(), outcome.c_str());
}

std::string OwnLink(int file) {
  return "/proc/self/fd/" + std::to_string(file);
}

namespace {

// By the working folder and by descriptors, which /proc may keep to itself.
void UseFiles() {
  Print("dumpable", prctl(PR_GET_DUMPABLE) == 1 ? "yes" : "no");
  Print("mkdir", Said(mkdir("folder", 0700)));
  const int file = open("folder/f", O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
  Print("create", Said(file));
  Print("fchmod", Said(fchmod(file, 0640)));
  const int folder = open("folder", O_DIRECTORY | O_CLOEXEC);
  Print("openat", Said(openat(folder, "f", O_RDONLY | O_CLOEXEC)));
  Print("renameat", Said(renameat(folder, "f", folder, "moved")));
}

}  // namespace
}  // namespace bailiff::caller

int main(int argc, char** argv) {
  namespace caller = bailiff::caller;
  // A command has none, so its control must have none.
  __user_cap_header_struct header{.version = _LINUX_CAPABILITY_VERSION_3};
  __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {};
  if (argc < 2 || syscall(SYS_capset, &header, none) < 0) return 2;

  std::vector<std::string> words(argv + 1, argv + argc);
  if (words.size() > 1 && words[0] == "undumpable") {
    prctl(PR_SET_DUMPABLE, 0);
    words.erase(words.begin());
  }
  if (words.size() > 1 && words[0] == "no-unix-sockets") {
    caller::makes_unix_sockets = false;
    words.erase(words.begin());
  }
  if (words[0] == "sequences" && words.size() == 4) {
    caller::MakeSequences(std::stoi(words[1]), std::stoi(words[2]),
                          words[3] == "watched");
  } else if (words[0] == "round" && words.size() == 5) {
    caller::MakeRound(std::stoi(words[1]), std::stoi(words[2]),
                      std::stoi(words[3]), words[4]);
  } else if (words[0] == "signal" && words.size() == 5) {
    caller::CallUnderSignal(words[1], words[2] == "restart",
                            std::stoi(words[3]), std::stoi(words[4]));
  } else if (words[0] == "time-out" && words.size() == 2) {
    caller::TimeOut(words[1]);
  } else if (words[0] == "odd") {
    caller::MakeOddCalls();
  } else if (words[0] == "files") {
    caller::UseFiles();
  } else if (words[0] == "idle") {
    mkdir("idle", 0700);
    while (std::getchar() != EOF) continue;
  } else if (words[0] == "fifo") {
    caller::BlockOnFifo();
  } else if (words[0] == "open") {
    for (size_t i = 1; i < words.size(); ++i) {
      const int file =
          open(words[i].c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
      caller::Print(words[i], caller::Said(file));
      close(file);
    }
  } else {
    return 2;
  }
  return 0;
}
