// usage: files_bench BAILIFF [ROW...]
// Measures work that is heavy on file calls, beside the same work unconfined.

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <fstream>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "bailiff/bailiff.hpp"
#include "base/file.h"
#include "base/path.h"
#include "bench/run/measure.h"

namespace bailiff::bench {
namespace {

constexpr char kPolicyFile[] = "../policy.txtpb";

void Shell(const std::string& text) { RunToEnd({"/bin/bash", "-ec", text}); }

void Write(const std::string& path, const std::string& content) {
  MakePrivateDirectories(std::string(DirName(path))).IgnoreError();
  Require((std::ofstream(path) << content).flush().good(), path);
}

// Small source files, 20 to a folder.
void WriteTree(const std::string& top, int files) {
  for (int i = 0; i < files; ++i) {
    Write(absl::StrCat(top, "/d", i / 1000, "/d", i / 20, "/file", i, ".c"),
          absl::StrCat("int value", i, " = ", i, ";\n"));
  }
}

class Rows {
 public:
  Rows(std::string bailiff, std::string scratch)
      : bailiff_(std::move(bailiff)), scratch_(std::move(scratch)) {}

  void Compile() {
    Enter("compile");
    WriteProgram();
    CompareWith("A C build of 31 files", 9, "make -s -B -j2");
  }

  void Undo() {
    Enter("undo");
    WriteProgram();
    WriteTree("../tree", 10'000);
    CompareKeeping("A command that only reads", 200, "cat src/*.c");
    CompareKeeping("A C build of 31 files", 25, "make -s -B -j2");
    // Removing a file that has no blocks yet is the cheapest baseline of all.
    CompareKeeping("rm -r, of 10,000 source files that were just written", 3,
                   "rm -r tree", [] { Shell("cp -r ../tree ."); });
    const auto runner = Keeping(true);
    Compare("Bringing back 10,000 files", 5, absl::Milliseconds(30),
            {{"cp -r", [] { Shell("cp -r ../tree ."); },
              [] { Shell("rm -rf tree"); }},
             {"bailiff undo", [&] { RunToEnd({bailiff_, "undo", "--json"}); },
              [&] { Run(*runner, "rm -r tree"); }}});
  }

  void UndoOnDisk() {
    Enter("undo-on-disk");
    CompareKeeping("rm -r, of 10,000 source files that are on the disk", 1,
                   "rm -r tree", [] {
                     WriteTree("tree", 10'000);
                     sync();
                   });
  }

  void Status() {
    Enter("status");
    WriteTree("src", 10'000);
    // Git reads a file again if it is as new as the index.
    Shell(
        "find src -type f -exec touch -d yesterday {} +; git add src; git -c "
        "gc.auto=0 -c user.name=n -c user.email=n@example.invalid commit -qm "
        "files");
    CompareWith("git status, in 10,000 files", 40, "git status --short");
  }

  void Npm() {
    Enter("npm");
    for (int package = 0; package < 60; ++package) {
      const std::string top = absl::StrCat("../made/p", package, "/package");
      WriteTree(top, 40);
      Write(top + "/package.json", absl::StrCat(R"({"name": "p)", package,
                                                R"(", "version": "1.0.0"})"));
    }
    Write("./package.json", R"({"name": "app", "version": "1.0.0"})");
    const std::string options =
        " --offline --cache cache --no-audit --no-fund --no-update-notifier "
        "--silent";
    Shell(
        "mkdir packs; for made in ../made/*; do tar -C $made -czf "
        "packs/${made##*/}.tgz package; done; npm install ./packs/*.tgz" +
        options);
    CompareWith("npm ci, of 60 packages and 2,460 files", 7,
                "npm ci" + options);
  }

  void Copy() {
    Enter("copy");
    WriteTree("src", 5000);
    CompareWith("cp -r and rm -r, of 5,000 files", 9,
                "cp -r src copy && rm -r copy");
  }

  void Grep() {
    Enter("grep");
    WriteTree("src", 10'000);
    CompareWith("grep -r, in 10,000 files", 15, "grep -r value9999 src");
    CompareWith("rg, in 10,000 files", 15, "rg value9999 src");
  }

  void Processes() {
    Enter("processes");
    std::string makefile = "all:";
    for (int i = 0; i < 300; ++i) absl::StrAppend(&makefile, " o", i);
    Write("./Makefile", makefile + "\no%: ; @cp Makefile copy\n");
    CompareWith("make, with 300 short processes", 9, "make");
  }

  void Hidden() {
    for (const int files : {5000, 9900}) {
      Enter(absl::StrCat("hidden", files));
      // The workspace begins with one.
      for (int i = 1; i < files; ++i) {
        Write(absl::StrCat("d", i / 100, "/d", i, "/.env"), "TOKEN=canary\n");
      }
      CompareWith(absl::StrCat("/bin/true, with ", files, " hidden files"), 5,
                  "/bin/true");
    }
  }

  void Globs() {
    std::string globs;
    for (int i = 0; i < 1000; ++i) {
      absl::StrAppend(&globs, " hide: '**/secret", i, "-*.key'");
    }
    Enter("globs", absl::StrCat("files {", globs, "}"));
    WriteTree("src", 100'000);
    CompareWith("/bin/true, with 1,000 hide globs and 100,000 files", 5,
                "/bin/true");
    CompareWith("grep -r in 10,000 of them", 5, "grep -r value9999 src/d?");
  }

 private:
  static void WriteProgram() {
    std::string objects;
    for (int i = 0; i < 30; ++i) {
      absl::StrAppend(&objects, " src/unit", i, ".o");
      Write(absl::StrCat("src/unit", i, ".c"),
            absl::StrFormat("#include <stdio.h>\n#include <stdlib.h>\n"
                            "#include <string.h>\n#include <unistd.h>\n"
                            "int unit%d(char* text) {\n"
                            "  for (char* at = text; *at; ++at) *at += %d;\n"
                            "  return printf(\"%%zu\", strlen(text));\n}\n",
                            i, i));
    }
    Write("src/main.c", "int main(void) { return 0; }\n");
    Write("./Makefile", absl::StrCat("CFLAGS = -O2\nprogram: src/main.o",
                                     objects, "\n\t$(CC) -o $@ $^\n"));
  }

  static void Run(Runner& runner, const std::string& text) {
    v1::RunRequest request;
    request.set_command(text);
    const absl::StatusOr<v1::RunResult> result = runner.Run(request);
    Require(result.ok(), result.status().ToString());
    Require(result->outcome() == v1::RunResult::EXITED &&
                result->exit_code() == 0 &&
                result->guarantees().level() == v1::FULL &&
                result->undo().failure().empty() &&
                result->undo().not_kept_count() == 0,
            result->DebugString());
  }

  static std::unique_ptr<Runner> Keeping(bool checkpoints) {
    const std::string policy = absl::StrFormat(
        "version: 1 extends: 'builtin:everyday' undo { enabled: %s }",
        checkpoints ? "true" : "false");
    return Runner::Create(Policy::Parse(policy).value(), {.workspace = "."})
        .value();
  }

  static void CompareKeeping(const std::string& title, int rounds,
                             const std::string& text,
                             const std::function<void()>& prepare = nullptr) {
    const auto without = Keeping(false);
    const auto with = Keeping(true);
    Compare(title, rounds, absl::Milliseconds(30),
            {{"without checkpoints", [&] { Run(*without, text); }, prepare},
             {"with checkpoints", [&] { Run(*with, text); }, prepare}});
    std::fflush(stdout);
  }

  // A new git workspace with a hidden file, under the default policy and
  // `more`.
  void Enter(const std::string& name, const std::string& more = "") const {
    const std::string workspace = absl::StrCat(scratch_, "/", name, "/ws");
    Require(
        MakePrivateDirectories(workspace).ok() && chdir(workspace.c_str()) == 0,
        workspace);
    Write(kPolicyFile, "version: 1 extends: 'builtin:everyday' " + more);
    Shell("git init -q; echo TOKEN=canary > .env");
  }

  // A shell runs the text in each, since Bailiff starts one too.
  void CompareWith(const std::string& title, int rounds,
                   const std::string& text) const {
    sync();
    const auto cold = [&] {
      RunToEnd({bailiff_, "run", "--policy", kPolicyFile, "-c", text});
    };
    const auto resident = [&] {
      RunToEnd({bailiff_, "run", "--policy", kPolicyFile, "--resident", "bench",
                "-c", text});
    };
    Compare(title, rounds, absl::Milliseconds(30),
            {{"unconfined", [&] { Shell(text); }},
             {"bailiff run --resident", resident},
             {"bailiff run", cold}});
    RunToEnd({bailiff_, "resident", "stop", "--all"});
    std::fflush(stdout);
  }

  const std::string bailiff_;
  const std::string scratch_;
};

constexpr std::pair<absl::string_view, void (Rows::*)()> kRows[] = {
    {"compile", &Rows::Compile}, {"status", &Rows::Status},
    {"npm", &Rows::Npm},         {"copy", &Rows::Copy},
    {"grep", &Rows::Grep},       {"processes", &Rows::Processes},
    {"hidden", &Rows::Hidden},   {"globs", &Rows::Globs},
    {"undo", &Rows::Undo},       {"undo-on-disk", &Rows::UndoOnDisk}};

void MeasureRows(const std::string& bailiff,
                 const std::vector<std::string>& chosen) {
  for (const std::string& name : chosen) {
    Require(std::ranges::any_of(kRows,
                                [&](auto& row) { return row.first == name; }),
            "no row is named " + name);
  }
  std::string scratch = "/var/tmp/bailiff-bench-XXXXXX";
  Require(mkdtemp(scratch.data()) != nullptr, "a scratch folder");
  setenv("XDG_STATE_HOME", JoinPath(scratch, "state").c_str(), 1);
  Rows rows(bailiff, scratch);
  for (const auto& [name, row] : kRows) {
    if (chosen.empty() || std::ranges::count(chosen, name) > 0) (rows.*row)();
  }
  RunToEnd({"/bin/rm", "-rf", scratch});
}

}  // namespace
}  // namespace bailiff::bench

int main(int argc, char** argv) {
  bailiff::bench::Require(argc >= 2, "usage: files_bench BAILIFF [ROW...]");
  bailiff::bench::MeasureRows(argv[1], {argv + 2, argv + argc});
  return 0;
}
