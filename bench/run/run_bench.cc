// usage: run_bench BAILIFF [ROW...]
// Measures each row of docs/performance.md beside its baseline.

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <fstream>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "bailiff/bailiff.hpp"
#include "bailiff/plan.h"
#include "base/file.h"
#include "base/path.h"
#include "bench/run/measure.h"
#include "policy/scope/scope.h"

namespace bailiff::bench {
namespace {

constexpr absl::Duration kPause = absl::Milliseconds(10);
constexpr char kResident[] = "bench";

void Shell(const std::string& text) { RunToEnd({"/bin/bash", "-ec", text}); }

v1::RunRequest RequestFor(const std::string& text) {
  v1::RunRequest request;
  request.set_command(text);
  return request;
}

// `bailiff serve`, as a client sees it.
class Server {
 public:
  explicit Server(const std::string& bailiff)
      : requests_(Pipe::Create().value()),
        answers_(Pipe::Create().value()),
        pid_(Spawn({bailiff, "serve"}, requests_.read.get(),
                   answers_.write.get())) {
    answers_.write.Close();
  }
  ~Server() {
    requests_.write.Close();
    waitpid(pid_, nullptr, 0);
  }

  void RunTrue() const {
    WriteAll(
        requests_.write.get(),
        R"({"jsonrpc":"2.0","id":1,"method":"Run","params":{"argv":["/bin/true"]}})"
        "\n")
        .IgnoreError();
    std::string answer;
    for (char bytes[8192]; !absl::EndsWith(answer, "\n");) {
      const size_t count = ReadSome(answers_.read.get(), bytes).value();
      Require(count > 0, "an answer");
      answer.append(bytes, count);
    }
    Require(absl::StrContains(answer, "EXITED"), answer);
  }

 private:
  Pipe requests_;
  Pipe answers_;
  pid_t pid_;
};

class Rows {
 public:
  Rows(std::string bailiff, std::string scratch)
      : bailiff_(std::move(bailiff)), scratch_(std::move(scratch)) {}

  void Warm() { CompareWarm("Warm /bin/true", 0); }
  void Large() { CompareWarm("Warm, in 100,000 files", 100'000); }

  void Memory() {
    const std::vector<char> ballast(size_t{4} << 30, 1);
    CompareWarm("Warm, in a host with 4 GB resident", 0);
    Require(*static_cast<const volatile char*>(&ballast.back()) == 1, "memory");
  }

  void Cold() {
    Enter(0);
    Compare("Cold /bin/true", 300, 3 * kPause, {Bubblewrap(), CommandLine()});
  }

  void Resident() {
    Enter(0);
    Compare("/bin/true in a resident", 300, 3 * kPause,
            {Bubblewrap(), Program("bailiff run --resident",
                                   {bailiff_, "run", "--resident", kResident,
                                    "--", "/bin/true"})});
    StopResidents();
  }

  // The shell that reads the hook's answer is the agent's, and is not counted.
  void Hook() {
    Enter(0);
    std::ofstream("../call.json")
        << R"({"session_id": "bench", "tool_name": "Bash", "cwd": ")"
        << CurrentDirectory().value()
        << R"(", "tool_input": {"command": "/bin/true"}})";
    const auto hook_and_run = [&] {
      const Handle call = OpenRegularFile("../call.json").value();
      Pipe answer = Pipe::Create().value();
      const pid_t hook =
          Spawn({bailiff_, "hook", "claude"}, call.get(), answer.write.get());
      answer.write.Close();
      const std::string text = ReadToEnd(answer.read, 1 << 20).value();
      Await(hook);
      const size_t start = text.find(bailiff_ + " run");
      Require(start != std::string::npos, text);
      RunToEnd(absl::StrSplit(text.substr(start, text.find('"', start) - start),
                              ' '));
    };
    Compare("/bin/true from an agent", 300, 3 * kPause,
            {Bubblewrap(), {"the hook, and its command", hook_and_run}});
    StopResidents();
  }

  void Peers() {
    Enter(0);
    Compare(
        "Cold /bin/true, other sandboxes", 15, 3 * kPause,
        {Bubblewrap(),
         Program("firejail", {"/usr/bin/firejail", "--quiet", "--noprofile",
                              "--net=none", "/bin/true"}),
         Program("sandbox-runtime's srt", {"/usr/bin/env", "srt", "/bin/true"}),
         Program("codex sandbox", {"/usr/bin/env", "CODEX_HOME=" + scratch_,
                                   "codex", "sandbox", "--", "/bin/true"}),
         CommandLine()});
  }

  void Search() {
    for (const int files : {10'000, 100'000}) {
      Enter(files);
      Compare(absl::StrCat("Cold /bin/true, in ", files, " files"), 20,
              10 * kPause, {Bubblewrap(), CommandLine()});
    }
  }

  void Sustained() {
    Enter(0);
    const auto runner = MakeRunner();
    CompareRates("Sustained /bin/true",
                 {Bubblewrap(),
                  Library(*runner, "/bin/true"),
                  {"the same, in a resident",
                   Library(*runner, "/bin/true", kResident).once}});
    StopResidents();
  }

  void Planning() {
    Enter(0);
    std::string policy = "version: 1 extends: 'builtin:dev'";
    for (int i = 0; i < 1000; ++i) {
      absl::StrAppend(&policy, " rule { verdict: ALLOW program: 'tool", i,
                      "' }");
    }
    std::ofstream("package.json") << R"({"scripts": {
      "pretest": "npm run lint", "lint": "node lint.js src",
      "test": "npm run build && node --test", "build": "node build.js",
      "posttest": "rm -rf tmp"}})";
    const auto scope =
        Scope::Create(Policy::Parse(policy).value(), Host::Current(), ".")
            .value();
    for (const char* text :
         {"cat f | grep -v x | sort | uniq -c | head -3", "npm test"}) {
      const v1::RunRequest request = RequestFor(text);
      Compare(
          "Planning against 1,000 more rules", 5000, absl::ZeroDuration(),
          {{text, [&] {
              const auto run = PlanRequest(*scope, request, {.guarded = true});
              Require(run.ok() && run->plan.verdict() == v1::ALLOW, "a plan");
            }}});
    }
  }

  void Output() {
    Enter(0);
    std::ofstream("../large.txtpb")
        << "version: 1 extends: 'builtin:everyday' limits { max_output_bytes: "
           "2000000000 }";
    const std::string writer = "head -c 1000000000 /dev/zero";
    const std::string confined =
        absl::StrCat("/usr/bin/time -f %M -o ../peak '", bailiff_,
                     "' run --policy ../large.txtpb -- ", writer);
    Compare("1 GB of output", 25, kPause,
            {{"a pipe into cat", [&] { Shell(writer + " | cat"); }},
             {"bailiff run", [&] { Shell(confined); }}});
    std::printf("  bailiff's peak memory, KiB: %s",
                ReadFile("../peak", 99)->c_str());
  }

 private:
  // A git workspace with a hidden file and this many more, 20 to a folder.
  void Enter(int files) {
    const std::string workspace = absl::StrCat(scratch_, "/ws", files);
    const bool made = Stat(workspace).ok();
    Require(
        MakePrivateDirectories(workspace).ok() && chdir(workspace.c_str()) == 0,
        workspace);
    if (made) return;
    Shell("git init -q; echo TOKEN=canary > .env; echo x > f; git add f");
    for (int i = 0; i < files; ++i) {
      const std::string folder = absl::StrCat("d", i / 1000, "/d", i / 20);
      if (i % 20 == 0) MakePrivateDirectories(folder).IgnoreError();
      std::ofstream(absl::StrCat(folder, "/file", i, ".c")).flush();
    }
    sync();
  }

  std::unique_ptr<Runner> MakeRunner() const {
    return Runner::Create(Policy::Load("builtin:everyday").value(),
                          {.workspace = ".", .supervisor_program = bailiff_})
        .value();
  }

  void StopResidents() const {
    RunToEnd({bailiff_, "resident", "stop", "--all"});
  }

  static Contender Program(const std::string& name,
                           std::vector<std::string> argv) {
    return {name, [argv = std::move(argv)] { RunToEnd(argv); }};
  }

  static Contender Bubblewrap() {
    return Program("bwrap --unshare-all",
                   {"/usr/bin/bwrap", "--unshare-all", "--ro-bind", "/", "/",
                    "--dev", "/dev", "--proc", "/proc", "--bind", ".",
                    CurrentDirectory().value(), "/bin/true"});
  }

  Contender CommandLine() const {
    return Program("bailiff run", {bailiff_, "run", "--", "/bin/true"});
  }

  static Contender Library(Runner& runner, const std::string& program,
                           const std::string& resident = "") {
    v1::RunRequest request;
    request.set_resident(resident);
    request.add_argv(program);
    return {"Runner::Run", [&runner, request] {
              const absl::StatusOr<v1::RunResult> result = runner.Run(request);
              Require(result.ok() &&
                          result->outcome() == v1::RunResult::EXITED &&
                          result->exit_code() == 0 &&
                          result->guarantees().level() == v1::FULL,
                      "a confined run");
            }};
  }

  void CompareWarm(const std::string& title, int files) {
    Enter(files);
    const auto runner = MakeRunner();
    const Server server(bailiff_);
    Compare(title, 300, kPause,
            {Program("posix_spawn", {"/bin/true"}),
             Library(*runner, "/bin/true"),
             {"serve", [&] { server.RunTrue(); }}});
  }

  const std::string bailiff_;
  const std::string scratch_;
};

constexpr std::pair<absl::string_view, void (Rows::*)()> kRows[] = {
    {"warm", &Rows::Warm},           {"cold", &Rows::Cold},
    {"planning", &Rows::Planning},   {"hook", &Rows::Hook},
    {"memory", &Rows::Memory},       {"output", &Rows::Output},
    {"sustained", &Rows::Sustained}, {"resident", &Rows::Resident},
    {"large", &Rows::Large},         {"search", &Rows::Search},
    {"peers", &Rows::Peers}};

void MeasureRows(const std::string& bailiff,
                 const std::vector<std::string>& chosen) {
  std::string scratch = "/var/tmp/bailiff-bench-XXXXXX";
  Require(mkdtemp(scratch.data()) != nullptr, "a scratch folder");
  setenv("XDG_STATE_HOME", JoinPath(scratch, "state").c_str(), 1);
  setenv("XDG_CONFIG_HOME", JoinPath(scratch, "config").c_str(), 1);
  Rows rows(bailiff, scratch);
  for (const auto& [name, row] : kRows) {
    if (chosen.empty() || std::ranges::count(chosen, name) > 0) (rows.*row)();
    std::fflush(stdout);
  }
  RunToEnd({"/bin/rm", "-rf", scratch});
}

}  // namespace
}  // namespace bailiff::bench

int main(int argc, char** argv) {
  bailiff::bench::Require(argc >= 2, "usage: run_bench BAILIFF [ROW...]");
  bailiff::bench::MeasureRows(argv[1], {argv + 2, argv + argc});
  return 0;
}
