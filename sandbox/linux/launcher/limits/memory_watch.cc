#include "sandbox/linux/launcher/limits/memory_watch.h"

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <initializer_list>
#include <string>
#include <utility>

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
  if (limit_ == 0) return -1;
  const auto now = std::chrono::steady_clock::now();
  if (looked_ == decltype(looked_)()) looked_ = now;
  const auto time_left = [&] {
    const uint64_t room = limit_ - std::min(limit_, used_);
    return static_cast<int>(
        std::clamp<int64_t>(static_cast<int64_t>(room / kFastestGrowth), 20,
                            1000) -
        std::chrono::duration_cast<std::chrono::milliseconds>(now - looked_)
            .count());
  };
  if (time_left() > 0) return time_left();
  looked_ = now;
  std::pair<uint64_t, pid_t> largest;
  for (const bool exact : {false, true}) {
    used_ = 0;
    largest = {};
    for (const pid_t pid : descendants.Pids()) {
      const uint64_t bytes = MemoryOf(pid, exact);
      used_ += bytes;
      largest = std::max(largest, {bytes, pid});
    }
    if (used_ <= limit_) return time_left();
  }
  reached_ = true;
  kill(largest.second, SIGKILL);
  return time_left();
}

}  // namespace bailiff
