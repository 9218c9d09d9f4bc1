// ./dev package --check links this as it links the program, and runs it on
// glibc 2.28 and on the machine's own.

#include <algorithm>
#include <array>
#include <chrono>
#include <condition_variable>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <future>
#include <mutex>
#include <stdexcept>
#include <thread>

#include "gtest/gtest.h"

namespace {

using std::chrono::hours;
using std::chrono::milliseconds;
using std::chrono::steady_clock;

TEST(MissingSymbolsTest, AWaitLastsUntilItsDeadlineAndDoesNotSpin) {
  std::mutex mutex;
  std::condition_variable condition;
  std::unique_lock lock(mutex);
  const auto deadline = steady_clock::now() + milliseconds(20);
  int checks = 0;
  EXPECT_FALSE(condition.wait_until(lock, deadline, [&] { return !++checks; }));
  EXPECT_GE(steady_clock::now(), deadline);
  EXPECT_LT(checks, 10);
}

TEST(MissingSymbolsTest, AnEndlessWaitIsWoken) {
  std::mutex mutex;
  std::condition_variable condition;
  bool ready = false;
  std::unique_lock lock(mutex);
  const std::jthread waker([&] {
    const std::lock_guard held(mutex);
    ready = true;
    condition.notify_one();
  });
  EXPECT_TRUE(condition.wait_until(lock, steady_clock::time_point::max(),
                                   [&] { return ready; }));
}

TEST(MissingSymbolsTest, ATimedLockFailsAtItsDeadlineOrGetsTheMutex) {
  std::timed_mutex mutex;
  std::unique_lock held(mutex);
  const auto lock_until = [&](steady_clock::time_point deadline) {
    return std::async(std::launch::async, [&mutex, deadline] {
      return std::unique_lock(mutex, deadline).owns_lock();
    });
  };
  const auto soon = steady_clock::now() + milliseconds(20);
  std::future<bool> patient = lock_until(soon + hours(1));
  EXPECT_FALSE(lock_until(soon).get());
  EXPECT_GE(steady_clock::now(), soon);
  held.unlock();
  EXPECT_TRUE(patient.get());
}

TEST(MissingSymbolsTest, AnExceptionUnwindsThroughAnotherLibrary) {
  int pair[] = {1, 2};
  const auto compare = [](const void*, const void*) -> int {
    throw std::runtime_error("from under libc's frames");
  };
  EXPECT_THROW(qsort(pair, 2, sizeof(int), compare), std::runtime_error);
}

TEST(MissingSymbolsTest, RandomBytesFillTheWholeBuffer) {
  std::array<uint64_t, 1024> words{};
  arc4random_buf(words.data(), sizeof words);
  EXPECT_EQ(std::ranges::count(words, 0), 0);
  EXPECT_NE(std::pair(arc4random(), arc4random()),
            std::pair(arc4random(), arc4random()));
}

TEST(MissingSymbolsTest, OnlyStandardSignalsHaveNames) {
  EXPECT_STREQ(sigabbrev_np(SIGHUP), "HUP");
  EXPECT_STREQ(sigabbrev_np(SIGSYS), "SYS");
  for (const int signal : {-1, SIGRTMIN, SIGRTMAX, NSIG}) {
    EXPECT_EQ(sigabbrev_np(signal), nullptr) << signal;
  }
}

}  // namespace
