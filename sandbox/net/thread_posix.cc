#include <pthread.h>

#include <csignal>
#include <memory>
#include <utility>

#include "sandbox/net/thread.h"

namespace bailiff::net {
namespace {

void* RunThread(void* argument) {
  const std::unique_ptr<std::function<void()>> work(
      static_cast<std::function<void()>*>(argument));
  // splice has no MSG_NOSIGNAL. The signal goes to the calling thread, so here
  // it stays pending and ends with the thread.
  sigset_t broken_pipe;
  sigemptyset(&broken_pipe);
  sigaddset(&broken_pipe, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &broken_pipe, nullptr);
  (*work)();
  return nullptr;
}

}  // namespace

absl::Status StartThread(std::function<void()> work) {
  auto* owned = new std::function<void()>(std::move(work));
  pthread_t thread;
  if (const int error = pthread_create(&thread, nullptr, RunThread, owned)) {
    delete owned;
    return absl::ErrnoToStatus(error, "start a thread");
  }
  pthread_detach(thread);
  return absl::OkStatus();
}

}  // namespace bailiff::net
