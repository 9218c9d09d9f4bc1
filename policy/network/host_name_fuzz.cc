// A host that is accepted has one spelling, which is safe in a header and which
// the C library reads as the rules do.

#include <arpa/inet.h>

#include <cstdint>
#include <cstdlib>
#include <string>

#include "policy/network/host_name.h"
#include "policy/network/host_pattern.h"

namespace bailiff::ports {
namespace {

void Require(bool holds) {
  if (!holds) std::abort();
}

void FuzzHostName(const std::string& written) {
  HostPattern::Parse(written).IgnoreError();
  const absl::StatusOr<HostName> host = HostName::Parse(written);
  if (!host.ok()) return;
  Require(host->text.find_first_not_of(
              "abcdefghijklmnopqrstuvwxyz0123456789-_.:[]") ==
          std::string::npos);
  Require(HostName::Parse(host->text).value_or(HostName()) == *host);
  in_addr address{};
  if (inet_aton(written.c_str(), &address) != 0) {
    Require(host->address == net::IpAddress::V4(ntohl(address.s_addr)));
  }
  Require(host->address || inet_aton(host->text.c_str(), &address) == 0);
  // The line that a refusal suggests would allow it.
  const auto pattern = HostPattern::Parse(host->text + ":443");
  Require(pattern.ok() && pattern->Matches(*host, 443));
  FindSpecialBlock(host->address.value_or(net::IpAddress()));
}

}  // namespace
}  // namespace bailiff::ports

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  bailiff::ports::FuzzHostName({reinterpret_cast<const char*>(data), size});
  return 0;
}
