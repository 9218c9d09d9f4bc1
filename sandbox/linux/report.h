#ifndef BAILIFF_SANDBOX_LINUX_REPORT_H_
#define BAILIFF_SANDBOX_LINUX_REPORT_H_

// Turns what init reports into the contract's terms.

#include <vector>

#include "bailiff/v1/result.pb.h"
#include "base/exec_attempt.h"
#include "sandbox/linux/wire/wire.pb.h"

namespace bailiff {

// What a report has to know of the sandbox that it is about.
struct SandboxTraits {
  v1::Level level = v1::FULL;
  int landlock_abi = 0;
  bool shares_network = false;
  bool has_granted_ports = false;
  // `allow_syscall` lets it make sockets that no filter sees.
  bool any_socket = false;
  internal::ResourceLimits limits;
  uint64_t temp_bytes = 0;
  bool resident = false;
};

v1::Guarantees DescribeGuarantees(const SandboxTraits& traits,
                                  const wire::Ready& ready);

v1::RunResult DescribeEnd(const SandboxTraits& traits, const wire::Ready& ready,
                          const wire::Ended& ended);

ExecAttempt DescribeExec(wire::Exec exec, std::vector<Handle> contents);

}  // namespace bailiff

#endif  // BAILIFF_SANDBOX_LINUX_REPORT_H_
