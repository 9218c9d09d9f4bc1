#include "sandbox/linux/launcher/network/socket_traps.h"

#include <linux/seccomp.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/syscall.h>

#include <cerrno>
#include <cstddef>
#include <cstdint>

#include "sandbox/linux/launcher/calls/native_abi.h"

namespace bailiff {
namespace {

// A word of a call that must have this value, under the mask.
struct WordTest {
  uint32_t offset;
  uint32_t value;
  uint32_t mask = UINT32_MAX;
};

constexpr WordTest CallIs(uint32_t number) {
  return {offsetof(seccomp_data, nr), number};
}

// The kernel ignores the upper half of an `int`.
constexpr WordTest ArgumentIs(uint32_t index, uint32_t value,
                              uint32_t mask = UINT32_MAX) {
  return {static_cast<uint32_t>(offsetof(seccomp_data, args) +
                                index * sizeof(uint64_t)),
          value, mask};
}

void AddTrap(std::vector<WordTest> tests, uint32_t action,
             std::vector<sock_filter>& code) {
  tests.push_back({offsetof(seccomp_data, arch), kNativeAbi});
  for (size_t i = 0; i < tests.size(); ++i) {
    const auto rest = static_cast<uint8_t>(3 * (tests.size() - i) - 2);
    code.push_back(BPF_STMT(BPF_LD | BPF_W | BPF_ABS, tests[i].offset));
    code.push_back(BPF_STMT(BPF_ALU | BPF_AND | BPF_K, tests[i].mask));
    code.push_back(
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, tests[i].value, 0, rest));
  }
  code.push_back(BPF_STMT(BPF_RET | BPF_K, action));
}

struct SocketOptionName {
  uint32_t level;
  uint32_t name;
};

constexpr SocketOptionName kRefusedOptions[] = {
    // The seal.
    {IPPROTO_TCP, TCP_MD5SIG},
    {IPPROTO_TCP, TCP_MD5SIG_EXT},
    // They would undo `RefuseCallers`.
    {SOL_SOCKET, SO_ATTACH_FILTER},
    {SOL_SOCKET, SO_ATTACH_BPF},
    {SOL_SOCKET, SO_DETACH_FILTER},
    {SOL_SOCKET, SO_LOCK_FILTER},
    // It puts the connecting off until after the check.
    {IPPROTO_TCP, TCP_FASTOPEN_CONNECT},
    // It can make a socket another protocol's.
    {IPPROTO_TCP, TCP_ULP},
    // They can send a packet to another address than the one that was judged.
    {IPPROTO_IP, IP_OPTIONS},
    {IPPROTO_IPV6, IPV6_RTHDR},
    {IPPROTO_IPV6, IPV6_2292PKTOPTIONS}};

}  // namespace

std::vector<sock_filter> SocketTraps() {
  constexpr uint32_t kTrap = SECCOMP_RET_USER_NOTIF;
  std::vector<sock_filter> code;
  for (const uint32_t family : {AF_INET, AF_INET6}) {
    AddTrap({CallIs(SYS_socket), ArgumentIs(0, family)}, kTrap, code);
  }
  // The traps for files have `bind`.
  for (const uint32_t call : {SYS_connect, SYS_listen}) {
    AddTrap({CallIs(call)}, kTrap, code);
  }
  // With this flag, sending connects. The error is that of a kernel without it.
  for (const auto& [call, flags] :
       {std::pair(SYS_sendto, 3), std::pair(SYS_sendmsg, 2),
        std::pair(SYS_sendmmsg, 3)}) {
    AddTrap({CallIs(call), ArgumentIs(flags, MSG_FASTOPEN, MSG_FASTOPEN)},
            SECCOMP_RET_ERRNO | EOPNOTSUPP, code);
  }
  for (const auto& [level, name] : kRefusedOptions) {
    AddTrap({CallIs(SYS_setsockopt), ArgumentIs(1, level), ArgumentIs(2, name)},
            SECCOMP_RET_ERRNO | ENOPROTOOPT, code);
  }
  return code;
}

}  // namespace bailiff
