// Each mistake gets its position and a way to mend it.

#include "absl/strings/str_cat.h"
#include "bailiff/policy.h"
#include "tests/support/matchers.h"

namespace bailiff {
namespace {

struct Mistake {
  absl::string_view text;
  absl::string_view error;
};

// `before` goes on a line of its own, ahead of each text.
void ExpectErrors(absl::string_view before,
                  std::initializer_list<Mistake> mistakes) {
  for (const auto& [text, error] : mistakes) {
    EXPECT_THAT(Policy::Parse(absl::StrCat(before, "\n", text), "p"),
                FailsWith(error))
        << text;
  }
}

TEST(PolicyErrors, Version) {
  ExpectErrors(
      "", {
              {"# nothing", "p:1:1: the policy is empty"},
              {"files {}", "p:2:1: the policy has no version; add version: 1"},
              {"version: 2 new_field: 1",
               "p:2:10: this release reads only version: 1"},
              {"{}", "p:2:1: the policy has no version"},
          });
  EXPECT_THAT(Policy::Parse("version = 1", "p.TOML"), FailsWith("not .toml"));
  EXPECT_THAT(Policy::Parse("version: 1\nrule:\n- a", "p.yml"),
              FailsWith("not .yml"));
}

TEST(PolicyErrors, SpellingsThatWouldMeanSomethingElse) {
  ExpectErrors(
      "version: 1",
      {{"rule { verdict: ALLOW program: 'ls' argv_match: '' }",
        "p:2:49: the pattern \"\" would mean any arguments"},
       {"rule { verdict: DENY program: '{touch,cp}' }", "is several names"},
       {"network { deny_host: '.a.test' }", "write \"*.a.test\""},
       {"network { allow_host: '*.' }", "has an empty part"}});
}

TEST(PolicyErrors, TextFormat) {
  ExpectErrors(
      "version: 1",
      {
          {"rule { programme: 'x' }",
           "p:2:8: unknown field \"programme\"; did you mean \"program\"?"},
          {"rules {}", "did you mean \"rule\"?"},
          {"Rule {}", "did you mean \"rule\"?"},
          {"rule { decision: ALLOW }", "did you mean \"verdict\"?"},
          {"limits { timeout: 5 }", "did you mean \"timeout_ms\"?"},
          {"env { zzzzzz: 1 }", "the fields here are pass, set"},
          {"allow_host: 'x'", "it belongs in network { }"},
          {"files {\nrule {}",
           "p:3:1: unknown field \"rule\" here; it belongs at"},
          {"files {\n", "p:2:7: this { is never closed"},
          {"files {} }", "p:2:10: expected a field's name, found \"}\""},
          {"default_verdict: ALOW",
           "p:2:18: default_verdict cannot be \"ALOW\"; "
           "did you mean ALLOW?"},
          {"default_verdict: 0", "use one of ALLOW, ASK, DENY"},
          {"default_verdict = ASK", "p:2:17: expected a colon"},
          {"default_verdict: ASK\ndefault_verdict: DENY", "has one on line 2"},
          {"default_verdict:", "not the end of the file"},
          {"rule { program: git }", "takes a string in quotes, not git"},
          {"rule { program: 'a', 'b' }", "several values go in [ ]"},
          {"rule { program: 'a' 'b' }", "several values go in [ ]"},
          {"rule { program: ['a'\n'b'] }", "p:3:1: expected a comma or ]"},
          {"rule { id: 'é' reason: 'x }", "p:2:24: this string has no closing"},
          {"rule { program: “git” }",
           "p:2:17: “ is a typographic (smart) quote"},
          {"rule { program: \"git” }", "typographic (smart) quote"},
          {"rule { reason: 'caf\xE9' }", "save the file as UTF-8"},
          {R"(rule { args_match: "\d" })", R"(p:2:21: \d is no escape)"},
          {"limits { timeout_ms: 30s }", "a whole number of milliseconds"},
          {"limits { timeout_ms: -1 }", "a whole number of milliseconds"},
          {"limits { timeout_ms: 120.000 }", "a whole number of milliseconds"},
          {"limits { timeout_ms: 120,000 }", "a number has no separators"},
          {"limits { timeout_ms: 010 }", "without a leading zero"},
          {"arguments { max_count: 4294967296 }", "from 0 to 4294967295"},
          {"files { toolchains: maybe }", "takes true or false"},
          {"files: 'x'", "expected { after files"},
          {"/* open", "no closing */"},
          {absl::string_view("\0", 1), "NUL byte"},
      });
}

TEST(PolicyErrors, Json) {
  ExpectErrors(
      R"({"version": 1,)",
      {
          {R"("rule": [{"programme": ["x"]}]})",
           "p:2:11: unknown field \"programme\"; did you mean \"program\"?"},
          {R"("rule": [{"program": ["a", "b/c"]}]})",
           "p:2:28: program \"b/c\""},
          {R"("rule": [{"program": ["a"]}]})",
           "p:2:10: this rule has no verdict"},
          {R"("env": {"set": {"A=1": "x"}}})", "p:2:1"},
          {R"("files": {} "env": {}})", "p:2:13: expected a comma or }"},
          {R"("files": {}} x)", "p:2:14: expected the end of the file"},
          {R"("files": {})", "p:1:1: this { is never closed"},
          {R"("": 1})", "unknown field \"\""},
          {R"("version": 1})", "takes one value"},
      });
}

TEST(PolicyErrors, Rules) {
  ExpectErrors(
      "version: 1",
      {
          {"rule { verdict: ALLOW }", "p:2:1: this rule has no program"},
          {"rule { program: 'x' }", "p:2:1: this rule has no verdict"},
          {"rule { program: '' }", "p:2:17: program \"\" is empty"},
          {"rule { program: '/usr/bin/git' }", "write the base name, \"git\""},
          {"rule { program: './gradlew' }", "with in_workspace: true"},
          {"rule { program: 'git log' }", "goes under subcommand"},
          {"rule { program: 'ls, cat' }", "write a list"},
          {R"(rule { program: "a\0b" })", "has a NUL byte"},
          {"rule { verdict: DENY program: 'x' may_run: '**' }",
           "would never apply"},
      });
  ExpectErrors(
      "version: 1 rule { verdict: ALLOW program: 'git'",
      {
          {"subcommand: ['a', 'log '] }",
           "p:2:19: subcommand \"log \" has stray"},
          {"subcommand: '*' }", "is taken literally"},
          {"forbid_flag: 'output' }", "is no flag"},
          {"forbid_flag: '–o' }", "plain dashes"},
          {"forbid_flag: '--output=x' }", "is more than a flag's name"},
          {"global_flag: '-v' }", "no subcommand"},
          {"args_match: '(' }", "p:2:13: the pattern \"(\" is no RE2"},
          {"argv_match: '*.txt' }", "for any text, write .*"},
          {R"(args_match: '\bx' })", "has a backspace"},
          {"script: 'test' }", "use subcommand or argv_match"},
          {"may_run: '$HOME/bin/*' }", "write ~/ for the home"},
          {"network { listen_port: 0 } }", "is no port"},
          {"subcommand: 'log' rejects: 'git log --output=x' }",
           "p:2:28: the example \"git log --output=x\" is under rejects"},
          {"forbid_flag: '-p' matches: 'git log -p' }", "the rule forbids -p"},
          {"matches: 'gti log' }", "the rule does not name the program gti"},
          {"matches: './git log' }", "does not trust a program"},
          {"matches: 'git log | head' }", "must be one command"},
          {"matches: \"git 'log\" }", "unclosed quote"},
      });
}

TEST(PolicyErrors, Settings) {
  ExpectErrors(
      "version: 1",
      {
          {"extends: 'dev'", "did you mean \"builtin:dev\"?"},
          {"extends: 'base.txtpb'", "give an absolute path"},
          {"extends: 'builtin:x'", "p:2:10: cannot extend"},
          {"files { read: '~root/x' }", "another user's home"},
          {"files { hide: '' }", "is empty"},
          {"network { connect_port: [80, 65536] }",
           "p:2:30: connect_port 65536"},
          {"network { publish { host: 80 } }", "publish needs a port"},
          {"network { listen_port: 80 publish { inside: 81 host: 80 } }",
           "published for both 80 and 81"},
          {"network { allow_host: 'https://example.com/a' }",
           "the host alone, \"example.com\""},
          {"network { allow_host: 'example.com:http' }", "bad port"},
          {"network { deny_host: 'example.com/private' }", "has a path"},
          {"network { deny_host: '*example.com' }", "misplaced *"},
          {"network { unlisted_host: ALLOW }", "DENY or ASK"},
          {"env { pass: 'A=1' }", "is no variable's name"},
          {"env { set { value: 'x' } }", "is empty"},
          {"limits { timeout_ms: 0 }", "does not mean no limit"},
          {"limits { grace_ms: 18446744073709551615 }", "more than 100 years"},
          {"limits { max_timeout_ms: 5\ntimeout_ms: 6 }",
           "p:3:13: timeout_ms (6) is more than max_timeout_ms (5)"},
          {"sandbox { maximum: REDUCED }", "p:2:20: the sandbox's maximum"},
          {"sandbox { allow_syscall: 'SYS_ptrace' }", "no system call's name"},
          {"shell { allow: 'zsh' }", "use bash, sh or dash"},
          {"shell { allow: 'sh' default_shell: 'bash' }",
           "add allow: \"bash\""},
          {"pin { program: 'git' sha256: 'abc' }", "64 hexadecimal digits"},
          {"pin { program: 'bin/git' }", "is a relative path"},
          {"pin { program: 'git' }", "needs a program and a sha256"},
          {"wrapper { flag: '-v' }", "needs a program"},
          {"wrapper { program: 'x' value_flag: 'n' }", "is no flag"},
      });
}

TEST(PolicyErrors, WorkIsBounded) {
  const auto repeated = [](absl::string_view piece, int count) {
    std::string text;
    for (int i = 0; i < count; ++i) absl::StrAppend(&text, piece);
    return text;
  };
  ExpectErrors(
      "version: 1",
      {
          {repeated("pin{}", 200'001), "limit of 200000 blocks"},
          {"rule: " + repeated("[", 100'000), "expected { after rule"},
          {repeated(
               R"(rule { verdict: ASK program: "x" args_match: "\\pL{100}" })",
               100),
           "limit of 1000000 instructions"},
          {"rule { verdict: ASK program: 'x' " +
               repeated("forbid_flag: '-a' ", 20'000) + "matches: 'x" +
               repeated(" -b", 20'000) + "' }",
           "too many examples"},
      });
}

}  // namespace
}  // namespace bailiff
