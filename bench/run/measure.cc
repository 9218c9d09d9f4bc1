#include "bench/run/measure.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <thread>

#include "absl/time/clock.h"
#include "base/clock.h"
#include "base/file.h"

namespace bailiff::bench {
namespace {

double Percentile(std::vector<double> samples, double share) {
  std::ranges::sort(samples);
  return samples[std::lround(share * (samples.size() - 1))];
}

double RunsPerSecond(const Contender& contender) {
  std::atomic<int> runs = 0;
  const absl::Time start = SteadyNow();
  std::vector<std::thread> threads(std::thread::hardware_concurrency());
  for (std::thread& thread : threads) {
    thread = std::thread([&] {
      for (; SteadyNow() < start + absl::Seconds(2); ++runs) contender.once();
    });
  }
  for (std::thread& thread : threads) thread.join();
  return runs / absl::ToDoubleSeconds(SteadyNow() - start);
}

}  // namespace

void Compare(const std::string& title, int rounds, absl::Duration pause,
             const std::vector<Contender>& contenders) {
  std::vector<std::vector<double>> samples(contenders.size());
  for (int round = -1; round < rounds; ++round) {
    for (size_t i = 0; i < contenders.size(); ++i) {
      if (contenders[i].prepare) contenders[i].prepare();
      absl::SleepFor(pause);
      const absl::Time start = SteadyNow();
      contenders[i].once();
      const double took = absl::ToDoubleMicroseconds(SteadyNow() - start);
      if (round >= 0) samples[i].push_back(took);
    }
  }
  std::printf("%s (%d rounds)\n", title.c_str(), rounds);
  for (size_t i = 0; i < contenders.size(); ++i) {
    const double median = Percentile(samples[i], 0.5);
    std::printf("  %-28s median %10.1f us   p99 %10.1f us   %6.2f x\n",
                contenders[i].name.c_str(), median,
                Percentile(samples[i], 0.99),
                median / Percentile(samples[0], 0.5));
  }
}

void CompareRates(const std::string& title,
                  const std::vector<Contender>& contenders) {
  std::vector<std::vector<double>> rates(contenders.size());
  for (int round = 0; round < 3; ++round) {
    for (size_t i = 0; i < contenders.size(); ++i) {
      // The kernel frees namespaces late. None pays for the one before.
      absl::SleepFor(absl::Milliseconds(500));
      rates[i].push_back(RunsPerSecond(contenders[i]));
    }
  }
  std::printf("%s (3 rounds of 2 s)\n", title.c_str());
  for (size_t i = 0; i < contenders.size(); ++i) {
    const double median = Percentile(rates[i], 0.5);
    std::printf("  %-28s median %8.0f a second   %6.2f x\n",
                contenders[i].name.c_str(), median,
                median / Percentile(rates[0], 0.5));
  }
}

void Require(bool condition, const std::string& what) {
  if (condition) return;
  std::fprintf(stderr, "bench: failed: %s\n", what.c_str());
  std::exit(1);
}

pid_t Spawn(std::vector<std::string> argv, Handle::Native in,
            Handle::Native out) {
  static const int null = open("/dev/null", O_RDWR | O_CLOEXEC);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, in < 0 ? null : in, 0);
  posix_spawn_file_actions_adddup2(&actions, out < 0 ? null : out, 1);
  std::vector<char*> words(argv.size() + 1);
  std::ranges::transform(argv, words.begin(), [](auto& w) { return w.data(); });
  pid_t child = 0;
  Require(posix_spawn(&child, words[0], &actions, nullptr, words.data(),
                      environ) == 0,
          "start " + argv[0]);
  posix_spawn_file_actions_destroy(&actions);
  return child;
}

void Await(pid_t child) {
  int status = 1;
  waitpid(child, &status, 0);
  Require(status == 0, "a program's status");
}

void RunToEnd(const std::vector<std::string>& argv) { Await(Spawn(argv)); }

}  // namespace bailiff::bench
