#ifndef BAILIFF_SANDBOX_LINUX_LAUNCHER_CALLS_PROCESS_MEMORY_H_
#define BAILIFF_SANDBOX_LINUX_LAUNCHER_CALLS_PROCESS_MEMORY_H_

#include <sys/types.h>

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace bailiff {

// Another process's memory, read a page at a time. The process can change it at
// any moment, so nothing read here may decide what the sandbox's walls allow.
class ProcessMemory {
 public:
  explicit ProcessMemory(pid_t pid) : pid_(pid) {}

  // A bad address is InvalidArgument, and more than the kernel would take for
  // an exec is ResourceExhausted.
  absl::StatusOr<std::string> ReadString(uint64_t address);
  // The pointers of an array that ends in null. A null array is empty.
  absl::StatusOr<std::vector<uint64_t>> ReadPointers(uint64_t address);

  absl::StatusOr<uint64_t> ReadWord(uint64_t address);

  absl::Status Write(uint64_t address, absl::string_view bytes) const;

 private:
  static constexpr size_t kPageBytes = 4096;
  struct Page {
    std::optional<uint64_t> start;
    std::array<char, kPageBytes> bytes;
  };

  // From `address` to the end of its page.
  absl::StatusOr<absl::string_view> Peek(uint64_t address);
  absl::Status Spend(size_t bytes);

  pid_t pid_;
  size_t budget_ = size_t{6} << 20;
  std::array<Page, 8> cache_;
};

}  // namespace bailiff

#endif  // BAILIFF_SANDBOX_LINUX_LAUNCHER_CALLS_PROCESS_MEMORY_H_
