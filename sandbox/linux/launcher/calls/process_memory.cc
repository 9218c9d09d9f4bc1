#include "sandbox/linux/launcher/calls/process_memory.h"

#include <fcntl.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cerrno>

#include "base/handle.h"
#include "base/status_macros.h"
#include "sandbox/linux/launcher/calls/caller.h"

namespace bailiff {
namespace {

absl::Status CopyMemory(pid_t pid, uint64_t address, const iovec& here,
                        bool writes) {
  const char* what =
      writes ? "write the caller's memory" : "read the caller's memory";
  if (!ProcessMemory::GoesThroughProc()) {
    const iovec there{reinterpret_cast<void*>(address), here.iov_len};
    return CheckCall((writes ? process_vm_writev : process_vm_readv)(
                         pid, &here, 1, &there, 1, 0),
                     what);
  }
  ASSIGN_OR_RETURN(
      const Handle memory,
      Handle::Adopt(open(ProcessPath(pid, "mem").c_str(),
                         (writes ? O_WRONLY : O_RDONLY) | O_CLOEXEC),
                    what));
  const ssize_t copied = (writes ? pwritev : preadv)(
      memory.get(), &here, 1, static_cast<off_t>(address));
  return copied == static_cast<ssize_t>(here.iov_len)
             ? absl::OkStatus()
             : absl::ErrnoToStatus(EFAULT, what);
}

}  // namespace

bool ProcessMemory::GoesThroughProc() {
  // Nothing but a filter fails an empty copy.
  static const bool refused =
      process_vm_readv(getpid(), nullptr, 0, nullptr, 0, 0) < 0;
  return refused;
}

absl::StatusOr<absl::string_view> ProcessMemory::Peek(uint64_t address) {
  const uint64_t start = address - address % kPageBytes;
  Page& page = cache_[start / kPageBytes % cache_.size()];
  if (page.start != start) {
    page.start.reset();
    RETURN_IF_ERROR(
        CopyMemory(pid_, start, {page.bytes.data(), kPageBytes}, false));
    page.start = start;
  }
  return absl::string_view(page.bytes.data(), kPageBytes)
      .substr(address - start);
}

absl::Status ProcessMemory::Spend(size_t bytes) {
  if (bytes > budget_) {
    return absl::ResourceExhaustedError("the argument list is too long");
  }
  budget_ -= bytes;
  return absl::OkStatus();
}

absl::StatusOr<std::string> ProcessMemory::ReadString(uint64_t address,
                                                      size_t room) {
  std::string text;
  while (true) {
    ASSIGN_OR_RETURN(const absl::string_view rest, Peek(address + text.size()));
    const absl::string_view part = rest.substr(0, rest.find('\0'));
    RETURN_IF_ERROR(Spend(part.size()));
    text.append(part.data(), part.size());
    if (text.size() >= room) return absl::OutOfRangeError("too long");
    if (part.size() < rest.size()) return text;
  }
}

absl::Status ProcessMemory::Read(uint64_t address, std::span<char> bytes) {
  RETURN_IF_ERROR(Spend(bytes.size()));
  for (size_t done = 0; done < bytes.size();) {
    ASSIGN_OR_RETURN(const absl::string_view rest, Peek(address + done));
    done += rest.copy(&bytes[done], bytes.size() - done);
  }
  return absl::OkStatus();
}

absl::StatusOr<uint64_t> ProcessMemory::ReadWord(uint64_t address) {
  uint64_t word = 0;
  RETURN_IF_ERROR(Read(address, {reinterpret_cast<char*>(&word), sizeof word}));
  return word;
}

absl::StatusOr<std::vector<uint64_t>> ProcessMemory::ReadPointers(
    uint64_t address) {
  std::vector<uint64_t> pointers;
  if (address == 0) return pointers;
  for (;; address += sizeof(uint64_t)) {
    ASSIGN_OR_RETURN(const uint64_t pointer, ReadWord(address));
    if (pointer == 0) return pointers;
    pointers.push_back(pointer);
  }
}

absl::Status ProcessMemory::Write(uint64_t address,
                                  absl::string_view bytes) const {
  return CopyMemory(pid_, address,
                    {const_cast<char*>(bytes.data()), bytes.size()}, true);
}

}  // namespace bailiff
