#include <fcntl.h>
#include <unistd.h>

#include <future>
#include <random>

#include "base/file.h"
#include "base/utf8.h"
#include "tests/harness/runner_test_base.h"

namespace bailiff {
namespace {

using testing::HasSubstr;

class Streams : public RunnerTestBase {};

TEST_F(Streams, ComeAsExactBytesAndAsValidText) {
  const v1::RunResult result =
      RunText(R"(printf 'a\377\0b'; echo é >&2; exit 3)");
  EXPECT_EQ(result.exit_code(), 3);
  EXPECT_EQ(result.standard_output().data(), std::string("a\xFF\0b", 4));
  EXPECT_EQ(result.standard_output().text(), std::string("a\uFFFD\0b", 6));
  EXPECT_EQ(result.standard_output().total_bytes(), 4U);
  EXPECT_FALSE(result.standard_output().truncated());
  EXPECT_EQ(result.standard_error().text(), "é\n");
}

TEST_F(Streams, KeepTheirHeadsAndTailsWithinOneAllowance) {
  std::string numbers;
  for (int i = 1; i <= 100'000; ++i) absl::StrAppend(&numbers, i, "\n");
  scratch_.Write("ws/numbers", numbers);
  const auto runner = MakeRunner(kAllowAll);
  std::mt19937 random(1);
  const auto size = [&] { return random() % (1U << random() % 20); };
  for (int round = 0; round < 40; ++round) {
    const size_t keep = size();
    const size_t sizes[] = {size(), size()};
    v1::RunRequest request = Shell(absl::StrCat(
        "head -c ", sizes[0], " numbers; head -c ", sizes[1], " numbers >&2"));
    request.mutable_limits()->set_keep_output_bytes(keep);
    const v1::RunResult result = Finish(*runner, request);
    const v1::Output outputs[] = {result.standard_output(),
                                  result.standard_error()};
    EXPECT_EQ(outputs[0].data().size() + outputs[1].data().size(),
              std::min(keep, sizes[0] + sizes[1]));
    for (const size_t i : {0, 1}) {
      const std::string& data = outputs[i].data();
      const size_t tail = data.size() - outputs[i].head_bytes();
      EXPECT_EQ(outputs[i].total_bytes(), sizes[i]);
      EXPECT_EQ(outputs[i].truncated(), data.size() < sizes[i]);
      EXPECT_TRUE(data == numbers.substr(0, outputs[i].head_bytes()) +
                              numbers.substr(sizes[i] - tail, tail));
    }
  }
}

TEST_F(Streams, MarkAGapWithoutBreakingACharacter) {
  EXPECT_EQ(RunText("printf '€€€€€€'", "limits { keep_output_bytes: 8 }")
                .standard_output()
                .text(),
            "€\n[... 12 bytes left out ...]\n€");
}

TEST_F(Streams, EndTheRunAtTheLimitOverBoth) {
  const std::string limit = "limits { max_output_bytes: 1000 }";
  const v1::RunResult result = RunText("head -c 600 /dev/zero >&2; yes", limit);
  EXPECT_THAT(result,
              EndedAs(v1::RunResult::OUTPUT_LIMIT, v1::OUTPUT_SIZE_LIMIT));
  EXPECT_EQ(result.standard_output().total_bytes() +
                result.standard_error().total_bytes(),
            1000U);
  EXPECT_EQ(RunText("head -c 1000 /dev/zero", limit).outcome(),
            v1::RunResult::EXITED);
  EXPECT_EQ(RunText("head -c 1001 /dev/zero", limit).outcome(),
            v1::RunResult::OUTPUT_LIMIT);
}

TEST_F(Streams, ReachAListenerInOrderAndInWholeCharacters) {
  std::vector<v1::OutputChunk> chunks;
  // The first half of the character is read before the second is written.
  const v1::RunResult result = Finish(
      *MakeRunner(kAllowAll),
      Shell(R"(printf 'a\342\202'; until test -e seen; do sleep 0.01; done
               printf '\254'; echo e >&2; yes € | head -n 300000 > many
               cat many; printf '\342')"),
      {.listener = [&](const v1::OutputChunk& chunk) {
        if (chunks.empty()) scratch_.Write("ws/seen", "");
        chunks.push_back(chunk);
        return absl::OkStatus();
      }});
  std::string out;
  for (size_t i = 0; i < chunks.size(); ++i) {
    EXPECT_EQ(chunks[i].sequence(), i + 1);
    EXPECT_EQ(IsValidUtf8(chunks[i].data()), i + 1 < chunks.size());
    if (chunks[i].stream() == v1::STDOUT) out += chunks[i].data();
  }
  EXPECT_TRUE(out == "a€" + scratch_.Setup("cat many") + "\342");
  EXPECT_EQ(result.standard_output().total_bytes(), out.size());
}

TEST_F(Streams, WaitForAListenerAndEndIfItStalls) {
  std::promise<void> release;
  const v1::RunResult result = Finish(
      *MakeRunner(
          absl::StrCat(kAllowAll, "limits { listener_timeout_ms: 700 }")),
      Shell("head -c 50000000 /dev/zero && touch canary"),
      {.listener = [released = release.get_future().share()](const auto&) {
        released.wait();
        return absl::OkStatus();
      }});
  release.set_value();
  EXPECT_THAT(result,
              EndedAs(v1::RunResult::LISTENER_FAILED, v1::LISTENER_STALLED));
  EXPECT_LT(result.standard_output().total_bytes(), 25'000'000U);
  EXPECT_FALSE(scratch_.Exists("ws/canary"));
}

TEST_F(Streams, EndTheRunIfTheListenerFails) {
  const v1::RunResult result = Finish(
      *MakeRunner(kAllowAll), Shell("echo x; sleep 100"),
      {.listener = [](const auto&) { return absl::DataLossError("full"); }});
  EXPECT_THAT(result,
              EndedAs(v1::RunResult::LISTENER_FAILED, v1::LISTENER_ERROR));
  EXPECT_THAT(result.message(), HasSubstr("full"));
  EXPECT_EQ(result.standard_output().data(), "x\n");
}

TEST_F(Streams, GiveTheLatestLineAsProgress) {
  EXPECT_THAT(
      Finish(
          *MakeRunner(kAllowAll),
          Shell(
              R"(printf '10%%\r20%%'; until test -e seen; do sleep 0.01; done)"),
          {.progress =
               [&](absl::string_view line) {
                 if (line == "20%") scratch_.Write("ws/seen", "");
               }}),
      Printed("10%\r20%"));
}

TEST_F(Streams, ReadNothingUnlessGiven) {
  EXPECT_THAT(RunText("readlink /proc/self/fd/0; cat"), Printed("/dev/null\n"));
  const auto runner = MakeRunner(kAllowAll);
  v1::RunRequest request = Shell("wc -c");
  for (const size_t size : {0, 3'000'000}) {
    request.set_stdin_bytes(std::string(size, 'x'));
    EXPECT_THAT(Finish(*runner, request), Printed(absl::StrCat(size, "\n")));
  }
  request.set_command("head -c 1");
  EXPECT_THAT(Finish(*runner, request), Printed("x"));
}

TEST_F(Streams, ReadAHostsFileWithoutHoldingIt) {
  ASSERT_OK_AND_ASSIGN(const Handle file,
                       OpenRegularFile(scratch_.Write("out/input", "a\nb\n")));
  EXPECT_THAT(
      Finish(
          *MakeRunner(kAllowAll),
          Shell(
              "read line; echo $line; chmod 0 /dev/stdin; test -p /dev/stdin"),
          {.input = file.get()}),
      Printed("a\n"));
  EXPECT_EQ(Stat(file)->permissions, 0644U);
  EXPECT_THAT(ReadToEnd(file, 9), IsOkAndHolds("b\n"));
}

TEST_F(Streams, CannotWriteToOrRewindWhatTheHostReads) {
  const auto runner = MakeRunner(kAllowAll);
  const v1::RunRequest with_copy = Shell(
      "exec 9<&0; read line; echo $line; echo canary canary | "
      "dd of=/proc/self/fd/9 oflag=nonblock status=none; true");

  ASSERT_OK_AND_ASSIGN(Pipe pipe, Pipe::Create());
  ASSERT_OK(WriteAll(pipe.write.get(), "a\nb\nc\n"));
  EXPECT_THAT(Finish(*runner, Shell("read line; echo $line"),
                     {.input = pipe.read.get()}),
              Printed("a\n"));
  EXPECT_THAT(Finish(*runner, with_copy, {.input = pipe.read.get()}),
              Printed("b\n"));
  pipe.write.Close();
  EXPECT_THAT(ReadToEnd(pipe.read, 99), IsOkAndHolds(testing::EndsWith("c\n")));

  ASSERT_OK_AND_ASSIGN(const Handle file,
                       OpenRegularFile(scratch_.Write(
                           "out/input", "already read by the host\nb\n")));
  lseek(file.get(), 25, SEEK_SET);
  EXPECT_THAT(Finish(*runner, with_copy, {.input = file.get()}),
              Printed("b\n"));
  EXPECT_GE(lseek(file.get(), 0, SEEK_CUR), 25);
}

TEST_F(Streams, ReadALongPipeWhole) {
  std::string numbers;
  for (int i = 0; i < 200'000; ++i) absl::StrAppend(&numbers, i, "\n");
  scratch_.Write("ws/numbers", numbers);
  ASSERT_OK_AND_ASSIGN(Pipe pipe, Pipe::Create());
  const std::jthread writer([&numbers, end = std::move(pipe.write)] {
    EXPECT_OK(WriteAll(end.get(), numbers));
  });
  EXPECT_THAT(Finish(*MakeRunner(kAllowAll), Shell("cmp - numbers"),
                     {.input = pipe.read.get()}),
              Printed(""));
  pipe.read.Close();
}

}  // namespace
}  // namespace bailiff
