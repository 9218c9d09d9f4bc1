#include "sandbox/linux/wire/channel.h"

#include <fcntl.h>

#include <thread>

#include "base/file.h"
#include "tests/support/matchers.h"
#include "tests/support/scratch.h"

namespace bailiff {
namespace {

class ChannelTest : public testing::Test {
 protected:
  ChannelTest() { std::tie(near_, far_) = Channel::CreatePair().value(); }

  absl::Status ReceiveAfter(absl::string_view bytes) {
    EXPECT_OK(WriteAll(near_.descriptor(), bytes));
    near_.Shutdown();
    wire::Failure message;
    return far_.Receive(message).status();
  }

  Channel near_;
  Channel far_;
};

TEST_F(ChannelTest, CarriesAMessageLargerThanTheSocketsBuffer) {
  const absl::Status sent = absl::NotFoundError(std::string(4 << 20, 'x'));
  const std::jthread sender([&] { EXPECT_OK(near_.SendReply(sent)); });
  EXPECT_TRUE(far_.ReceiveReply().status() == sent);
}

TEST_F(ChannelTest, CarriesADescriptorThatNoCommandWillInherit) {
  const Scratch scratch;
  const std::string path = scratch.Write("f", "canary");
  ASSERT_OK(near_.SendReply(Handle(open(path.c_str(), O_RDONLY | O_CLOEXEC))));
  ASSERT_OK_AND_ASSIGN(const Handle file, far_.ReceiveReply());
  EXPECT_THAT(ReadToEnd(file, 100), IsOkAndHolds("canary"));
  EXPECT_EQ(fcntl(file.get(), F_GETFD), FD_CLOEXEC);
}

TEST_F(ChannelTest, SendsNoMoreDescriptorsThanItHasRoomFor) {
  EXPECT_THAT(near_.Send(wire::Reply(), std::vector(9, near_.descriptor())),
              FailsWith("too large"));
}

TEST_F(ChannelTest, TakesNoAnnouncedSizeOnTrust) {
  EXPECT_THAT(ReceiveAfter("\xff\xff\xff\xff"), FailsWith("too large"));
}

TEST_F(ChannelTest, TakesHalfAMessageForAClose) {
  const std::string frame =
      Channel::Frame(ToFailure(absl::NotFoundError("abc")));
  EXPECT_TRUE(
      absl::IsOutOfRange(ReceiveAfter(frame.substr(0, frame.size() - 1))));
  EXPECT_TRUE(absl::IsOutOfRange(far_.Send(wire::Reply())));
}

TEST_F(ChannelTest, RefusesAMalformedMessage) {
  std::string frame = Channel::Frame(ToFailure(absl::NotFoundError("abc")));
  frame[sizeof(uint32_t)] = '\xff';
  EXPECT_THAT(ReceiveAfter(frame), FailsWith("malformed"));
}

TEST(WireFailure, IsNeverASuccess) {
  EXPECT_EQ(ToStatus(wire::Failure()).code(), absl::StatusCode::kInternal);
}

}  // namespace
}  // namespace bailiff
