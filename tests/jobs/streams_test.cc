#include <random>

#include "tests/jobs/job_site.h"

namespace bailiff {
namespace {

using testing::ElementsAre;

using Streams = EitherKind;
INSTANTIATE_TEST_SUITE_P(Detached, Streams, testing::Bool());

std::string RandomBytes(size_t size) {
  std::mt19937 random(7);
  std::string bytes(size, '\0');
  for (char& byte : bytes) byte = static_cast<char>(random());
  return bytes;
}

TEST_P(Streams, BothComeInTheirOrderAndCanBeSearched) {
  JobHost host(scratch_);
  const std::string id = host.Start(
      "for i in 1 2 3; do echo out$i; read; echo err$i >&2; read; done",
      Kind() + "open_input: true");
  const auto read = [&](const std::string& more) {
    return host->ReadOutput(About(id, "stream: BOTH " + more)).value();
  };
  for (int line = 0; line < 6; ++line) {
    const auto found =
        read(absl::StrCat("pattern: '^", line % 2 == 0 ? "out" : "err",
                          line / 2 + 1, "$' wait_ms: ", kAmpleMs));
    ASSERT_EQ(found.lines_size(), 1);
    EXPECT_EQ(found.lines(0).offset(), 5 * line);
    host.Type(id, "\n");
  }
  host.Wait(id);
  const std::string all = "out1\nerr1\nout2\nerr2\nout3\nerr3\n";
  for (size_t offset = 0; offset <= all.size(); ++offset) {
    EXPECT_EQ(read(absl::StrCat("max_bytes: 12 offset: ", offset)).data(),
              all.substr(offset, 12));
  }
  const auto end = read("last_lines: 3");
  EXPECT_EQ(end.data(), "err2\nout3\nerr3\n");
  EXPECT_EQ(end.spans(0).stream(), v1::STDERR);
  EXPECT_EQ(end.job().state(), v1::Job::SUCCEEDED);
  EXPECT_THAT(host->Tail(About(id, "stream: BOTH lines: 2")).value().lines(),
              ElementsAre("out3", "err3"));

  const auto around = read("pattern: 'err2' context_lines: 1");
  ASSERT_EQ(around.lines_size(), 3);
  EXPECT_EQ(around.lines(0).text(), "out2");
  EXPECT_EQ(around.lines(2).text(), "out3");
  EXPECT_EQ(read("pattern: 'err' max_bytes: 1").next_offset(), 10);
  EXPECT_THAT(host->ReadOutput(About(id, "pattern: '['")),
              FailsWith("pattern is not an RE2 expression"));
}

TEST_P(Streams, OutputIsExactAndReadInBoundedChunks) {
  const std::string bytes = RandomBytes((1 << 20) + 10);
  scratch_.Write("ws/data", bytes);
  JobHost host(scratch_);
  const std::string id = host.Start("cat data; printf err >&2", Kind());
  EXPECT_TRUE(host.Output(id) == bytes);
  EXPECT_EQ(host.Output(id, v1::STDERR), "err");

  ASSERT_OK_AND_ASSIGN(auto chunk,
                       host->ReadOutput(About(id, "max_bytes: 99999999")));
  EXPECT_EQ(chunk.next_offset(), 1 << 20);
  EXPECT_EQ(chunk.total_bytes(), bytes.size());
  EXPECT_FALSE(chunk.complete());
  ASSERT_OK_AND_ASSIGN(chunk, host->ReadOutput(About(id, "offset: 1048576")));
  EXPECT_EQ(chunk.data(), bytes.substr(1 << 20));
  EXPECT_TRUE(chunk.complete());
  EXPECT_THAT(host->ReadOutput(About(id, "offset: 9999999")),
              FailsWith("past the stream"));
}

TEST_P(Streams, TextSurvivesAnyChunking) {
  JobHost host(scratch_);
  const std::string id = host.Start(
      R"(printf '\033]0;title\a\033[1m\303\251\033[0m\n1%%\r2%%\nend')",
      Kind());
  EXPECT_EQ(host.Wait(id).last_line(), "end");
  v1::ReadOutputRequest request = About(id, "max_bytes: 1 text: true");
  std::string text;
  for (bool complete = false; !complete;) {
    ASSERT_OK_AND_ASSIGN(const auto chunk, host->ReadOutput(request));
    text += chunk.text();
    complete = chunk.complete();
    request.set_offset(chunk.next_offset());
  }
  EXPECT_EQ(text, "é\n1%\n2%\nend");
  ASSERT_OK_AND_ASSIGN(const auto tail, host->Tail(About(id, "lines: 2")));
  EXPECT_THAT(tail.lines(), ElementsAre("2%", "end"));
  EXPECT_EQ(host.Output(id).substr(tail.offset()), "1%\r2%\nend");
}

TEST_P(Streams, InputArrivesWholeInOrderAndOnce) {
  JobHost host(scratch_);
  const std::string id =
      host.Start("until test -e go; do sleep 0.01; done; cat",
                 Kind() + "open_input: true run { stdin_bytes: 'first ' }");
  const std::string bytes = RandomBytes(1 << 20);
  host.Type(id, bytes);
  const v1::WriteInputRequest last =
      About(id, "data: ' last' request_id: 'w' close: true");
  EXPECT_FALSE(host->WriteInput(last).value().reused());
  EXPECT_TRUE(host->WriteInput(last).value().reused());
  EXPECT_THAT(host->WriteInput(About(id, "data: 'x' request_id: 'w'")),
              FailsWith("other input"));
  EXPECT_THAT(host->WriteInput(About(id, "data: 'x'")), FailsWith("closed"));
  scratch_.Write("ws/go", "");
  EXPECT_TRUE(host.Output(id) == "first " + bytes + " last");
  EXPECT_THAT(host->WriteInput(About(id)), FailsWith("has ended"));
}

TEST_P(Streams, InputThatCannotBeTakenIsRefused) {
  JobHost host(scratch_);
  EXPECT_EQ(host.Output(host.Start("cat", Kind())), "");
  EXPECT_EQ(host.Output(host.Start("cat", Kind() + "run { stdin_bytes: 'x' }")),
            "x");
  EXPECT_THAT(host->WriteInput(About(host.Start("sleep 99", Kind()))),
              FailsWith("open_input"));

  const std::string deaf = host.Start("sleep 99", Kind() + "open_input: true");
  v1::WriteInputRequest write = About(deaf);
  write.mutable_data()->resize(1 << 20);
  for (int i = 0; i < 16; ++i) ASSERT_OK(host->WriteInput(write));
  EXPECT_THAT(host->WriteInput(write), FailsWith("not reading"));
  write.mutable_data()->push_back('x');
  EXPECT_THAT(host->WriteInput(write), FailsWith("at most 1 MiB"));
  EXPECT_THAT(host->InterruptTerminal(About(deaf)), FailsWith("no terminal"));
  EXPECT_EQ(host.Stop(deaf).state(), v1::Job::STOPPED);
}

JobListener Into(const Collected<v1::JobEvent>& events) {
  return [events](const v1::JobEvent& event) {
    events.Add(event);
    return absl::OkStatus();
  };
}

std::vector<v1::JobEvent> EventsOf(Jobs& jobs,
                                   const v1::SubscribeRequest& request) {
  const Collected<v1::JobEvent> events;
  EXPECT_OK(jobs.Subscribe(request, Into(events)).value()->Wait({}));
  return events.all();
}

TEST_P(Streams, EventsComeInOrderAndCanBeResumed) {
  JobHost host(scratch_);
  const std::string id = host.Start("seq 30000; echo err >&2", Kind());
  const std::vector<v1::JobEvent> events = EventsOf(*host, About(id));
  ASSERT_GE(events.size(), 4);
  EXPECT_EQ(events.front().kind(), v1::JobEvent::STARTED);
  EXPECT_EQ(events.back().job().state(), v1::Job::SUCCEEDED);
  std::map<v1::Stream, std::string> data;
  for (size_t i = 0; i < events.size(); ++i) {
    EXPECT_EQ(events[i].sequence(), i + 1);
    EXPECT_EQ(events[i].offset(), data[events[i].stream()].size());
    data[events[i].stream()] += events[i].data();
  }
  EXPECT_TRUE(data[v1::STDOUT] == host.Output(id));
  EXPECT_EQ(data[v1::STDERR], "err\n");

  v1::SubscribeRequest resume = About(id, "after_sequence: 2");
  resume.set_series(events[1].series());
  const std::vector<v1::JobEvent> rest = EventsOf(*host, resume);
  ASSERT_EQ(rest.size(), events.size() - 2);
  EXPECT_TRUE(rest[0].DebugString() == events[2].DebugString());
  resume.set_series("other");
  EXPECT_THAT(host->Subscribe(resume, Into({})), FailsWith("another runner"));
}

TEST_P(Streams, ProgressFollowsTheLatestLineWithoutFlooding) {
  JobHost host(scratch_);
  const absl::Time start = absl::Now();
  host.Start(
      R"(for i in $(seq 30); do printf '\r%s' $i; sleep 0.01; done; sleep 99)",
      Kind());
  const Collected<std::string> lines;
  ASSERT_OK_AND_ASSIGN(const auto subscription,
                       host->Subscribe({}, [lines](const v1::JobEvent& event) {
                         if (event.kind() == v1::JobEvent::PROGRESS)
                           lines.Add(event.line());
                         return absl::OkStatus();
                       }));
  ASSERT_TRUE(Eventually(
      [&] { return !lines.all().empty() && lines.all().back() == "30"; }));
  EXPECT_LE(lines.all().size(),
            1 + (absl::Now() - start) / absl::Milliseconds(250));
}

TEST_P(Streams, OverlappingJobsAreTotalled) {
  JobHost host(scratch_);
  const Collected<v1::JobEvent> events;
  ASSERT_OK_AND_ASSIGN(const auto subscription,
                       host->Subscribe({}, Into(events)));
  host.Wait(host.Start("true", Kind()));
  const std::string slow = host.Start("sleep 99", Kind());
  host.Wait(host.Start("false", Kind()));
  host.Stop(slow);
  ASSERT_TRUE(Eventually([&] {
    return !events.all().empty() &&
           events.all().back().kind() == v1::JobEvent::ALL_FINISHED;
  }));
  const v1::JobEvent last = events.all().back();
  ASSERT_EQ(last.totals_size(), 2);
  EXPECT_THAT(last.totals(0).ShortDebugString(),
              testing::EndsWith("state: FAILED count: 1"));
  EXPECT_THAT(last.totals(1).ShortDebugString(),
              testing::EndsWith("state: STOPPED count: 1"));
}

TEST_F(JobSite, BadSubscribersHarmNobodyAndAreReported) {
  const Collected<absl::Status> reports;
  JobHost host(scratch_, kAllowAll,
               {.diagnostics = [reports](const auto& s) { reports.Add(s); },
                .callback_timeout = absl::Seconds(1)});
  ASSERT_OK_AND_ASSIGN(const auto failing,
                       host->Subscribe({}, [](const v1::JobEvent&) {
                         return absl::InternalError("broken");
                       }));
  ASSERT_OK_AND_ASSIGN(const auto stalled,
                       host->Subscribe({}, [reports](const v1::JobEvent&) {
                         Eventually([&] { return reports.all().size() == 2; });
                         return absl::OkStatus();
                       }));
  const std::string id = host.Start("echo x");
  EXPECT_EQ(EventsOf(*host, About(id)).back().job().state(),
            v1::Job::SUCCEEDED);
  EXPECT_THAT(failing->Wait({}), FailsWith("broken"));
  EXPECT_THAT(stalled->Wait({}), FailsWith("did not answer within 1s"));
  EXPECT_THAT(reports.all(),
              testing::UnorderedElementsAre(FailsWith("broken"),
                                            FailsWith("did not answer")));
}

TEST_F(JobSite, ANewRunnerReplaysAJobsEvents) {
  const std::string id = JobHost(scratch_).Start("echo x", "detached: true");
  Jobs later({.state_directory = scratch_.MakeHost().StateDirectory()});
  ASSERT_OK(later.WaitJob(About(id)));
  const std::vector<v1::JobEvent> events = EventsOf(later, About(id));
  ASSERT_EQ(events.size(), 3);
  EXPECT_EQ(events[1].data(), "x\n");
}

}  // namespace
}  // namespace bailiff
