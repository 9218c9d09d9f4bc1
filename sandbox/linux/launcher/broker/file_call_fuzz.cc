// Any call, with arguments that may point into the input, or anywhere else.

#include <fuzzer/FuzzedDataProvider.h>
#include <linux/audit.h>
#include <linux/limits.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "sandbox/linux/launcher/broker/file_call.h"
#include "sandbox/linux/launcher/calls/native_abi.h"

namespace bailiff {
namespace {

const size_t kPage = getpagesize();
const size_t kReadable = 2 * kPage;

void Check(bool condition) {
  if (!condition) std::abort();
}

// A page that cannot be read comes after it.
char* Arena() {
  static char* const arena = [] {
    char* start = static_cast<char*>(mmap(nullptr, kReadable + kPage, PROT_NONE,
                                          MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    Check(mprotect(start, kReadable, PROT_READ | PROT_WRITE) == 0);
    return start;
  }();
  return arena;
}

// What the program returns, or nothing if it runs on into the filter.
std::optional<uint32_t> Interpret(const std::vector<sock_filter>& program,
                                  const seccomp_data& call) {
  uint32_t value = 0;
  size_t at = 0;
  while (at < program.size()) {
    const sock_filter& step = program[at++];
    switch (step.code) {
      case BPF_RET | BPF_K:
        return step.k;
      case BPF_LD | BPF_W | BPF_ABS:
        Check(step.k + sizeof value <= sizeof call);
        std::memcpy(&value, reinterpret_cast<const char*>(&call) + step.k,
                    sizeof value);
        break;
      case BPF_ALU | BPF_AND | BPF_K:
        value &= step.k;
        break;
      case BPF_JMP | BPF_JEQ | BPF_K:
        at += value == step.k ? step.jt : step.jf;
        break;
      case BPF_JMP | BPF_JSET | BPF_K:
        at += (value & step.k) != 0 ? step.jt : step.jf;
        break;
      default:
        std::abort();
    }
  }
  Check(at == program.size());
  return std::nullopt;
}

// No file call gets past but an open that can neither read nor change a file.
void CheckTraps(const seccomp_data& call, bool listings) {
  const std::optional<uint32_t> action =
      Interpret(FileCallTraps(SECCOMP_RET_USER_NOTIF, listings), call);
  if (call.arch != kNativeAbi) return Check(!action);
  if (!IsFileCall(call.nr)) {
    // What is allowed here would skip the filter, which allows these three too.
    return Check(!action || call.nr == SYS_rt_sigaction ||
                 call.nr == SYS_flock || call.nr == SYS_fcntl ||
                 (*action & SECCOMP_RET_ACTION_FULL) == SECCOMP_RET_ERRNO);
  }
  uint64_t flags = call.nr == SYS_openat ? call.args[2] : O_WRONLY;
#ifdef SYS_open
  if (call.nr == SYS_open) flags = call.args[1];
#endif
  const bool lists = (flags & O_TMPFILE) == O_DIRECTORY &&
                     (flags & (O_ACCMODE | O_CREAT | O_TRUNC)) == 0;
  const bool harmless = (flags & O_PATH) != 0 || (lists && !listings);
  Check(action == (harmless ? SECCOMP_RET_ALLOW : SECCOMP_RET_USER_NOTIF));
}

// What is judged is a text that the kernel would have taken from an argument.
void CheckDecoding(const seccomp_data& data) {
  ProcessMemory memory(getpid());
  FileCall call;
  const int error = DecodeFileCall(data, memory, call);
  Check((error == ENOSYS) != IsFileCall(data.nr));
  if (error != 0) return;
  Check(call.length >= 0 && call.value.size() <= XATTR_SIZE_MAX);
  for (const std::string& text : {call.path.text, call.from.text, call.text}) {
    Check(text.size() < PATH_MAX && text.find('\0') == std::string::npos);
    if (text.empty() || call.kind == FileCall::Kind::kBind) continue;
    Check(std::ranges::any_of(data.args, [&](uint64_t address) {
      const uint64_t offset = address - reinterpret_cast<uint64_t>(Arena());
      // Other memory may have changed since, and need not be compared.
      if (offset >= kReadable + kPage) return address >= kPage;
      return offset + text.size() < kReadable &&
             std::memcmp(Arena() + offset, text.c_str(), text.size() + 1) == 0;
    }));
  }
}

}  // namespace
}  // namespace bailiff

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using bailiff::kReadable;
  FuzzedDataProvider input(data, size);
  char* arena = bailiff::Arena();
  seccomp_data call{.nr = input.ConsumeIntegralInRange(-1, 500),
                    .arch = bailiff::kNativeAbi};
  if (input.ConsumeIntegral<uint8_t>() == 1) call.arch = AUDIT_ARCH_I386;
  for (auto& argument : call.args) {
    argument = input.ConsumeBool()
                   ? input.ConsumeIntegral<uint64_t>()
                   : reinterpret_cast<uint64_t>(arena) +
                         input.ConsumeIntegralInRange<size_t>(0, kReadable + 8);
  }
  bailiff::CheckTraps(call, input.ConsumeBool());
  std::memset(arena, input.ConsumeIntegral<uint8_t>(), kReadable);
  const size_t start = input.ConsumeIntegralInRange<size_t>(0, kReadable);
  input.ConsumeData(arena + start, kReadable - start);
  bailiff::CheckDecoding(call);
  return 0;
}
