// Without namespaces the loopback is the host's, and init makes the
// connections.

#include <linux/filter.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <future>
#include <string>

#include "absl/strings/str_cat.h"
#include "bailiff/jobs.h"
#include "sandbox/net/socket.h"
#include "tests/network/network_test.h"
#include "tests/network/peers.h"
#include "tests/support/machine/machine.h"

namespace bailiff {
namespace {

constexpr char kPythonPrelude[] = R"(
import ctypes, errno, os, select, signal, struct, sys, threading, time
from socket import *
def outcome(call, *arguments):
  try: call(*arguments); return 'ok'
  except OSError as error: return errno.errorcode[error.errno]
def dial(host, port, family=AF_INET):
  with socket(family) as one: return outcome(one.connect, (host, port))
def await_file(name):
  while not os.path.exists(name): time.sleep(0.005)
)";

class ReducedNetwork : public NetworkTest {
 protected:
  void SetUp() override {
    SKIP_UNLESS_MACHINE(GuaranteesAt(v1::REDUCED).contains(v1::CHANGES_JUDGED));
    ASSERT_OK(Reduce(""));
  }

  absl::Status Reduce(const std::string& network) {
    return Configure(absl::StrCat(
        "sandbox { minimum: REDUCED maximum: REDUCED require: NETWORK_CONFINED "
        "} network { ",
        network, " }"));
  }

  // STRANGER is the port of a server that the test has on the host.
  std::string Python(const std::string& text) {
    v1::RunRequest request;
    request.add_argv("python3");
    request.add_argv("-c");
    request.add_argv(absl::StrCat(kPythonPrelude,
                                  "STRANGER = ", stranger_.port(), "\n", text));
    const absl::StatusOr<v1::RunResult> result = runner_->Run(request);
    return result.ok() ? TextOf(*result) : result.status().ToString();
  }

  // It is to write a port to the file "port", and go on until "done" appears.
  std::pair<std::future<std::string>, uint16_t> Begin(const std::string& text) {
    auto run = std::async(std::launch::async, [=, this] {
      return Python(text + R"(
open('new', 'w').write(str(port)); os.rename('new', 'port'); await_file('done')
print(*[len(select.select([one], [], [], 0)[0]) for one in servers]))");
    });
    while (!scratch_.Exists("ws/port")) {
      if (run.wait_for(std::chrono::milliseconds(5)) ==
          std::future_status::ready) {
        ADD_FAILURE() << run.get();
        return {std::async([] { return std::string(); }), 0};
      }
    }
    return {std::move(run), std::stoi(scratch_.Read("ws/port"))};
  }

  net::TestServer stranger_;
};

TEST_F(ReducedNetwork, ReachesItsOwnServersAndNoneOfTheHosts) {
  EXPECT_EQ(Python(R"(
for address in '127.0.0.1', '0.0.0.0', '127.0.0.9':
  with create_server((address, 0)) as server:
    client = create_connection(server.getsockname())
    other, peer = server.accept()
    assert peer == client.getsockname()
    client.sendall(b'hi'); client.close()
    print(other.makefile().read(), outcome(server.listen, 5))
    port = server.getsockname()[1]
  print(dial(address, port))
print(dial('127.0.0.1', STRANGER), dial('0.0.0.0', STRANGER)))"),
            "hi ok\nECONNREFUSED\nhi ok\nECONNREFUSED\nhi ok\nECONNREFUSED\n"
            "ECONNREFUSED ECONNREFUSED\n");
  EXPECT_FALSE(stranger_.HasCaller());
}

TEST_F(ReducedNetwork, TreatsIpv6AndMappedAddressesAlike) {
  if (!net::MachineHasIpv6()) GTEST_SKIP() << "this machine has no IPv6";
  const net::TestServer v6({net::kLoopbackV6});
  EXPECT_EQ(Python(absl::StrCat("V6 = ", v6.port(), R"(
def dial_all(port):
  print(dial('127.0.0.1', port), *[dial(one, port, AF_INET6)
        for one in ('::ffff:127.0.0.1', '::1', '::')])
for both in True, False:
  server = create_server(('::', 0), family=AF_INET6, dualstack_ipv6=both)
  dial_all(server.getsockname()[1])
dial_all(STRANGER); dial_all(V6))")),
            "ok ok ok ok\nECONNREFUSED ECONNREFUSED ok ok\n"
            "ECONNREFUSED ECONNREFUSED ECONNREFUSED ECONNREFUSED\n"
            "ECONNREFUSED ECONNREFUSED ECONNREFUSED ECONNREFUSED\n");
  EXPECT_FALSE(stranger_.HasCaller() || v6.HasCaller());
}

TEST_F(ReducedNetwork, AGrantedPortIsOnlyThatOfLocalhost) {
  const net::TestServer beside(
      {net::IpAddress::V4(0x7f000002), stranger_.port()});
  ASSERT_OK(Reduce(absl::StrCat("connect_port: ", stranger_.port())));
  EXPECT_EQ(
      Python("print(dial('127.0.0.1', STRANGER), dial('127.0.0.2', STRANGER))"),
      "ok ECONNREFUSED\n");
  EXPECT_TRUE(stranger_.HasCaller());
  EXPECT_FALSE(beside.HasCaller());
}

TEST_F(ReducedNetwork, HasNoOtherWayToSend) {
  EXPECT_EQ(Python(R"(
to = '127.0.0.1', STRANGER
one = socket()
print(outcome(socket, AF_INET, SOCK_DGRAM), outcome(socket, AF_INET, SOCK_STREAM, 132),
      outcome(socket, AF_INET, SOCK_STREAM, 262))
print(outcome(one.sendto, b'x', MSG_FASTOPEN, to), outcome(one.sendmsg, [b'x'], [], MSG_FASTOPEN, to))
print({outcome(one.setsockopt, level, name, bytes(216)) for level, name in
       ((SOL_TCP, 14), (SOL_TCP, 30), (SOL_TCP, 31), (SOL_TCP, 32), (SOL_IP, IP_OPTIONS))})
print(one.getsockopt(SOL_SOCKET, SO_BINDTODEVICE, 16), outcome(one.setsockopt, SOL_SOCKET, SO_BINDTODEVICE, b'')))"),
            "EPERM EPERM EPROTONOSUPPORT\nENOTSUP ENOTSUP\n{'ENOPROTOOPT'}\n"
            "b'lo\\x00' EPERM\n");
  EXPECT_FALSE(stranger_.HasCaller());
}

TEST_F(ReducedNetwork, SwappingTheSocketOrTheAddressGainsNothing) {
  const net::TestServer beside(
      {net::IpAddress::V4(0x7f000002), net::FreePort()});
  ASSERT_OK(Reduce(absl::StrCat("connect_port: ", beside.port())));
  EXPECT_EQ(Python(absl::StrCat("GRANTED = ", beside.port(), R"(
import mmap
libc = ctypes.CDLL(None)
def packed(host, port):
  return struct.pack('H', AF_INET) + struct.pack('!H4s8x', port, inet_aton(host))
server = create_server(('127.0.0.1', 0), backlog=2000)
shared = mmap.mmap(-1, 16)
address = (ctypes.c_char * 16).from_buffer(shared)
choices = (packed(*server.getsockname()), packed('127.0.0.1', STRANGER), packed('127.0.0.2', GRANTED))
swapper = os.fork()
while swapper == 0:
  for one in choices: address.raw = one
unix, tcp = socketpair()[0], socket(type=SOCK_STREAM | SOCK_NONBLOCK)
# A refusal at a granted port leaves it without a seal.
tcp.connect_ex(('127.0.0.1', GRANTED)); tcp.connect_ex(('127.0.0.1', GRANTED))
def swap():
  while True: os.dup2(unix.fileno(), 99); os.dup2(tcp.fileno(), 99)
threading.Thread(target=swap, daemon=True).start()
sys.setswitchinterval(1e-5)
results, enough = [], time.time() + 3
while len(set(results)) < 2 or (len(results) < 400 and time.time() < enough):
  with socket() as one: results.append(libc.connect(one.fileno(), address, 16))
  libc.connect(99, choices[2], 16)
os.kill(swapper, 9)
print(set(results) == {0, -1}))")),
            "True\n");
  EXPECT_FALSE(stranger_.HasCaller() || beside.HasCaller());
}

TEST_F(ReducedNetwork, AConnectionThatWaitsStallsNothingAndCanBeEnded) {
  EXPECT_EQ(Python(R"(
server = create_server(('127.0.0.1', 0), backlog=0)
at = server.getsockname()
first = create_connection(at)
waiter = threading.Thread(target=lambda: print('waited', dial(*at) in ('ECONNRESET', 'ECONNREFUSED')))
waiter.start()
hasty = socket(type=SOCK_STREAM | SOCK_NONBLOCK)
print(outcome(hasty.connect, at), outcome(hasty.connect, at)); hasty.close()
timed = socket(); timed.setsockopt(SOL_SOCKET, SO_SNDTIMEO, struct.pack('ll', 0, 20000))
print(outcome(timed.connect, at)); timed.close()
def ring(_, frame):
  if frame.f_code.co_name != 'outcome': return
  signal.signal(signal.SIGALRM, signal.SIG_IGN); raise OSError(errno.EINTR, '')
rung = socket()
signal.signal(signal.SIGALRM, ring); signal.setitimer(signal.ITIMER_REAL, 0.1, 0.1)
print(outcome(rung.connect, at), os.system('true'), waiter.is_alive())
server.close(); waiter.join())"),
            "EINPROGRESS EALREADY\nEINPROGRESS\nEINTR 0 True\nwaited True\n");
}

TEST_F(ReducedNetwork, ASocketThatLingersStallsNoOtherCall) {
  EXPECT_EQ(Python(R"(
server = socket(); server.setsockopt(SOL_SOCKET, SO_RCVBUF, 1024)
server.bind(('127.0.0.1', 0)); server.listen(0)
first = create_connection(server.getsockname())
# Init still has this one when the kernel connects it, at its second try.
late = socket(type=SOCK_STREAM | SOCK_NONBLOCK); late.connect_ex(server.getsockname())
late.setsockopt(SOL_SOCKET, SO_LINGER, struct.pack('ii', 1, 10)); server.accept()
select.select([], [late], []); late.send(bytes(100000)); late.close()
began = time.time()
while time.time() < began + 0.1: socket().close()
print(time.time() < began + 8))"),
            "True\n");
}

TEST_F(ReducedNetwork, AWriterHearsThatItsServerHasHungUp) {
  EXPECT_EQ(Python(R"(
server = create_server(('127.0.0.1', 0))
client = create_connection(server.getsockname(), timeout=10)
server.accept()[0].close()
client.recv(1); client.setsockopt(SOL_TCP, TCP_QUICKACK, 1)
try: client.sendall(bytes(1 << 25))
except ConnectionError: print('heard'))"),
            "heard\n");
}

// Says whether the kernel signs the reset of a closed socket, with no Bailiff.
constexpr char kTrySignedReset[] = R"(python3 - << 'END'
from socket import *
import select, struct
server, client = socket(), socket()
for one in server, client:
  one.setsockopt(SOL_TCP, 14, struct.pack('H2x4B122xH4x80s', AF_INET, 127, 0, 0, 1, 1, b'k'))
  one.setsockopt(SOL_TCP, TCP_LINGER2, 120)
server.bind(('127.0.0.1', 0)); server.listen(); client.connect(server.getsockname())
server.accept()[0].close(); server.close()
client.recv(1); client.setsockopt(SOL_TCP, TCP_QUICKACK, 1); client.send(b'x')
watch = select.poll(); watch.register(client, select.POLLERR)
print('signed' if watch.poll(1000) else 'lost')
END)";

TEST_F(ReducedNetwork, AWriterHearsThatItsServerHasGone) {
  if (scratch_.Setup(kTrySignedReset) == "lost\n") {
    GTEST_SKIP() << "this kernel signs no reset once the port is closed too";
  }
  EXPECT_EQ(Python(R"(
with create_server(('127.0.0.1', 0)) as server:
  client = create_connection(server.getsockname(), timeout=10)
  server.accept()[0].close()
# This acknowledges the end at once.
client.recv(1); client.setsockopt(SOL_TCP, TCP_QUICKACK, 1)
try: client.sendall(bytes(1 << 25))
except ConnectionError: print('heard'))"),
            "heard\n");
}

// The test listens for it, as the kernel would for a command that had swapped
// it for a Unix socket in the middle of the call.
TEST_F(ReducedNetwork, ASocketWithoutASealTakesNoCallers) {
  if (!net::MachineHasIpv6()) GTEST_SKIP() << "this machine has no IPv6";
  sock_filter drop = BPF_STMT(BPF_RET | BPF_K, 0);
  const sock_fprog filter{1, &drop};
  if (const Handle any(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
      setsockopt(any.get(), SOL_SOCKET, SO_ATTACH_FILTER, &filter,
                 sizeof filter) < 0) {
    GTEST_SKIP() << "this kernel gives this user no filter on a TCP socket";
  }
  const uint16_t granted = net::FreePort();
  ASSERT_OK(Reduce(absl::StrCat("connect_port: ", granted)));
  auto [run, descriptor] = Begin(absl::StrCat("GRANTED = ", granted, R"(
one = socket(AF_INET6); servers = [one]; port = one.fileno()
# Init takes the seal off, and the kernel then refuses to try.
one.setsockopt(IPPROTO_IPV6, IPV6_V6ONLY, 1); one.connect_ex(('::ffff:127.0.0.1', GRANTED))
assert outcome(one.setsockopt, SOL_SOCKET, 27, 0) == 'ENOPROTOOPT'
open('pid', 'w').write(str(os.getpid())))"));
  ASSERT_NE(descriptor, 0);
  const Handle process(static_cast<int>(
      syscall(SYS_pidfd_open, std::stoi(scratch_.Read("ws/pid")), 0)));
  const Handle copy(
      static_cast<int>(syscall(SYS_pidfd_getfd, process.get(), descriptor, 0)));
  const Handle knock(
      socket(AF_INET6, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  if (copy.valid()) {
    sockaddr_storage storage{};
    auto* at = reinterpret_cast<sockaddr*>(&storage);
    socklen_t size = sizeof storage;
    EXPECT_EQ(listen(copy.get(), 1), 0);
    EXPECT_EQ(getsockname(copy.get(), at, &size), 0);
    // The wildcard leads to the loopback.
    EXPECT_EQ(connect(knock.get(), at, size), -1);
  }
  scratch_.Write("ws/done", "");
  const std::string callers = run.get();
  if (!copy.valid()) GTEST_SKIP() << "this machine forbids pidfd_getfd";
  EXPECT_EQ(callers, "0\n");
}

TEST_F(ReducedNetwork, APortIsFreeOnceItsSocketIsClosed) {
  EXPECT_EQ(Python(R"(
probe = socket(); probe.bind(('127.0.0.1', 0)); at = probe.getsockname()
print(outcome(socket().bind, at)); probe.close()
print(outcome(socket().bind, at))
for _ in range(5000): socket().close())"),
            "EADDRINUSE\nok\n");
}

TEST_F(ReducedNetwork, CannotShareAPortWithAServerOfTheHosts) {
  const net::TestServer shared({net::kLoopbackV4}, /*reuse_port=*/true);
  EXPECT_EQ(Python(absl::StrCat("SHARED = ", shared.port(), R"(
serve = lambda port: create_server(('127.0.0.1', port), reuse_port=True)
own = serve(0)
print(outcome(serve, SHARED), outcome(serve, own.getsockname()[1]))
early = socket(); early.setsockopt(SOL_SOCKET, SO_REUSEPORT, 1)
print(outcome(early.bind, ('', SHARED)), outcome(socket().bind, ('127.0.0.2', SHARED))))")),
            "EADDRINUSE ok\nEADDRINUSE ok\n");
}

TEST_F(ReducedNetwork, OthersReachOnlyItsPublishedServers) {
  const uint16_t published = net::FreePort();
  ASSERT_OK(Reduce(absl::StrCat("listen_port: ", published)));
  auto [run, port] = Begin(
      absl::StrCat("servers = [create_server(('', port)) for port in (0, ",
                   published, ")]\nport = servers[0].getsockname()[1]"));
  const auto knock =
      net::StartConnect(net::kHostNetwork, {net::kLoopbackV4, port});
  EXPECT_OK(knock);
  net::Peer::Connect(published);
  EXPECT_EQ(Python(absl::StrCat("print(dial('127.0.0.1', ", port, "))")),
            "ECONNREFUSED\n");
  scratch_.Write("ws/done", "");
  EXPECT_EQ(run.get(), "0 1\n");
}

TEST_F(ReducedNetwork, AJobsPortLeadsToThatJobAlone) {
  const uint16_t port = net::FreePort();
  ASSERT_OK(Reduce(absl::StrCat("listen_port: ", port)));
  scratch_.Write("ws/twice.py",
                 absl::StrCat(kPythonPrelude, "PORT = ", port, R"(
for word in b'one', b'two':
  with create_server(('127.0.0.1', PORT)) as server:
    client = server.accept()[0]
  client.sendall(word); client.close()
)"));
  v1::StartJobRequest job;
  job.mutable_run()->set_command("python3 twice.py");
  const auto started = runner_->jobs().StartJob(job);
  ASSERT_OK(started);
  ASSERT_OK(runner_->jobs().WaitForPort(
      TextProto(absl::StrCat("job_id: '", started->job().id(), "' port: ", port,
                             " timeout_ms: 30000"))));
  auto [run, same] = Begin(absl::StrCat("port = ", port, R"(; servers = []
for _ in 1, 2:
  while (client := socket()).connect_ex(('127.0.0.1', port)): time.sleep(0.005)
  print(client.recv(3))
import atexit; atexit.register(lambda: print(dial('127.0.0.1', port))))"));
  const net::TestServer successor({net::kLoopbackV4, port});
  scratch_.Write("ws/done", "");
  EXPECT_EQ(run.get(), "b'one'\nb'two'\n\nECONNREFUSED\n");
  EXPECT_FALSE(successor.HasCaller());
}

TEST_F(ReducedNetwork, ItsProxyServesItAlone) {
  const net::TestServer site({net::IpAddress::V4(0x7f000002)});
  const std::string host = absl::StrCat("127.0.0.2:", site.port());
  ASSERT_OK(Reduce("allow_host: '" + host + "'"));
  const std::string request = "CONNECT " + host + " HTTP/1.1\r\n\r\n";
  scratch_.Write("ws/request", request);
  auto [run, port] = Begin(absl::StrCat(R"(
port = int(os.environ['https_proxy'].split(':')[2]); servers = []
proxy = create_connection(('127.0.0.1', port))
proxy.sendall(open('request', 'rb').read())
print(proxy.recv(12), dial('127.0.0.2', )",
                                        site.port(), "), end='')"));
  site.Accept();
  EXPECT_EQ(Python(absl::StrCat("print(dial('127.0.0.1', ", port, "))")),
            "ECONNREFUSED\n");
  const auto knock =
      net::StartConnect(net::kHostNetwork, {net::kLoopbackV4, port});
  if (knock.ok()) {
    pollfd ready{knock->get(), POLLOUT};
    poll(&ready, 1, 10'000);
    net::Send(*knock, request);
    ready.events = POLLIN;
    poll(&ready, 1, 10'000);
    char byte = 0;
    EXPECT_EQ(net::Receive(*knock, {&byte, 1}).bytes, 0);
  }
  scratch_.Write("ws/done", "");
  EXPECT_EQ(run.get(), "b'HTTP/1.1 200' ECONNREFUSED\n");
  EXPECT_FALSE(site.HasCaller());
}

TEST_F(ReducedNetwork, ClaimsNothingOnceAnySocketCanBeMade) {
  const std::string open =
      "sandbox { minimum: REDUCED maximum: REDUCED allow_syscall: 'socket' } ";
  ASSERT_OK(Configure(open));
  EXPECT_THAT(RunCommand("true").guarantees().missing(),
              testing::Contains(v1::NETWORK_CONFINED));
  ASSERT_OK(Configure(open + "network { allow_host: 'a.test' }"));
  EXPECT_THAT(TryCommand("touch ran"),
              FailsWith("allow_host cannot be enforced"));
  EXPECT_FALSE(scratch_.Exists("ws/ran"));
}

}  // namespace
}  // namespace bailiff
