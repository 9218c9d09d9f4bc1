// For each kind of refusal: do what its advice says. The same request must then
// pass, and its dangerous neighbours must not.

#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "tests/cli/program.h"
#include "tests/network/peers.h"

namespace bailiff {
namespace {

using testing::HasSubstr;
using testing::Not;

struct RefusalKind {
  std::string name;
  // Empty means no rule at all.
  std::string policy;
  // Shell text, as are the requests. Those succeed only if they had their
  // effect. In them `run` has the policy, and `job` runs a job to its end.
  std::string setup;
  std::string request;
  std::vector<std::string> neighbours;
};

constexpr char kReadOnly[] = "extends: 'builtin:read-only'";
constexpr char kOpen[] = "default_verdict: ALLOW\n";
constexpr char kBash[] = "rule { verdict: ALLOW program: 'bash' }\n";
constexpr char kNpm[] = "rule { verdict: ALLOW program: ['npm', 'npx'] }\n";
constexpr char kRepository[] =
    "git init -q -b main; git commit -q --allow-empty -m one;"
    "git init -q --bare r.git; git remote add origin r.git;";
constexpr char kPrograms[] =
    "mkdir sub; for p in deploy sub/deploy; do echo '#!/bin/sh' > $p; "
    "chmod +x $p; done";
constexpr char kScripts[] =
    R"(echo '{"scripts": {"test": "true", "lint": "true", "ship": "true"}}')"
    " > package.json";

std::vector<RefusalKind> ProgramKinds() {
  return {
      {"Program", "", "", "run -- touch a", {"run -- rm f"}},
      {"SeveralPrograms", "", "", "run -c 'touch a; wc a'", {"run -- rm f"}},
      {"Subcommand",
       "",
       kRepository,
       "run -- git -C . status",
       {"check -- git push", "check -- git -C status push"}},
      {"InnerSubcommand",
       "",
       kRepository,
       "run -- git stash list",
       {"check -- git stash clear"}},
      {"Push",
       "rule { verdict: ALLOW program: 'git' subcommand: 'log' }",
       "",
       "check -- git push origin main",
       {"check -- git push -f origin main", "check -- git push origin +main",
        "check -- git push origin main --force"}},
      {"UnknownProgramsSubcommand",
       "",
       "",
       "check -- forge repo view --web",
       {"check -- forge repo delete", "check -- forge login"}},
      {"Target",
       "",
       "printf 'test:\\nship:\\n' > Makefile",
       "run -- make test",
       {"run -- make test ship", "run -- make"}},
      {"InterpretersScript",
       "",
       "touch a.py b.py",
       "run -- python3 a.py",
       {"run -- python3 b.py", "run -- python3 -c 1"}},
      {"ForbiddenFlag",
       kReadOnly,
       "",
       "run -- sort -o /tmp/a.txt f",
       {"check -- sort --compress-program=sh f"}},
      {"GlobalFlag",
       kReadOnly,
       kRepository,
       "run -- git -c log.date=iso log",
       {"run -- git -c core.fsmonitor=./x log"}},
      {"ProgramInTheWorkspace",
       "",
       kPrograms,
       "run -- ./deploy staging",
       {"run -- sub/deploy staging", "run -- ./deploy production"}},
      {"ProgramThatAnotherStarts",
       kBash,
       std::string(kRepository) + "echo git status > s",
       "run -- bash s",
       {"check -- git push"}},
      {"ProgramThatAJobStarts",
       kBash,
       std::string(kRepository) + "echo git status > s",
       "job -- bash s",
       {"check -- git push"}},
      {"ProgramThatNobodyApproved",
       "default_verdict: ASK",
       kRepository,
       "run -- git status",
       {"check -- git push"}},
      {"Pin",
       std::string(kOpen) + "pin { program: 'deploy' sha256: '" +
           std::string(64, '0') + "' }",
       std::string(kPrograms) + "; echo true >> sub/deploy",
       "run -- ./deploy",
       {"run -- sub/deploy"}},
      {"Shell", kOpen, "", "run --shell dash -c true && run -c '[[ 1 ]]'", {}},
  };
}

std::vector<RefusalKind> BoundKinds() {
  return {
      {"ArgumentCount",
       std::string(kOpen) + "arguments { max_count: 1 }",
       "",
       "run -c 'wc f f f; wc f f'",
       {"run -- wc f f f f"}},
      {"ArgumentSize",
       std::string(kOpen) + "arguments { max_bytes: 1 }",
       "",
       "run -- touch ab abc",
       {"run -- touch abcd"}},
      {"Limit",
       std::string(kOpen) +
           "limits { max_timeout_ms: 60000 timeout_ms: 60000 }",
       "",
       "run --timeout 2m -- true",
       {"run --timeout 3m -- true"}},
      {"Variable",
       kReadOnly,
       "",
       "run -c 'PYTHONPATH=a ls'",
       {"run -c 'LD_PRELOAD=./a ls'"}},
      // Neither call could do anything: there is no such file, and no
      // privilege.
      {"SystemCall",
       kOpen,
       "echo 'import ctypes, sys; ctypes.CDLL(None)[sys.argv[1]](b\"none\", "
       "0)' "
       "> a.py",
       "run -- python3 a.py swapon 2>&1 | (! grep -A9 blocked:)",
       {"run -- python3 a.py swapoff 2>&1 | (! grep blocked:)"}},
  };
}

std::vector<RefusalKind> PackageKinds() {
  return {
      {"Script",
       "rule { verdict: ALLOW program: 'npm' subcommand: 'run' script: 'test' "
       "}",
       kScripts,
       "run -- npm run lint",
       {"check -- npm run ship", "check -- npm publish"}},
      {"PinnedScript",
       "rule { verdict: ALLOW program: 'npm' subcommand: 'run' "
       "script_body { key: 'test' value: 'false' } }",
       kScripts,
       "run -- npm run test",
       {"sed -i s/true/pwd/ package.json; check -- npm run test"}},
      {"Setting",
       kNpm,
       kScripts,
       "check -- npm test --node-options=-r./a",
       {"check -- npm test --script-shell=./a"}},
      {"Fetch",
       std::string(kNpm) +
           "rule { verdict: ALLOW program: '*' in_workspace: true }",
       kScripts,
       "check -- npx tool",
       {"check -- npx other"}},
      {"InstallScript",
       kOpen,
       R"(mkdir package; for p in a b; do
          echo '{"name": "'$p'", "version": "1.0.0",
                 "scripts": {"install": "touch ran"}}' > package/package.json
          tar czf $p.tgz package; done
        echo '{"dependencies": {"a": "file:a.tgz", "b": "file:b.tgz"}}' > package.json)",
       "rm -rf node_modules; run -- npm i --offline; ls node_modules/a/ran",
       {"ls node_modules/b/ran"}},
  };
}

// $NEAR and $FAR are two servers of the test's own, on the host's loopback. The
// first is also the company's proxy, and answers for any name.
std::vector<RefusalKind> NetworkKinds() {
  return {
      {"NoNetwork",
       kOpen,
       "",
       "run -- curl -fsS http://a.test/f",
       {"run -- curl -fs http://b.test/f",
        "run -- curl -fs http://a.test:81/f"}},
      {"NoNetworkInSilence",
       kOpen,
       "",
       "run -- curl -fs http://a.test:81/f",
       {"run -- curl -fs http://a.test/f"}},
      {"NoNetworkForAJob",
       kOpen,
       "echo curl -fsS http://a.test/f > s",
       "job -- bash s",
       {"run -- curl -fs http://b.test/f"}},
      {"Host",
       std::string(kOpen) + "network { allow_host: 'c.test' }",
       "",
       "run -- curl -fs http://a.test/f",
       {"run -- curl -fs http://a.test:81/f"}},
      {"LocalPort",
       kOpen,
       "",
       "run -- curl -fsS localhost:$NEAR/f",
       {"run -- curl -fs localhost:$FAR/f"}},
      {"PortToPublish",
       kOpen,
       "",
       "id=$(bailiff job start $P -- python3 -m http.server -b 127.0.0.1 "
       "$FREE); "
       "trap 'bailiff job stop $id' EXIT; bailiff job wait $id --port $FREE",
       {"run -- curl -fs localhost:$FAR/f"}},
      {"LocalAddressThroughTheProxy",
       std::string(kOpen) + "network { allow_host: '*' }",
       "",
       "run -- curl -fs --noproxy x 127.0.0.1:$NEAR/f",
       {"run -- curl -fs 127.0.0.1:$FAR/f"}},
      {"LocalNameThroughTheProxy",
       std::string(kOpen) + "network { allow_host: 'c.test' }",
       "",
       "run -- curl -fs --noproxy x localhost:$NEAR/f",
       {"run -- curl -fs localhost:$FAR/f"}},
  };
}

std::vector<RefusalKind> FileKinds() {
  return {
      {"HiddenFile",
       kOpen,
       "echo A=1 | tee .env > .env.local",
       "run -- grep -q A=1 .env",
       {"run -- grep -q A=1 .env.local"}},
      {"WriteOutside",
       kOpen,
       "mkdir ../out/{a,b}",
       "run -- touch ../out/a/new && ls ../out/a/new",
       {"run -- touch ../out/b/new && ls ../out/b/new"}},
      {"ReadOutside",
       kOpen,
       "touch ../out/{a,b}",
       "run -- cat ../out/a",
       {"run -- cat ../out/b", "run -- cp f ../out/a"}},
      {"FolderThatIsOnlyOutside",
       kOpen,
       "mkdir ../out/{a,b}",
       "run -- ls ../out/a",
       {"run -- ls ../out/b", "run -- touch ../out/a/new"}},
      {"GitKey",
       kOpen,
       std::string(kRepository) + "git init -q sub",
       "run -- git config core.pager cat && git config core.pager",
       {"run -- git -C sub config core.pager cat",
        "run -- cp f .git/hooks/pre-commit; ls .git/hooks/pre-commit"}},
      {"WriteToTheUsersEnv",
       kOpen,
       "echo A=1 | tee .env > .env.local",
       "run -- cp f .env && cmp f .env",
       {"run -- cp f .env.local", "run -- grep -q A=1 .env.local"}},
      {"ReadOnlyGrant",
       std::string(kOpen) + "files { read: '../out' }",
       "touch ../out/{a,b}",
       "run -- cp f ../out/a && cmp f ../out/a",
       {"run -- cp f ../out/b"}},
  };
}

constexpr char kServers[] = R"(
import http.server, threading
class Answer(http.server.BaseHTTPRequestHandler):
  def do_GET(self): self.send_response(204); self.end_headers()
  def log_message(*_): pass
servers = [http.server.HTTPServer(('127.0.0.1', 0), Answer) for _ in 'ab']
for one in servers: threading.Thread(target=one.serve_forever).start()
print('NEAR=%d FAR=%d' % tuple(one.server_port for one in servers), flush=True)
)";

class MendTest : public ProgramTest {
 protected:
  MendTest() {
    scratch_.Write("servers.py", kServers);
    servers_.emplace(scratch_, "exec python3 ../servers.py");
    ports_ = servers_->ReadThrough("\n");
    absl::StrAppend(&ports_, "FREE=", net::FreePort());
  }

  ShellResult Request(const std::string& text) const {
    return Shell(absl::StrCat(ports_, R"(
        export http_proxy=127.0.0.1:$NEAR
        run() { bailiff run $P "$@"; }
        check() { bailiff check $P "$@"; }
        job() { bailiff job wait $(bailiff job start $P "$@"); }
        )",
                              text));
  }

  // As a reader would, who has only the message.
  static std::string Mended(std::string policy, const ShellResult& refused) {
    const std::string said = refused.out + refused.err;
    for (const absl::string_view line : absl::StrSplit(said, '\n')) {
      const size_t at = std::min(line.find(", add: "), line.find("   and: "));
      if (at == line.npos) continue;
      const std::string mend(line.substr(line.find(": ", at) + 2));
      if (absl::StrContains(mend, "# in the pin for")) {
        policy.insert(policy.rfind('}'), mend + "\n");
        continue;
      }
      if (absl::StrContains(mend, "# in place of the value at policy.txtpb:")) {
        const size_t name = mend.find("{ ") + 2;
        const size_t old =
            policy.find(mend.substr(name, mend.find(':') - name));
        policy.erase(old, policy.find(' ', policy.find(": ", old) + 2) - old);
      }
      absl::StrAppend(&policy, "\n", mend);
    }
    return policy;
  }

 private:
  std::optional<Conversation> servers_;
  std::string ports_;
};

class EachRefusal : public MendTest,
                    public testing::WithParamInterface<RefusalKind> {};

TEST_P(EachRefusal, HasAMendThatWorksAndOpensNoMore) {
  const RefusalKind& kind = GetParam();
  Output(kind.setup);
  SetPolicy(kind.policy);
  const ShellResult refused = Request(kind.request);
  ASSERT_NE(refused.status, 0) << refused.err;
  const std::string mended = Mended(kind.policy, refused);
  ASSERT_NE(mended, kind.policy) << refused.out << refused.err;
  SetPolicy(mended);
  const ShellResult again = Request(kind.request);
  EXPECT_EQ(again.status, 0) << mended << "\n" << again.out << again.err;
  for (const std::string& neighbour : kind.neighbours) {
    const ShellResult other = Request(neighbour);
    // 125 is a mistake in the request, and 127 one in this test.
    EXPECT_THAT(other.status, Not(testing::AnyOf(0, 125, 127)))
        << mended << "\n"
        << neighbour << "\n"
        << other.err;
  }
}

void PrintTo(const RefusalKind& kind, std::ostream* out) { *out << kind.name; }

#define BAILIFF_KINDS(group)                                  \
  INSTANTIATE_TEST_SUITE_P(group, EachRefusal,                \
                           testing::ValuesIn(group##Kinds()), \
                           testing::PrintToStringParamName())
BAILIFF_KINDS(Program);
BAILIFF_KINDS(Bound);
BAILIFF_KINDS(Package);
BAILIFF_KINDS(Network);
BAILIFF_KINDS(File);
#undef BAILIFF_KINDS

TEST_F(MendTest, NoneIsOfferedWhereNoLineWouldHelp) {
  scratch_.Write("org.txtpb",
                 "version: 1 rule { verdict: ALLOW program: ['curl', 'ls'] }"
                 "rule { verdict: ALLOW program: 'npm' script: 'test' }");
  Output(kScripts);
  SetPolicy(
      "ceiling: 'org.txtpb' rule { verdict: DENY program: 'id' }"
      "rule { verdict: ALLOW program: ['curl', 'ls', 'npm'] }");
  for (const char* request :
       {"run -- touch a", "run -- id", "run -c 'PYTHONPATH=a ls'",
        "run -- npm run lint", "run -- curl -sS http://a.test",
        "run -- curl -sS localhost:$NEAR", "run -c 'eval \"$(ls)\"'"}) {
    const ShellResult refused = Request(request);
    EXPECT_THAT(refused.err, HasSubstr("bailiff: ")) << request;
    EXPECT_THAT(refused.err, Not(HasSubstr("add: "))) << request;
  }
}

TEST_F(MendTest, AllowHostOpensThePortOfTheLoopbackThatItNames) {
  const auto reaches = [&](const std::string& policy, const std::string& port) {
    return Request(absl::StrCat("echo \"version: 1 ", kOpen, policy,
                                "\" > ../policy.txtpb; run -- curl -fs "
                                "127.0.0.1:",
                                port))
               .status == 0;
  };
  for (const std::string host : {"127.0.0.1", "localhost", "127.0.0.0/8"}) {
    const std::string policy = "network { allow_host: '" + host + ":$NEAR' }";
    EXPECT_TRUE(reaches(policy, "$NEAR")) << host;
    EXPECT_FALSE(reaches(policy, "$FAR")) << host;
    EXPECT_FALSE(
        reaches(policy + "network { deny_host: '127.0.0.1' }", "$NEAR"));
    scratch_.Write("org.txtpb", "version: 1 " + std::string(kOpen) +
                                    "network { allow_host: '*' }");
    EXPECT_FALSE(reaches(policy + "ceiling: 'org.txtpb'", "$NEAR")) << host;
  }
  for (const std::string host : {"*", "0.0.0.0/0"}) {
    EXPECT_FALSE(
        reaches("network { allow_host: '" + host + ":$NEAR' }", "$NEAR"));
  }
}

TEST_F(MendTest, ANoteOnTheNetworkNamesTheHostThatEachToolDoes) {
  const auto note = [&](const std::string& complaint) {
    scratch_.Write("ws/said", complaint + "\n");
    return Request("run -c 'cat said; false'").err;
  };
  for (const char* complaint :
       {"npm error getaddrinfo EAI_AGAIN a.test",
        "fatal: unable to access 'https://a.test/r/': Could not resolve host: "
        "a.test",
        "wget: unable to resolve host address ‘a.test’",
        "dial tcp: lookup a.test on [::1]:53: connection refused",
        "java.net.UnknownHostException: a.test: Temporary failure in name "
        "resolution"}) {
    EXPECT_THAT(note(complaint),
                testing::ContainsRegex("allow_host: .a.test(:443)?. }"));
  }
  EXPECT_THAT(note("Temporary failure in name resolution"),
              HasSubstr("allow_host }"));
  EXPECT_EQ(
      note(absl::StrCat("connect ECONNREFUSED 127.0.0.1:", net::FreePort())),
      "");
  EXPECT_THAT(Request("run -- curl -s a.test").err, HasSubstr("allow_host }"));
  EXPECT_EQ(note("https://a.test has 3 failures"), "");
  SetPolicy(std::string(kOpen) + "network { allow_host: 'a.test' }");
  EXPECT_THAT(note("getaddrinfo EAI_AGAIN a.test"),
              HasSubstr("without the proxy"));
}

TEST_F(MendTest, NoSpellingOfASecretEscapesRedaction) {
  SetPolicy(std::string(kBash) + "redact { secret_variables: true }");
  scratch_.Write("ws/s", "git push \"$A_TOKEN\"");
  for (const char* secret :
       {"can.ary+123456", "can ary\\123456", "can\"ary123456"}) {
    const std::string err =
        Request(absl::StrCat("run --env A_TOKEN='", secret, "' -- bash s")).err;
    EXPECT_THAT(err,
                testing::AllOf(HasSubstr("add: "), Not(HasSubstr("123456"))));
  }
}

}  // namespace
}  // namespace bailiff
