#include "sandbox/net/proxy/socks.h"

#include <algorithm>
#include <cstdint>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace bailiff::net {
namespace {

constexpr char kNoAuthentication = 0;
constexpr char kNoAcceptableMethod = '\xff';
constexpr char kConnectCommand = 1;
constexpr char kIpv4Address = 1;
constexpr char kDomainName = 3;
constexpr char kIpv6Address = 4;

size_t ByteAt(absl::string_view bytes, size_t index) {
  return static_cast<uint8_t>(bytes[index]);
}

char SocksReplyCode(absl::StatusCode code) {
  switch (code) {
    case absl::StatusCode::kOk:
      return 0;
    case absl::StatusCode::kPermissionDenied:
      return 2;  // Not allowed by the rules.
    case absl::StatusCode::kUnavailable:
    case absl::StatusCode::kDeadlineExceeded:
      return 4;  // Host unreachable.
    case absl::StatusCode::kUnimplemented:
      return 7;  // Command not supported.
    case absl::StatusCode::kOutOfRange:
      return 8;  // Address type not supported.
    default:
      return 1;
  }
}

std::string SocksHostText(char type, absl::string_view field) {
  if (type == kDomainName) return std::string(field.substr(1));
  IpAddress address = IpAddress::V4(0);
  std::ranges::copy(field, address.bytes.end() - field.size());
  return address.ToString();
}

}  // namespace

absl::StatusOr<std::optional<Target>> SocksHandshake::Read(
    absl::string_view bytes, std::string& reply) {
  absl::StrAppend(&unread_, bytes);
  if (!greeted_) {
    // The version, a count, and that many methods.
    if (unread_.size() < 2) return std::nullopt;
    const size_t size = 2 + ByteAt(unread_, 1);
    if (unread_.size() < size) return std::nullopt;
    if (!absl::StrContains(unread_.substr(2, size - 2), kNoAuthentication)) {
      return absl::InvalidArgumentError("SOCKS authentication is not offered");
    }
    unread_.erase(0, size);
    greeted_ = true;
    reply += {kSocksVersion, kNoAuthentication};
  }
  return ReadRequest();
}

absl::StatusOr<std::optional<Target>> SocksHandshake::ReadRequest() {
  // The version, a command, a zero, the address's type, the address, the port.
  constexpr size_t kAddress = 4;
  if (unread_.size() < kAddress) return std::nullopt;
  if (unread_[0] != kSocksVersion) {
    return absl::InvalidArgumentError("malformed SOCKS request");
  }
  const char type = unread_[3];
  if (type != kIpv4Address && type != kIpv6Address && type != kDomainName) {
    return absl::OutOfRangeError("unknown type of SOCKS address");
  }
  if (unread_[1] != kConnectCommand) {
    return absl::UnimplementedError("SOCKS is offered only for CONNECT");
  }
  if (unread_.size() == kAddress) return std::nullopt;
  size_t size = type == kIpv4Address ? 4 : 16;
  if (type == kDomainName) size = 1 + ByteAt(unread_, kAddress);
  const size_t end = kAddress + size;
  if (unread_.size() < end + 2) return std::nullopt;

  Target target{.host = SocksHostText(type, unread_.substr(kAddress, size)),
                .port = static_cast<uint16_t>(ByteAt(unread_, end) << 8 |
                                              ByteAt(unread_, end + 1)),
                .tunnel = true};
  if (target.port == 0) return absl::InvalidArgumentError("port 0");
  unread_.erase(0, end + 2);
  return target;
}

std::string SocksHandshake::Answer(const absl::Status& outcome) const {
  if (!greeted_) return {kSocksVersion, kNoAcceptableMethod};
  // Zeros for the bound address, which is the host's own business.
  std::string answer = {kSocksVersion, SocksReplyCode(outcome.code()), 0,
                        kIpv4Address};
  answer.append(6, '\0');
  return answer;
}

}  // namespace bailiff::net
