#ifndef BAILIFF_SANDBOX_LINUX_LAUNCHER_CALLS_PROCESS_MEMORY_H_
#define BAILIFF_SANDBOX_LINUX_LAUNCHER_CALLS_PROCESS_MEMORY_H_

#include <sys/types.h>

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace bailiff {

// Another process's memory, read a page at a time. The process can change it at
// any moment, so a call that is let continue may see something else.
class ProcessMemory {
 public:
  explicit ProcessMemory(pid_t pid) : pid_(pid) {}

  // A bad address is InvalidArgument, and more than the kernel would take for
  // an exec is ResourceExhausted. A string that does not fit in `room` with its
  // NUL is OutOfRange.
  absl::StatusOr<std::string> ReadString(uint64_t address,
                                         size_t room = SIZE_MAX);
  absl::Status Read(uint64_t address, std::span<char> bytes);
  // The pointers of an array that ends in null. A null array is empty.
  absl::StatusOr<std::vector<uint64_t>> ReadPointers(uint64_t address);

  absl::StatusOr<uint64_t> ReadWord(uint64_t address);

  absl::Status Write(uint64_t address, absl::string_view bytes) const;

  // Whether an outer filter refuses process_vm_readv, as Docker 20.10's does.
  // Without namespaces /proc/PID/mem then stands in, which a thread under
  // Landlock cannot write.
  static bool GoesThroughProc();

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
