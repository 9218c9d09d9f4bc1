// What signals do to calls that wait for the broker.

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <thread>

#include "tests/broker/caller/caller.h"

namespace bailiff::caller {
namespace {

std::atomic<int> signals_handled = 0;

void Handle(int number, bool restart) {
  struct sigaction action{};
  action.sa_handler = [](int) { ++signals_handled; };
  action.sa_flags = restart ? SA_RESTART : 0;
  sigaction(number, &action, nullptr);
}

void Mask(int how, int number) {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, number);
  pthread_sigmask(how, &signals, nullptr);
}

// The signal is for the whole process, and only the opener takes it. It keeps
// coming, since the first may be early.
void InterruptOpen(const std::string& what, bool restart,
                   bool in_first_thread) {
  Handle(SIGUSR1, restart);
  Mask(SIG_BLOCK, SIGUSR1);
  signals_handled = 0;
  std::atomic<bool> returned = false;
  const auto opener = [&] {
    Mask(SIG_UNBLOCK, SIGUSR1);
    const int file = open("fifo", O_RDONLY | O_CLOEXEC);
    Print(what, Said(file));
    close(file);
    returned = true;
  };
  const auto other = [&] {
    usleep(30'000);
    for (int i = 0; i < 100; ++i) {
      if (mkdir("d", 0700) < 0 || rmdir("d") < 0) Print("meanwhile", Said(-1));
    }
    for (int i = 0; i < 500 && !returned && signals_handled < 3; ++i) {
      kill(getpid(), SIGUSR1);
      usleep(10'000);
    }
    if (signals_handled == 0) Print(what, "no handler ran");
    if (restart || signals_handled == 0) {
      close(open("fifo", O_WRONLY | O_CLOEXEC));
    }
  };
  std::thread second([&] { in_first_thread ? other() : opener(); });
  in_first_thread ? opener() : other();
  second.join();
}

void KillOpener() {
  const pid_t child = fork();
  if (child == 0) _exit(open("fifo", O_RDONLY | O_CLOEXEC));
  usleep(30'000);
  kill(child, SIGKILL);
  waitpid(child, nullptr, 0);
  Print("a writer after the reader is killed",
        Said(open("fifo", O_WRONLY | O_NONBLOCK | O_CLOEXEC)));
}

}  // namespace

void BlockOnFifo() {
  mkfifo("fifo", 0600);
  InterruptOpen("first thread", false, true);
  InterruptOpen("second thread", false, false);
  InterruptOpen("with SA_RESTART", true, true);
  KillOpener();
}

void TimeOut(const std::string& name) {
  const int number = name == "ALRM" ? SIGALRM : SIGVTALRM;
  Handle(number, false);
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) < 0) return;
  std::atomic<bool> returned = false;
  std::thread sender([&, reader = gettid()] {
    for (int i = 0; i < 500 && !returned; ++i) {
      usleep(10'000);
      tgkill(getpid(), reader, number);
    }
    close(ends[1]);
  });
  char byte = 0;
  const std::string outcome = Said(read(ends[0], &byte, 1));
  returned = true;
  sender.join();
  Print("read", outcome);
}

void CallUnderSignal(const std::string& name, bool restart, int calls,
                     int microseconds) {
  const pid_t parent = getpid();
  const pid_t sender = name == "CHLD" ? fork() : -1;
  while (sender == 0) {
    if (kill(parent, SIGCHLD) < 0) _exit(0);
    usleep(microseconds);
  }
  const itimerval often{{0, microseconds}, {0, microseconds}};
  if (name == "CHLD") {
    Handle(SIGCHLD, restart);
  } else if (name == "ALRM") {
    Handle(SIGALRM, restart);
    setitimer(ITIMER_REAL, &often, nullptr);
  } else {
    Handle(name == "PROF" ? SIGPROF : SIGVTALRM, restart);
    setitimer(name == "PROF" ? ITIMER_PROF : ITIMER_VIRTUAL, &often, nullptr);
  }
  int interrupted = 0;
  int wrong = 0;
  // A call that was made and then made again would fail in another way.
  const auto make = [&](auto call) {
    while (call() < 0) {
      if (errno != EINTR) return void(++wrong);
      ++interrupted;
    }
  };
  const auto open_and_close = [](int flags) {
    const int file = open("f", flags | O_CLOEXEC, 0600);
    return file < 0 ? file : close(file);
  };
  for (int made = 0; made < calls; made += 5) {
    make([&] { return open_and_close(O_WRONLY | O_CREAT | O_EXCL); });
    make([&] { return open_and_close(O_RDONLY); });
    make([] { return chmod("f", 0644); });
    make([] { return rename("f", "g"); });
    make([] { return unlink("g"); });
  }
  if (sender > 0) kill(sender, SIGKILL);
  std::printf("%d interrupted, %d wrong, %d signals\n", interrupted, wrong,
              signals_handled.load());
}

}  // namespace bailiff::caller
