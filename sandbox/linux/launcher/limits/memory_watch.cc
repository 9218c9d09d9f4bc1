#include "sandbox/linux/launcher/limits/memory_watch.h"

#include <linux/kcmp.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <initializer_list>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/file.h"

namespace bailiff {
namespace {

// More than processes can take in a millisecond.
constexpr uint64_t kFastestGrowth = 16 << 20;

uint64_t SumOfFields(const std::string& path,
                     std::initializer_list<absl::string_view> fields) {
  const std::string text = ReadFile(path, 1 << 20).value_or("");
  uint64_t kibibytes = 0;
  for (const absl::string_view field : fields) {
    const size_t at = text.find(absl::StrCat("\n", field, ":"));
    if (at == std::string::npos) continue;
    kibibytes += std::strtoull(&text[at + field.size() + 2], nullptr, 10);
  }
  return kibibytes * 1024;
}

// A page that processes share counts in each, unless `exact`, which is slow.
uint64_t MemoryOf(pid_t pid, bool exact) {
  const std::string tasks = absl::StrCat("/proc/", pid, "/task");
  // The first thread may have ended, and then shows nothing.
  for (const DirectoryEntry& thread :
       ListDirectory(tasks).value_or(std::vector<DirectoryEntry>())) {
    const std::string folder = absl::StrCat(tasks, "/", thread.name);
    uint64_t bytes = exact ? SumOfFields(folder + "/smaps_rollup",
                                         {"Pss_Anon", "Pss_Shmem", "SwapPss"})
                           : 0;
    if (bytes == 0)
      bytes =
          SumOfFields(folder + "/status", {"RssAnon", "RssShmem", "VmSwap"});
    if (bytes != 0) return bytes;
  }
  return 0;
}

}  // namespace

int MemoryWatch::Check(const Descendants& descendants) {
  using std::chrono::milliseconds;
  if (limit_ == 0) return -1;
  const Clock::time_point began = Clock::now();
  if (!due_ || began >= *due_) {
    const uint64_t used = due_ ? Enforce(descendants) : 0;
    const milliseconds to_fill((limit_ - used) / kFastestGrowth);
    // Init has other work than looking.
    due_ =
        began + std::max<Clock::duration>(
                    std::clamp(to_fill, milliseconds(20), milliseconds(1000)),
                    4 * (Clock::now() - began));
  }
  return std::max<int>(
      0, std::chrono::ceil<milliseconds>(*due_ - Clock::now()).count());
}

uint64_t MemoryWatch::Enforce(const Descendants& descendants) {
  std::vector<std::pair<uint64_t, pid_t>> sizes;
  uint64_t used = 0;
  for (const bool exact : {false, true}) {
    sizes.clear();
    used = 0;
    for (const auto& [pid, parent] : descendants.WithParents()) {
      // Between vfork and exec it has only its parent's memory.
      if (syscall(SYS_kcmp, pid, parent, KCMP_VM, 0, 0) == 0) continue;
      used += sizes.emplace_back(MemoryOf(pid, exact), pid).first;
    }
    if (used <= limit_) return used;
  }
  reached_ = true;
  for (std::ranges::sort(sizes); used > limit_; sizes.pop_back()) {
    kill(sizes.back().second, SIGKILL);
    used -= sizes.back().first;
  }
  return limit_;
}

}  // namespace bailiff
