#include <thread>

#include "base/file.h"
#include "base/win32.h"
#include "services/jobs/live/channel.h"
#include "services/jobs/live/job_input.h"
#include "services/jobs/live/waiting.h"
#include "tests/support/matchers.h"
#include "tests/support/scratch.h"

namespace bailiff::jobs {
namespace {

absl::Time Patiently() { return absl::Now() + absl::Seconds(30); }

Channel AcceptOne(ChannelListener& listener) {
  EXPECT_OK(AwaitReady(listener.native(), Readiness::kRead, Patiently(), {}));
  return listener.Accept().value();
}

TEST(Channel, CarriesMoreThanItsBufferAndThenShowsTheEnd) {
  ASSERT_OK_AND_ASSIGN(auto ends, Channel::SocketPair());
  Channel reader(std::move(ends.first));
  v1::WriteInputRequest sent;
  v1::WriteInputRequest got;
  sent.set_data(std::string(1 << 20, 'x'));
  EXPECT_TRUE(
      absl::IsDeadlineExceeded(reader.Receive(got, absl::InfinitePast())));
  {
    const std::jthread writer([&] {
      EXPECT_OK(Channel(std::move(ends.second)).Send(sent, Patiently()));
    });
    EXPECT_OK(reader.Receive(got, Patiently()));
  }
  EXPECT_TRUE(got.data() == sent.data());
  EXPECT_TRUE(reader.PeerHasGone());
  EXPECT_TRUE(absl::IsUnavailable(reader.Receive(got, Patiently())));
}

TEST(Channel, AWaitEndsOnAStopOrAHangUp) {
  ASSERT_OK_AND_ASSIGN(auto ends, Channel::SocketPair());
  Channel one(std::move(ends.first));
  const Channel other(std::move(ends.second));
  v1::WriteInputRequest got;
  std::jthread stopped([&](const std::stop_token& stop) {
    EXPECT_TRUE(absl::IsCancelled(one.Receive(got, Patiently(), stop)));
  });
  stopped.request_stop();
  stopped.join();
  const std::jthread waiter(
      [&] { EXPECT_TRUE(absl::IsUnavailable(one.Receive(got, Patiently()))); });
  EXPECT_FALSE(other.PeerHasGone());
  one.HangUp();
  EXPECT_TRUE(other.PeerHasGone());
}

TEST(Channel, ServesMoreCallersThanWindowsCanWaitFor) {
  const Scratch scratch;
  ASSERT_OK_AND_ASSIGN(auto listener, ChannelListener::Open(scratch / "s"));
  std::vector<Channel> callers;
  std::vector<Channel> served;
  std::vector<Handle::Native> handles;
  while (callers.size() < MAXIMUM_WAIT_OBJECTS + 2) {
    callers.push_back(Channel::Connect(scratch / "s").value());
    handles.push_back(served.emplace_back(AcceptOne(listener)).native());
  }
  ASSERT_OK(callers.back().Send(v1::Job(), Patiently()));
  std::vector<bool> expected(handles.size());
  expected.back() = true;
  EXPECT_EQ(AwaitAnyReadable(handles), expected);
}

TEST(Channel, TrustsOnlyTheProcessThatListened) {
  const Scratch scratch;
  {
    ASSERT_OK_AND_ASSIGN(auto listener, ChannelListener::Open(scratch / "s"));
    // As if an earlier process with this one's id had written it.
    scratch.Write("stale", scratch.Read("s") + "0");
    EXPECT_TRUE(absl::IsNotFound(Channel::Connect(scratch / "stale").status()));
    EXPECT_TRUE(absl::IsNotFound(
        ChannelListener::Kill(scratch / "stale", Patiently())));
  }
  EXPECT_TRUE(absl::IsNotFound(Channel::Connect(scratch / "s").status()));
}

TEST(Threads, EveryDetachedOneRuns) {
  ASSERT_OK_AND_ASSIGN(const Doorbell ran, Doorbell::Create());
  for (int i = 0; i < 1500; ++i) {
    std::thread([&] { ran.Ring(); }).detach();
    ASSERT_OK(AwaitReady(ran.native(), Readiness::kRead, Patiently(), {}));
    ran.Clear();
  }
}

TEST(JobInput, NeverWaitsForTheReaderAndLosesNothing) {
  ASSERT_OK_AND_ASSIGN(Pipe pipe, Pipe::Create());
  JobInput input(std::move(pipe.write), false, nullptr, "first");
  v1::WriteInputRequest request;
  request.set_data(std::string(300'000, 'x') + "last");
  request.set_close(true);
  ASSERT_OK(input.Write(request));
  EXPECT_TRUE(ReadToEnd(pipe.read, 1 << 20).value_or("") ==
              "first" + request.data());
}

}  // namespace
}  // namespace bailiff::jobs
