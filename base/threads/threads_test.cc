#include <array>
#include <atomic>
#include <memory>
#include <numeric>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/synchronization/notification.h"
#include "base/threads/call_registry.h"
#include "base/threads/pool.h"
#include "tests/support/matchers.h"

namespace bailiff {
namespace {

TEST(ThreadPool, KeepsEachStrandInOrderAndFinishesAll) {
  constexpr int kTasks = 300;
  std::vector<int> seen[3];
  {
    ThreadPool pool(8);
    for (int i = 0; i < kTasks * 3; ++i) {
      EXPECT_OK(pool.Submit([&, i] { seen[i % 3].push_back(i / 3); },
                            absl::StrCat(i % 3)));
    }
  }
  std::vector<int> expected(kTasks);
  std::iota(expected.begin(), expected.end(), 0);
  EXPECT_THAT(seen, testing::Each(expected));
}

TEST(ThreadPool, ABusyStrandHoldsUpNoOtherWork) {
  absl::Notification other_ran;
  ThreadPool pool(2);
  EXPECT_OK(pool.Submit(
      [&] {
        EXPECT_TRUE(
            other_ran.WaitForNotificationWithTimeout(absl::Seconds(30)));
      },
      "a"));
  EXPECT_OK(pool.Submit([] {}, "a"));
  EXPECT_OK(pool.Submit([&] { other_ran.Notify(); }));
}

TEST(ThreadPool, AbandoningDropsWhatWaitsAndWaitsForNothing) {
  const auto steps = std::make_shared<std::array<absl::Notification, 3>>();
  const auto held_by_waiting = std::make_shared<int>();
  {
    ThreadPool pool(1);
    EXPECT_OK(pool.Submit([steps] {
      (*steps)[0].Notify();
      (*steps)[1].WaitForNotification();
      (*steps)[2].Notify();
    }));
    EXPECT_OK(pool.Submit([held_by_waiting] { ADD_FAILURE(); }));
    (*steps)[0].WaitForNotification();
    pool.Abandon();
  }
  EXPECT_EQ(held_by_waiting.use_count(), 1);
  (*steps)[1].Notify();
  (*steps)[2].WaitForNotification();
}

TEST(CallRegistry, ACallStopsWithItsCallerOrWithTheRegistry) {
  CallRegistry calls;
  std::stop_source caller;
  const CallRegistry::Call first(calls, caller.get_token());
  const CallRegistry::Call second(calls, {});
  caller.request_stop();
  EXPECT_TRUE(first.stop().stop_requested());
  EXPECT_FALSE(second.stop().stop_requested());
  calls.CancelAll();
  EXPECT_TRUE(second.stop().stop_requested());
  EXPECT_FALSE(CallRegistry::Call(calls, {}).stop().stop_requested());
}

TEST(CallRegistry, ClosingOutlastsEveryThreadAndStopsLaterCalls) {
  CallRegistry calls;
  std::atomic<int> ended = 0;
  for (int i = 0; i < 8; ++i) {
    EXPECT_OK(calls.Spawn([&](const std::stop_token& stop) {
      absl::Notification stopped;
      const std::stop_callback wake(stop, [&] { stopped.Notify(); });
      stopped.WaitForNotification();
      ++ended;
    }));
  }
  calls.Close();
  EXPECT_EQ(ended, 8);
  EXPECT_TRUE(CallRegistry::Call(calls, {}).stop().stop_requested());
}

TEST(CallRegistry, CancellingDoesAWaitingCallOnceWithItsTokenStopped) {
  CallRegistry calls;
  std::vector<bool> stopped;
  const auto work = [&](const std::stop_token& stop) {
    stopped.push_back(stop.stop_requested());
  };
  const auto first = calls.Defer({.id = "1"}, work);
  const auto second = calls.Defer({.id = "2"}, work);
  EXPECT_EQ(calls.Cancel([](const CallRegistry::Label& label) {
    return label.id == "1";
  }),
            1);
  first();
  second();
  EXPECT_THAT(stopped, testing::ElementsAre(true, false));
  EXPECT_EQ(calls.Cancel([](const CallRegistry::Label&) { return true; }), 0);
}

}  // namespace
}  // namespace bailiff
