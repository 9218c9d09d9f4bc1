// What the official client would never send, and what it cannot show.

#include <set>
#include <string>
#include <thread>

#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "base/handle.h"
#include "base/json/object.h"
#include "base/json/value.h"
#include "re2/re2.h"
#include "serve/mcp/excerpt.h"
#include "serve/mcp/results.h"
#include "serve/mcp/server.h"
#include "serve/mcp/tool_calls.h"
#include "serve/mcp/tools.h"
#include "serve/methods.h"
#include "tests/support/matchers.h"
#include "tests/support/scratch.h"

namespace bailiff::serve::mcp {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

constexpr char kStatelessMeta[] =
    R"("_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28",)"
    R"("io.modelcontextprotocol/clientCapabilities":{"elicitation":{}}})";

class McpTest : public testing::Test {
 protected:
  void Start(absl::string_view more_policy = "",
             Listing listing = Listing::kAll) {
    const auto policy = Policy::Parse(absl::StrCat(
        R"(version: 1 rule { verdict: ALLOW program: "sleep" }
           rule { verdict: ASK program: "touch" })",
        more_policy));
    ASSERT_TRUE(policy.ok()) << policy.status();
    server_ = std::jthread(
        [this, listing, policy = *policy](const std::stop_token& stop) {
          const ServerOptions options{
              .service = {.runner = {.workspace = scratch_ / "ws",
                                     .prepared_sandboxes = 0,
                                     .host = scratch_.MakeHost()},
                          .max_concurrent_runs = 2 * kMaxParkedCalls},
              .input = to_server_.read.get(),
              .output = from_server_.write.get(),
              .listing = listing};
          EXPECT_EQ(Serve(policy, options, stop), absl::OkStatus());
          from_server_.write.Close();
        });
  }

  void Send(absl::string_view line) {
    EXPECT_TRUE(
        WriteAll(to_server_.write.get(), absl::StrCat(line, "\n")).ok());
  }

  // Empty once the server has ended.
  std::string Next() {
    std::string buffer(1 << 16, '\0');
    while (unread_.find('\n') == unread_.npos) {
      const size_t count =
          ReadSome(from_server_.read.get(), buffer).value_or(0);
      if (count == 0) return "";
      unread_.append(buffer, 0, count);
    }
    std::string line = unread_.substr(0, unread_.find('\n'));
    unread_.erase(0, line.size() + 1);
    return line;
  }

  std::string Ask(absl::string_view method, absl::string_view params = "") {
    Send(absl::StrCat(R"({"jsonrpc":"2.0","id":)", ++last_id_, R"(,"method":")",
                      method, R"(","params":{)", params, "}}"));
    return Next();
  }

  std::string Touch(absl::string_view file, absl::string_view more = "") {
    return Ask("tools/call",
               absl::StrCat(R"("name":"run","arguments":{"argv":["touch",")",
                            file, R"("]},)", more, kStatelessMeta));
  }

  std::string Use(absl::string_view tool, absl::string_view arguments) {
    json::Value reply;
    EXPECT_OK(json::Parse(
        Ask("tools/call", absl::StrCat(R"("name":")", tool,
                                       R"(","arguments":{)", arguments, "}")),
        reply));
    return reply.children.at(2)
        .Find("content")
        ->children.at(0)
        .Find("text")
        ->text;
  }

  static std::string Captured(const std::string& text, const char* pattern) {
    std::string found;
    EXPECT_TRUE(RE2::PartialMatch(text, pattern, &found)) << text;
    return found;
  }

  // The params that answer an `input_required` result.
  static std::string Answering(const std::string& line,
                               absl::string_view action) {
    json::Value message;
    EXPECT_TRUE(json::Parse(line, message).ok());
    const json::Value& result = message.children.at(2);
    return absl::StrCat(R"("requestState":")", result.children.at(1).text,
                        R"(","inputResponses":{")",
                        result.children.at(0).children.at(0).name,
                        R"(":{"action":")", action, R"("}},)");
  }

  Scratch scratch_;
  Pipe to_server_ = *Pipe::Create();
  Pipe from_server_ = *Pipe::Create();
  std::string unread_;
  int last_id_ = 0;
  std::jthread server_;
};

TEST(McpResults, APageOfLongMatchesKeepsEachOne) {
  auto page = std::make_unique<v1::SearchPage>();
  for (int line = 1; line <= 20; ++line) {
    v1::SearchMatch& match = *page->add_matches();
    match.set_path("f");
    match.set_line(line);
    match.set_text(std::string(1000, 'x'));
  }
  const std::string text =
      Present(std::move(page), *Policy::Parse("version: 1"), 4096).text;
  for (int line = 1; line <= 20; ++line) {
    EXPECT_THAT(text, HasSubstr(absl::StrCat("f:", line, ": x")));
  }
}

TEST_F(McpTest, FilesReadBriefly) {
  scratch_.Setup(
      "git init -q; echo '*.map' > .gitignore; touch {1..200}.map; seq 3 > f; "
      "printf 'GIF89a\\1\\0\\1\\0\\0\\0' > dot");
  Start();
  const auto call = [&](absl::string_view tool, absl::string_view arguments) {
    return Ask("tools/call",
               absl::StrCat(R"("name":")", tool, R"(","arguments":{)",
                            arguments, "},", kStatelessMeta));
  };
  EXPECT_THAT(
      call("search", R"("pattern":"2","contextLines":1)"),
      HasSubstr(
          R"("f\n1- 1\n2: 2\n3- 3\n[Not searched: 1 for includeHidden (.git); 1 binary (dot); 200 ignored by git (1.map, 10.map, 100.map, ...).]")"));
  EXPECT_THAT(
      call("read_file", R"("path":"f","lineCount":2)"),
      HasSubstr(
          R"("1\t1\n2\t2\n[The file has 3 lines. Read on with firstLine 3.]")"));
  EXPECT_THAT(
      call("read_file", R"("path":"dot")"),
      HasSubstr(
          R"({"type":"image","data":"R0lGODlhAQABAAAA","mimeType":"image/gif"})"));
  EXPECT_THAT(call("apply_patch", R"("patch":"--- f\n+++ g\n@@\n-3\n")"),
              HasSubstr(R"("Renamed f to g\n@@ -1,3 +1,2 @@\n 1\n 2\n-3")"));
}

TEST_F(McpTest, ReadsTextThatHasAnInvalidByte) {
  scratch_.Write("ws/f", "caf\xe9\n" + std::string(1000, 'x') + "end\n");
  Start();
  EXPECT_THAT(
      Ask("tools/call",
          absl::StrCat(R"("name":"read_file","arguments":{"path":"f"},)",
                       kStatelessMeta)),
      AllOf(HasSubstr("xend"), HasSubstr("not valid UTF-8")));
}

TEST_F(McpTest, TheCoreListIsSmallAndTheRestStillWorks) {
  Start("undo { enabled: true }", Listing::kCore);
  const std::string list = Ask("tools/list");
  EXPECT_LT(list.size(), 10'000);
  EXPECT_THAT(list, AllOf(HasSubstr(R"("name":"use_terminal")"),
                          Not(HasSubstr(R"("name":"tail_output")"))));
  const std::string id = Captured(
      Use("start_job", R"("run":{"command":"echo died >&2"},"waitMs":30000)"),
      R"(^Job (\w+))");
  EXPECT_THAT(Use("tail_output", R"("jobId":")" + id + "\""),
              testing::StartsWith("died\n"));
}

TEST_F(McpTest, AJobThatDiesShowsWhy) {
  Start();
  const std::string job = absl::StrCat(
      R"("jobId":")",
      Captured(Use("start_job",
                   R"("command":"echo died >&2; exit 3","waitMs":30000)"),
               R"(^Job (\w+))"),
      "\"");
  EXPECT_EQ(Use("read_output", job),
            "died\n[The job has ended. Exit status 3]");
  EXPECT_EQ(Use("read_output", job + R"(,"lastLines":1,"offset":1)"),
            "give offset or lastLines, not both");
  EXPECT_THAT(
      Use("start_job", R"("comand":"x")"),
      HasSubstr("comand is not a field of start_job, which has argv, command"));
  EXPECT_THAT(Use("start_job", R"("command":1)"),
              testing::StartsWith("arguments.command must"));
}

TEST_F(McpTest, WhatARunLeavesOutCanBeReadAndSearched) {
  Start(R"(rule { verdict: ALLOW program: "seq" })");
  EXPECT_EQ(Use("run", R"("command":"echo 1; echo 2 >&2; echo 3")"),
            "Exit status 0\n[output]\n1\n2\n3");
  const std::string shown = Use("run", R"("command":"seq 300000")");
  const std::string run =
      absl::StrCat(R"("jobId":")", Captured(shown, R"(jobId "(\w+))"), "\",");
  const int last = std::stoi(Captured(shown, R"((\d+)\n\[\.\.\. )"));
  EXPECT_THAT(Use("read_output",
                  run + R"("offset":)" + Captured(shown, R"(offset (\d+))")),
              testing::StartsWith(absl::StrCat(last + 1, "\n")));
  EXPECT_THAT(Use("read_output", run + R"("pattern":"^150000$")"),
              HasSubstr("\n938888: 150000\n"));
}

TEST_F(McpTest, ARefusalTakesAFewLines) {
  Start(R"(extends: "builtin:dev")");
  const std::string refusal = Use("run", R"("command":"ls; pwd; nmap")");
  EXPECT_THAT(refusal, HasSubstr("nmap is not allowed"));
  EXPECT_THAT(refusal, Not(HasSubstr("allow  ")));
  EXPECT_LT(refusal.size(), 400) << refusal;
}

TEST_F(McpTest, AnswersFaultsAndGoesOn) {
  Start();
  Send("{nonsense");
  EXPECT_THAT(Next(), AllOf(HasSubstr("-32700"), Not(HasSubstr(R"("id")"))));
  EXPECT_THAT(Ask("resources/list"), HasSubstr("-32601"));
  EXPECT_THAT(Ask("tools/call", R"("name":"none")"), HasSubstr("-32602"));
  EXPECT_THAT(
      Ask("ping",
          R"("_meta":{"io.modelcontextprotocol/protocolVersion":"2099-01-01"})"),
      AllOf(HasSubstr("-32022"), HasSubstr(R"("supported":["2026-07-28")")));
  EXPECT_THAT(
      Ask("ping",
          R"("_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28"})"),
      HasSubstr("-32602"));
  EXPECT_THAT(Ask("initialize", R"("protocolVersion":"1999")"),
              HasSubstr("2025-11-25"));
  EXPECT_THAT(Ask("tools/call", R"("name":"get_job")"),
              HasSubstr("jobId is required"));
  EXPECT_THAT(Ask("tools/call",
                  R"("name":"run","arguments":{"command":":","staged":true})"),
              AllOf(HasSubstr("staged is not a field"),
                    HasSubstr(R"("isError":true)")));
  Send(
      "\xef\xbb\xbf"
      R"([{"jsonrpc":"2.0","id":"a","method":"ping"},{"jsonrpc":"2.0","method":"x"}])"
      "\r");
  EXPECT_EQ(Next(), R"([{"jsonrpc":"2.0","id":"a","result":{}}])");
}

TEST_F(McpTest, AStateAnswersOnlyItsOwnCallAndOnlyOnce) {
  Start();
  const std::string first = Touch("first");
  const std::string second = Touch("second");
  EXPECT_THAT(second,
              AllOf(HasSubstr("input_required"), HasSubstr("touch second")));
  EXPECT_THAT(Touch("second", Answering(first, "accept")), HasSubstr("-32602"));
  EXPECT_THAT(
      Touch("first", absl::StrReplaceAll(Answering(first, "accept"),
                                         {{"State\":\"", "State\":\"0"}})),
      HasSubstr("-32602"));
  // Without the answer, it is asked again.
  const std::string again = Touch(
      "first",
      absl::StrReplaceAll(Answering(first, "accept"), {{"approval", "other"}}));
  EXPECT_THAT(again, HasSubstr("input_required"));
  EXPECT_FALSE(scratch_.Exists("ws/first"));
  EXPECT_THAT(Touch("first", Answering(again, "accept")),
              HasSubstr("Exit status 0"));
  EXPECT_THAT(Touch("first", Answering(again, "accept")), HasSubstr("-32602"));
  EXPECT_THAT(Touch("second", Answering(second, "cancel")),
              HasSubstr("refused"));
  EXPECT_TRUE(scratch_.Exists("ws/first"));
  EXPECT_FALSE(scratch_.Exists("ws/second"));
}

TEST_F(McpTest, ParkedCallsAreBounded) {
  Start();
  const std::string oldest = Touch("made");
  std::string newest;
  for (size_t i = 0; i < kMaxParkedCalls; ++i) newest = Touch("made");
  EXPECT_THAT(Touch("made", Answering(oldest, "accept")), HasSubstr("-32602"));
  EXPECT_THAT(Touch("made", Answering(newest, "accept")),
              HasSubstr("Exit status 0"));
}

TEST_F(McpTest, ACancelledCallIsNotAnsweredAndTheEndOfInputDeclines) {
  Start();
  Ask("initialize", R"("capabilities":{"elicitation":{}})");
  Send(
      R"({"jsonrpc":"2.0","id":"slow","method":"tools/call","params":{"name":"run","arguments":{"command":"sleep 600"}}})");
  Send(
      R"({"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":"slow"}})");
  EXPECT_THAT(
      Ask("tools/call", R"("name":"run","arguments":{"command":"touch made"})"),
      HasSubstr("elicitation/create"));
  to_server_.write.Close();
  EXPECT_THAT(Next(), HasSubstr("notifications/cancelled"));
  EXPECT_THAT(Next(), HasSubstr("refused"));
  EXPECT_EQ(Next(), "");
}

TEST_F(McpTest, TakingBackNeedsTheUsersApproval) {
  Start("undo { enabled: true }");
  const auto call = [&](absl::string_view tool, absl::string_view arguments,
                        absl::string_view more = "") {
    return Ask("tools/call",
               absl::StrCat(R"("name":")", tool, R"(","arguments":{)",
                            arguments, "},", more, kStatelessMeta));
  };
  if (!absl::StrContains(Ask("tools/list"), R"("name":"undo")")) {
    GTEST_SKIP() << "this machine has no broker";
  }
  call("mark", R"("name":"start")");
  call("write_file", R"("path":"made","text":"new")");
  EXPECT_THAT(call("history", ""),
              AllOf(HasSubstr("added   made"), HasSubstr("mark start")));
  EXPECT_THAT(call("undo", R"("ask":false)"), HasSubstr(R"("isError":true)"));
  const std::string question = call("undo", "");
  EXPECT_THAT(question,
              AllOf(HasSubstr("Take back"), HasSubstr("WriteFile made")));
  EXPECT_THAT(call("undo", "", Answering(question, "decline")),
              HasSubstr("approval"));
  EXPECT_TRUE(scratch_.Exists("ws/made"));
  EXPECT_THAT(call("undo", "", Answering(call("undo", ""), "accept")),
              HasSubstr("took back"));
  EXPECT_FALSE(scratch_.Exists("ws/made"));
  EXPECT_THAT(call("redo", ""), HasSubstr("Bring back"));
}

TEST_F(McpTest, LeavesOutWhatTheMachineCannotOffer) {
  Start("sandbox { minimum: NONE maximum: NONE require: NETWORK_CONFINED }");
  EXPECT_THAT(
      Ask("tools/list"),
      AllOf(HasSubstr(R"("name":"check")"), Not(HasSubstr(R"("name":"run")")),
            Not(HasSubstr(R"("name":"start_job")"))));
  EXPECT_THAT(Touch("made"), HasSubstr("no such tool"));

  v1::SystemReport machine;
  machine.add_features()->set_name("terminals");
  for (const Tool& tool : AllTools()) {
    EXPECT_EQ(CanOffer(tool, machine, {}),
              !absl::StrContains(tool.name, "terminal") &&
                  tool.need != Need::kHistory);
  }
}

void AddFieldNames(const google::protobuf::Descriptor& type,
                   std::set<std::string>& names) {
  for (int i = 0; i < type.field_count(); ++i) {
    names.emplace(type.field(i)->name());
    const auto* inner = type.field(i)->message_type();
    if (inner != nullptr) AddFieldNames(*inner, names);
  }
}

TEST(McpToolsTest, TheTableNamesRealMethodsAndFields) {
  for (const Tool& tool : AllTools()) {
    const auto method = FindMethod(tool.method);
    ASSERT_TRUE(method.ok()) << tool.name;
    const auto* type = (*method)->new_request()->GetDescriptor();
    std::set<std::string> names;
    AddFieldNames(*type, names);
    const std::string named = absl::StrCat(tool.required, " ", tool.left_out,
                                           " ", CoreFields(tool).value_or(""));
    for (const auto name : absl::StrSplit(named, ' ', absl::SkipEmpty())) {
      EXPECT_TRUE(names.contains(std::string(name))) << name;
    }
  }
}

TEST(McpToolsTest, OnlyTheseMethodsHaveNoTool) {
  std::vector<absl::string_view> names;
  for (const Method& method : AllMethods()) {
    if (method.lane != Lane::kControl &&
        std::ranges::count(AllTools(), method.name, &Tool::method) == 0) {
      names.push_back(method.name);
    }
  }
  EXPECT_THAT(names, testing::UnorderedElementsAre(
                         "Subscribe", "Unsubscribe", "GetStage", "ListStages",
                         "ApplyStage", "DiscardStage", "PublishResident",
                         "ShowHeld", "AcceptHeld", "DiscardHeld"));
}

TEST(McpExcerptTest, CutsBetweenCharactersAndShowsTheTailPastAnOpenSequence) {
  EXPECT_EQ(Excerpt("ééééé", 6), "é\n[... 6 bytes left out ...]\né");
  v1::Output output;
  output.set_data("head\x1b]0;tail");
  output.set_head_bytes(8);
  output.set_total_bytes(112);
  EXPECT_EQ(ExcerptOutput(output, "", 100),
            "head\n[... 100 bytes left out ...]\ntail");
}

}  // namespace
}  // namespace bailiff::serve::mcp
