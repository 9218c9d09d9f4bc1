// Prints a published port's throughput beside direct loopback's, and holds
// 1,000 connections through it at once. It fails if the port carries less than
// half.
//
// The same program is the server, both inside the sandbox and outside.

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include <algorithm>
#include <cstdio>
#include <string>
#include <thread>
#include <vector>

#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "bailiff/bailiff.hpp"
#include "bailiff/jobs.h"
#include "bailiff/policy.h"
#include "base/file.h"
#include "base/status_macros.h"

namespace bailiff {
namespace {

constexpr uint16_t kInsidePort = 3000;
constexpr size_t kBlockBytes = 128 << 10;
constexpr size_t kStreamBytes = size_t{1} << 30;
constexpr int kRounds = 7;
constexpr int kRoundTrips = 5000;
constexpr int kConnections = 1000;

// A connection's first byte says what the server does with it.
enum Request : char { kUpload = 'u', kDownload = 'd', kEcho = 'e' };

sockaddr_in LoopbackAt(uint16_t port) {
  return {.sin_family = AF_INET,
          .sin_port = htons(port),
          .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

absl::StatusOr<Handle> NewSocket() {
  ASSIGN_OR_RETURN(
      Handle made,
      Handle::Adopt(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket"));
  const int on = 1;
  setsockopt(made.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  return made;
}

// Sets `port` if it is 0.
absl::StatusOr<Handle> ListenAt(uint16_t& port) {
  ASSIGN_OR_RETURN(Handle listener, NewSocket());
  sockaddr_in address = LoopbackAt(port);
  auto* any = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  RETURN_IF_ERROR(CheckCall(bind(listener.get(), any, size), "bind"));
  RETURN_IF_ERROR(CheckCall(listen(listener.get(), SOMAXCONN), "listen"));
  RETURN_IF_ERROR(CheckCall(getsockname(listener.get(), any, &size), "name"));
  port = ntohs(address.sin_port);
  return listener;
}

bool SendBytes(const Handle& to, absl::string_view bytes) {
  return send(to.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL) ==
         static_cast<ssize_t>(bytes.size());
}

bool SendStream(const Handle& to) {
  const std::string block(kBlockBytes, 'x');
  for (size_t sent = 0; sent < kStreamBytes; sent += block.size()) {
    if (!SendBytes(to, block)) return false;
  }
  return true;
}

bool ReceiveStream(const Handle& from) {
  std::string block(kBlockBytes, '\0');
  for (size_t received = 0; received < kStreamBytes;) {
    const ssize_t count = recv(from.get(), block.data(), block.size(), 0);
    if (count <= 0) return false;
    received += count;
  }
  return true;
}

// 0 at the end.
char ReceiveByte(const Handle& from) {
  char byte = 0;
  return recv(from.get(), &byte, 1, 0) == 1 ? byte : 0;
}

void Answer(const Handle& client) {
  const char request = ReceiveByte(client);
  if (request == kUpload && ReceiveStream(client)) SendBytes(client, "!");
  if (request == kDownload) SendStream(client);
  while (const char byte = ReceiveByte(client)) SendBytes(client, {&byte, 1});
}

// A thread for each connection.
void Serve(const Handle& listener) {
  while (true) {
    Handle client(accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC));
    if (!client.valid()) return;
    std::thread(Answer, std::move(client)).detach();
  }
}

absl::Status Require(bool worked) {
  return worked ? absl::OkStatus() : absl::DataLossError("a connection broke");
}

absl::StatusOr<Handle> Connect(uint16_t port, char request) {
  ASSIGN_OR_RETURN(Handle client, NewSocket());
  const sockaddr_in address = LoopbackAt(port);
  RETURN_IF_ERROR(CheckCall(
      connect(client.get(), reinterpret_cast<const sockaddr*>(&address),
              sizeof address),
      "connect"));
  RETURN_IF_ERROR(Require(SendBytes(client, {&request, 1})));
  return client;
}

absl::StatusOr<double> MebibytesPerSecond(uint16_t port, Request request) {
  ASSIGN_OR_RETURN(const Handle client, Connect(port, request));
  const absl::Time start = absl::Now();
  RETURN_IF_ERROR(Require(request == kUpload
                              ? SendStream(client) && ReceiveByte(client) == '!'
                              : ReceiveStream(client)));
  return (kStreamBytes >> 20) / absl::ToDoubleSeconds(absl::Now() - start);
}

absl::StatusOr<double> RoundTripMicroseconds(uint16_t port) {
  ASSIGN_OR_RETURN(const Handle client, Connect(port, kEcho));
  const absl::Time start = absl::Now();
  for (int i = 0; i < kRoundTrips; ++i) {
    RETURN_IF_ERROR(
        Require(SendBytes(client, "x") && ReceiveByte(client) == 'x'));
  }
  return absl::ToDoubleMicroseconds(absl::Now() - start) / kRoundTrips;
}

// Each gets an answer while all are open.
absl::StatusOr<double> ManyConnectionsMilliseconds(uint16_t port) {
  const absl::Time start = absl::Now();
  std::vector<Handle> clients(kConnections);
  for (Handle& client : clients) {
    ASSIGN_OR_RETURN(client, Connect(port, kEcho));
  }
  for (const Handle& client : clients) {
    RETURN_IF_ERROR(Require(SendBytes(client, "x")));
  }
  for (const Handle& client : clients) {
    RETURN_IF_ERROR(Require(ReceiveByte(client) == 'x'));
  }
  return absl::ToDoubleMilliseconds(absl::Now() - start);
}

// Takes turns between the two, prints the medians, and returns their ratio.
absl::StatusOr<double> Compare(
    absl::string_view name, uint16_t direct_port, uint16_t published_port,
    const std::function<absl::StatusOr<double>(uint16_t)>& measure) {
  std::vector<double> direct(kRounds);
  std::vector<double> published(kRounds);
  for (int round = 0; round < kRounds; ++round) {
    ASSIGN_OR_RETURN(direct[round], measure(direct_port));
    ASSIGN_OR_RETURN(published[round], measure(published_port));
  }
  std::ranges::sort(direct);
  std::ranges::sort(published);
  const double ratio = published[kRounds / 2] / direct[kRounds / 2];
  absl::PrintF("%-32s %10.0f %10.0f %7.2f\n", name, direct[kRounds / 2],
               published[kRounds / 2], ratio);
  return ratio;
}

absl::Status Report(uint16_t direct, uint16_t published) {
  absl::PrintF("%-32s %10s %10s %7s\n", absl::StrCat("median of ", kRounds),
               "direct", "published", "ratio");
  double worst = 1;
  for (const Request request : {kUpload, kDownload}) {
    ASSIGN_OR_RETURN(const double ratio,
                     Compare(request == kUpload ? "to the job, MiB/s"
                                                : "from the job, MiB/s",
                             direct, published, [request](uint16_t port) {
                               return MebibytesPerSecond(port, request);
                             }));
    worst = std::min(worst, ratio);
  }
  RETURN_IF_ERROR(
      Compare("round trip, us", direct, published, RoundTripMicroseconds)
          .status());
  RETURN_IF_ERROR(Compare("1,000 connections at once, ms", direct, published,
                          ManyConnectionsMilliseconds)
                      .status());
  if (worst >= 0.5) return absl::OkStatus();
  return absl::OutOfRangeError("the port carried less than half as much");
}

// Returns the host's port.
absl::StatusOr<uint16_t> StartServerJob(Jobs& jobs,
                                        const std::string& program) {
  v1::StartJobRequest start;
  start.mutable_run()->add_argv(program);
  start.mutable_run()->add_argv("serve");
  ASSIGN_OR_RETURN(const v1::StartJobResponse started, jobs.StartJob(start));
  if (started.has_refusal()) {
    return absl::InternalError(started.refusal().message());
  }
  v1::WaitForPortRequest wait;
  wait.set_job_id(started.job().id());
  wait.set_port(kInsidePort);
  ASSIGN_OR_RETURN(const v1::WaitForPortResponse waited,
                   jobs.WaitForPort(wait));
  if (waited.ready()) return waited.port().host();
  return absl::InternalError("no server: " + waited.job().ShortDebugString());
}

absl::Status Measure() {
  ASSIGN_OR_RETURN(const std::string program, RealPath("/proc/self/exe"));
  ASSIGN_OR_RETURN(
      const Policy policy,
      Policy::Parse(absl::StrCat(
          "version: 1 default_verdict: ALLOW "
          "files { read_only_workspace: true } network { publish { inside: ",
          kInsidePort, " } }")));
  ASSIGN_OR_RETURN(const auto runner,
                   Runner::Create(policy, {.workspace = program.substr(
                                               0, program.rfind('/')),
                                           .prepared_sandboxes = 0}));
  ASSIGN_OR_RETURN(const uint16_t published,
                   StartServerJob(runner->jobs(), program));
  uint16_t direct = 0;
  ASSIGN_OR_RETURN(Handle listener, ListenAt(direct));
  std::thread(Serve, std::move(listener)).detach();
  return Report(direct, published);
}

absl::Status ServeInside() {
  uint16_t port = kInsidePort;
  ASSIGN_OR_RETURN(const Handle listener, ListenAt(port));
  Serve(listener);
  return ErrnoError("accept");
}

}  // namespace
}  // namespace bailiff

int main(int argc, char**) {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
  const absl::Status status =
      argc > 1 ? bailiff::ServeInside() : bailiff::Measure();
  if (!status.ok()) absl::FPrintF(stderr, "net_bench: %s\n", status.message());
  return status.ok() ? 0 : 1;
}
