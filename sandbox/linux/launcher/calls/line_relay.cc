#include "sandbox/linux/launcher/calls/line_relay.h"

#include <sys/socket.h>

#include <atomic>
#include <thread>
#include <utility>

#include "base/thread.h"

namespace bailiff {
namespace {

constexpr int kMostRelayedLines = 64;

bool PairUp(Handle& one, Handle& other) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
    return false;
  one = Handle(ends[0]);
  other = Handle(ends[1]);
  return true;
}

void CopyToItsEnd(const Handle& from, const Handle& to) {
  char buffer[16 << 10];
  while (const size_t size = ReadSome(from.get(), buffer).value_or(0)) {
    if (!WriteAll(to.get(), {buffer, size}).ok()) break;
  }
  shutdown(to.get(), SHUT_WR);
}

}  // namespace

std::optional<RelayedLine> RelayedLine::Open() {
  static std::atomic<int> open = 0;
  RelayedLine line;
  Handle inner;
  Handle outer;
  if (open >= kMostRelayedLines || !PairUp(line.commands, inner) ||
      !PairUp(line.hosts, outer)) {
    return std::nullopt;
  }
  absl::StatusOr<std::thread> thread = StartThread(
      [inner = std::move(inner), outer = std::move(outer)]() mutable {
        CopyToItsEnd(inner, outer);
        CopyToItsEnd(outer, inner);
        // It counts for as long as closing takes.
        inner.Close();
        --open;
      });
  if (!thread.ok()) return std::nullopt;
  ++open;
  thread->detach();
  return line;
}

}  // namespace bailiff
