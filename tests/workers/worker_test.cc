#include "base/sha256.h"
#include "runner/contract/contract.h"
#include "tests/harness/runner_test_base.h"

namespace bailiff {
namespace {

using testing::HasSubstr;
using testing::Not;

v1::RunResult Judged(const v1::OutputContract& contract,
                     absl::string_view output) {
  const auto judge = OutputJudge::Create(contract).value();
  judge->Add(output);
  v1::RunResult result;
  judge->Judge({Redactor::Strictest({}), {{"TOKEN", "canary"}}}, result);
  return result;
}

std::string Repeated(absl::string_view text, int count) {
  std::string repeated;
  for (int i = 0; i < count; ++i) absl::StrAppend(&repeated, text);
  return repeated;
}

TEST(ContractTest, WantsExactlyOneCleanDocument) {
  const std::tuple<std::string, v1::Reason, std::string> cases[] = {
      {"[\n\"\xc0\xaf\"]", v1::OUTPUT_NOT_UTF8, "line 2, column 2"},
      {" \n", v1::OUTPUT_NOT_JSON, ""},
      {"{}\n{}", v1::OUTPUT_NOT_JSON, "line 2, column 1"},
      {std::string("{}\0{}", 5), v1::OUTPUT_NOT_JSON, "line 1, column 3"},
      {"ok {}", v1::OUTPUT_NOT_JSON, "line 1, column 1"},
      {"[1e999]", v1::OUTPUT_NOT_JSON, "line 1, column 6"},
      {R"([0, {"a": 1, "a": 2}])", v1::OUTPUT_NOT_JSON, "/1/a"},
      {Repeated("[", 100'000), v1::OUTPUT_NOT_JSON, ""},
      {R"({"a/b": [1, "\u0063anary"]})", v1::OUTPUT_HOLDS_SECRET, "/a~1b/1"},
      {R"({"a": {"canary": 1}})", v1::OUTPUT_HOLDS_SECRET, "/a"},
      {R"({"\u0063anary": oops)", v1::OUTPUT_HOLDS_SECRET, ""},
      {Repeated(" ", 1 << 20) + "1", v1::OUTPUT_SIZE_LIMIT, ""}};
  for (const auto& [output, reason, place] : cases) {
    const v1::RunResult result = Judged({}, output);
    EXPECT_THAT(result, EndedAs(v1::RunResult::OUTPUT_INVALID, reason));
    EXPECT_EQ(result.contract().place(), place) << result.message();
    EXPECT_THAT(result.DebugString(), Not(HasSubstr("anary")));
  }
  EXPECT_EQ(Judged({}, "\xef\xbb\xbf[1]\r\n").contract().json(), "[1]");
}

TEST(ContractTest, FollowsTheSchema) {
  // A schema, what meets it, what does not, and where.
  constexpr const char* kCases[][4] = {
      {R"({"items": {"type": "integer"}})", "[1, 2.0]", "[1, 2.5]", "/1"},
      {R"({"items": [true, {"const": 1}], "additionalItems": false})", "[0, 1]",
       "[0, 1, 2]", "/2"},
      {R"({"properties": {"a": {"required": ["b"]}}})", "{}", R"({"a": {}})",
       "/a"},
      {R"({"properties": {"id": true, "$ref": true}, "additionalProperties": false})",
       R"({"id": 1, "$ref": 1})", R"({"b": 1})", "/b"},
      {R"({"patternProperties": {"^x": {"type": "null"}}, "properties": {"p": true},
           "additionalProperties": {"type": "string"}})",
       R"({"x1": null, "p": 1, "q": ""})", R"({"x1": ""})", "/x1"},
      {R"({"propertyNames": {"maxLength": 1}})", R"({"a": 1})", R"({"ab": 1})",
       ""},
      {R"({"pattern": "^\\u00e9+$", "format": "date"})", R"("éé")", R"("e")",
       ""},
      {R"({"minLength": 2, "maxLength": 2})", R"("é\u0000")", R"("a\u0000b")",
       ""},
      {R"({"multipleOf": 0.1})", "0.3", "0.35", ""},
      {R"({"uniqueItems": true})", R"([1, "1", [1], {}, [], null, true, 1.5])",
       R"([{"a": 1}, {"a": 1.0}])", ""},
      {R"({"anyOf": [{"items": {"enum": [1, [2]]}}, {"type": ["null"]}]})",
       "[1.0, [2]]", "[1, [3]]", "/1"},
      {R"({"contains": {"exclusiveMinimum": 1}, "maxItems": 2})", "[1, 1.5]",
       "[1, 1]", ""},
      {R"({"const": {"a": 1, "b": 1e2}})", R"({"b": 100, "a": 1})",
       R"({"a": 1, "c": 100})", ""},
      {R"({"oneOf": [{"minimum": 1}, {"maximum": 2}]})", "3", "1", ""},
      {R"({"if": {"const": 1}, "then": false, "not": {"const": 2}})", "3", "1",
       ""},
      {R"({"dependencies": {"a": ["b"], "c": {"required": ["d"]}}})",
       R"({"a": 1, "b": 1})", R"({"c": 1})", ""},
      {R"({"$ref": "#/$defs/a%20b", "$defs": {"a b":
           {"type": "array", "items": {"$ref": "#"}}}})",
       "[[], [[]]]", "[[], [0]]", "/1/0"}};
  for (const auto& [schema, good, bad, place] : kCases) {
    SCOPED_TRACE(schema);
    v1::OutputContract contract;
    contract.set_schema(schema);
    EXPECT_EQ(Judged(contract, good).message(), "");
    const v1::RunResult result = Judged(contract, bad);
    EXPECT_EQ(result.reason(), v1::OUTPUT_OFF_SCHEMA);
    EXPECT_EQ(result.contract().place(), place) << result.message();
  }
}

TEST(ContractTest, RefusesASchemaThatItCannotKeep) {
  constexpr const char* kCases[][2] = {
      {"{", "not one JSON document"},
      {R"({"$ref": "other.json"})", "never fetched"},
      {R"({"$ref": "#/none"})", "leads nowhere"},
      {R"({"anyOf": [{"$ref": "#"}]})", "circle"},
      {R"({"items": {"prefixItems": []}})", "at /items/prefixItems"},
      {R"j({"pattern": "(?=a)"})j", "RE2"},
      {R"({"multipleOf": 0})", "cannot have this value"},
      {R"({"type": "text"})", "stdin_schema: "}};
  for (const auto& [schema, words] : kCases) {
    EXPECT_THAT(CheckPayload(schema, "1"), FailsWith(words));
  }
}

TEST(ContractTest, BoundsItsWork) {
  EXPECT_THAT(CheckPayload(R"({"pattern": "^(a|a)*$"})",
                           "\"" + Repeated("a", 200'000) + "b\""),
              FailsWith("does not match"));
  EXPECT_OK(CheckPayload(R"({"items": {"$ref": "#"}})",
                         Repeated("[", 64) + Repeated("]", 64)));
  // Twice the work at each level.
  EXPECT_THAT(
      CheckPayload(R"({"allOf": [{"additionalProperties": {"$ref": "#"}},
                                 {"additionalProperties": {"$ref": "#"}}]})",
                   Repeated("{\"" + Repeated("n", 4000) + "\":", 40) + "1" +
                       Repeated("}", 40)),
      FailsWith("too much work"));
  // Giving up is no mismatch, of which "not" would make a success.
  EXPECT_THAT(
      CheckPayload(R"({"not": {"$ref": "#/$defs/a"}, "$defs": {"a": {"allOf": [
                       {"items": {"$ref": "#/$defs/a"}},
                       {"items": {"$ref": "#/$defs/a"}}]}}})",
                   Repeated("[", 40) + Repeated("]", 40)),
      FailsWith("too much work"));
  // Little work, but all of it on the stack.
  EXPECT_THAT(
      CheckPayload(Repeated(R"({"allOf": [)", 30) +
                       R"({"items": {"$ref": "#"}})" + Repeated("]}", 30),
                   Repeated("[", 64) + Repeated("]", 64)),
      FailsWith("too much work"));
}

TEST(ContractTest, SumsBudgetsAcrossWildcards) {
  const v1::OutputContract contract = TextProto(R"(
    budgets { name: "sum" limit: 0.3 paths: ["$.a.*.n", "['b.c'][*]"] }
    budgets { name: "other" paths: "d[1]" may_be_missing: true })");
  const v1::RunResult within = Judged(
      contract, R"({"a": {"x": {"n": 0.1}}, "b.c": [0.2], "d": [1, 7]})");
  EXPECT_EQ(within.message(), "");
  EXPECT_EQ(within.contract().totals(1).total(), 7);
  const v1::RunResult over =
      Judged(contract, R"({"a": [{"n": 1}, {"n": 2}], "b.c": []})");
  EXPECT_THAT(over,
              EndedAs(v1::RunResult::BUDGET_EXHAUSTED, v1::BUDGET_EXCEEDED));
  EXPECT_THAT(over.message(), HasSubstr("sum 3 of 0.3, other 0"));
  for (const char* member : {"{}", R"({"n": -1})", R"({"n": "1"})"}) {
    const std::string output =
        absl::StrCat(R"({"b.c": [], "a": [)", member, "]}");
    EXPECT_EQ(Judged(contract, output).contract().place(), "/a/0/n");
  }
  for (const char* bad : {"budgets { paths: '$..a' }", "budgets { name: 'n' }",
                          "budgets { paths: 'a' limit: nan }"}) {
    EXPECT_THAT(OutputJudge::Create(TextProto(bad)), FailsWith("budgets"));
  }
}

TEST(ContractTest, ABudgetStopComparesNumbersByValue) {
  const v1::OutputContract contract =
      TextProto("budget_stops { path: 'a' equals: '1.0' }");
  EXPECT_EQ(Judged(contract, R"({"a": 1.0})").reason(),
            v1::BUDGET_STOP_REPORTED);
  EXPECT_EQ(Judged(contract, R"({"a": 2})").message(), "");
}

using WorkerTest = RunnerTestBase;

TEST_F(WorkerTest, AContractSeesAllOutputAndShowsNoSecret) {
  const auto runner = MakeRunner(kAllowAll);
  v1::RunRequest request = Shell("echo chatter >&2; echo [$(seq -s, 999)]");
  request.mutable_output_contract();
  request.mutable_limits()->set_keep_output_bytes(64);
  EXPECT_THAT(Finish(*runner, request).contract().json(), HasSubstr(",500,"));
  request.set_command("echo \\\"$API_KEY\\\" | tee /dev/stderr");
  (*request.mutable_set_env())["API_KEY"] = "canary-key";
  const v1::RunResult leak = Finish(*runner, request);
  EXPECT_THAT(leak,
              EndedAs(v1::RunResult::OUTPUT_INVALID, v1::OUTPUT_HOLDS_SECRET));
  EXPECT_THAT(leak.DebugString(), Not(HasSubstr("canary")));
  request.set_command("kill -9 $$");
  EXPECT_EQ(Finish(*runner, request).outcome(), v1::RunResult::SIGNALLED);
}

TEST_F(WorkerTest, InputIsCheckedFirstAndCountedAfterwards) {
  const auto runner = MakeRunner(kAllowAll);
  v1::RunRequest request = Shell("touch ran; read -n 3");
  request.set_stdin_schema(R"({"items": {"type": "string"}})");
  request.set_stdin_bytes("[1]");
  EXPECT_THAT(runner->Run(request), FailsWith("stdin_schema: at /0"));
  EXPECT_FALSE(scratch_.Exists("ws/ran"));
  request.set_stdin_bytes("[\"" + std::string(100'000, 'x') + "\"]");
  EXPECT_EQ(Finish(*runner, request).unread_stdin_bytes(), 100'001);
  request.set_command("wc -c");
  EXPECT_EQ(Finish(*runner, request).unread_stdin_bytes(), 0);
}

TEST_F(WorkerTest, AProbeGivesOneLineOrHelpOrUnavailable) {
  const auto runner = MakeRunner(
      absl::StrCat(kAllowAll, "rule { verdict: DENY program: 'uname' }"));
  const auto probe = [&](const std::string& text, bool help = false) {
    v1::ProbeRequest request = TextProto("argv: ['bash', '-c']");
    request.add_argv(text);
    request.set_help(help);
    return runner->Probe(request).value();
  };
  EXPECT_EQ(probe(R"(printf '\n \e[1mtool\e[0m 1.2\r\nmore\n')").text(),
            "tool 1.2");
  EXPECT_EQ(probe("echo tool 3 >&2").text(), "tool 3");
  EXPECT_EQ(probe("echo a; echo b", true).text(), "a\nb");
  const v1::ProbeResult endless = probe("yes é", true);
  EXPECT_TRUE(endless.truncated());
  EXPECT_EQ(endless.text().size(), 65535);
  for (const auto& [text, why] : {std::pair("echo 1; exit 2", "exited with 2"),
                                  {"true", "printed nothing"},
                                  {"uname", "not allowed"},
                                  {"trap '' TERM; sleep 100", "5 seconds"}}) {
    const v1::ProbeResult result = probe(text);
    EXPECT_EQ(result.text(), "unavailable");
    EXPECT_THAT(result.message(), HasSubstr(why));
  }
}

class ExampleWorkerTest : public RunnerTestBase {
 protected:
  static constexpr char kClaimed[] =
      R"({"status": "success", "summary": "done", "evidence": ["a.txt"],
          "usage": {"cost_usd": 0.01, "tokens": 5}})";

  // The worker answers with `output`, and then runs `last`.
  std::string Drive(const std::string& dialect, const std::string& output,
                    const std::string& last = "exit 0",
                    const std::string& tampering = "") {
    const std::string script = R"(#!/bin/sh
      if [ "$1" = --version ]; then echo agent 1.0; exit; fi
      cat > task; cat answer; )" +
                               last;
    scratch_.Write("ws/answer", output);
    scratch_.Write("out/agent", script + tampering, 0755);
    const std::string policy = scratch_.Write(
        "policy",
        absl::StrCat("version: 1 rule { verdict: ALLOW program: 'cat' } "
                     "files { read: '",
                     scratch_ / "out", "' }"));
    const ShellResult result = scratch_.Shell(
        absl::StrCat("PATH=$PATH:", scratch_ / "out", " ",
                     DataPath("examples/worker/drive_worker"), " ", policy, " ",
                     Sha256(script), " ", dialect, " work agent"));
    return result.out + result.err;
  }

  static std::string ClaudeResult(absl::string_view members) {
    return absl::StrCat(R"({"type": "result", "total_cost_usd": 0.25,
      "usage": {"input_tokens": 1, "output_tokens": 20}, "modelUsage": {
        "big": {"inputTokens": 1, "outputTokens": 20, "cacheReadInputTokens": 300,
                "cacheCreationInputTokens": 4000, "contextWindow": 200000},
        "small": {"inputTokens": 50000, "outputTokens": 0,
                  "cacheReadInputTokens": 0, "cacheCreationInputTokens": 0}}, )",
                        members, "}");
  }
};

TEST_F(ExampleWorkerTest, ReadsAPlainEnvelopeFromThePinnedWorkerOnly) {
  EXPECT_THAT(Drive("plain", kClaimed, "exit 0", "\n# changed"),
              HasSubstr("status: blocked"));
  EXPECT_FALSE(scratch_.Exists("ws/task"));
  EXPECT_EQ(Drive("plain", kClaimed),
            "worker: agent 1.0\nstatus: success\nsummary: done\n"
            "evidence: a.txt\nusage: 0.01 USD, 5 tokens\n");
  EXPECT_EQ(scratch_.Read("ws/task"), "work");
  EXPECT_THAT(Drive("plain", kClaimed, "exit 3"), HasSubstr("status: failed"));
  EXPECT_THAT(Drive("plain", R"({"status": "fine"})"),
              HasSubstr("status: failed"));
}

TEST_F(ExampleWorkerTest, UnwrapsClaudeCodeAndReportsMeasuredUsage) {
  const std::string measured = "usage: 0.25 USD, 54321 tokens\n";
  EXPECT_THAT(Drive("claude", ClaudeResult(absl::StrCat(
                                  R"("subtype": "success", "is_error": false,
                             "structured_output": )",
                                  kClaimed))),
              HasSubstr("status: success\nsummary: done\nevidence: a.txt\n" +
                        measured));
  EXPECT_THAT(
      Drive("claude",
            ClaudeResult(
                R"("subtype": "error_max_budget_usd", "is_error": true)"),
            "exit 1"),
      testing::AllOf(HasSubstr("status: budget-exhausted"),
                     HasSubstr(measured)));
  EXPECT_THAT(Drive("claude",
                    ClaudeResult(R"("subtype": "success", "is_error": false)")),
              HasSubstr("property 'structured_output'"));
}

}  // namespace
}  // namespace bailiff
