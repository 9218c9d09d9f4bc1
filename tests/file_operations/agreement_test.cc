// Two copies of a random workspace get the same random steps: one from file
// operations, and one from sandboxed commands.

#include <random>
#include <span>

#include "absl/strings/str_split.h"
#include "absl/strings/substitute.h"
#include "tests/file_operations/fixture.h"

namespace bailiff {
namespace {

constexpr const char* kFolders[] = {
    "a", "b", "keys", "deploy", ".vscode", "node_modules", ".git", "hooks"};
constexpr const char* kLeaves[] = {
    "f", "g", "x.pem", ".env", ".ENV.prod", ".env.example", ".envrc", "config"};
constexpr const char* kLinks[] = {"l", "m", ".env.local", ".mcp.json"};
constexpr const char* kStarts[] = {
    "", "", "", "", "", "../ws/", "../out/ro/", "../out/rw/", "../out/no/"};
constexpr const char* kSettings[] = {
    "hide: '**/*.pem'",  "hide: 'keys'",          "hide: '../out/ro/g'",
    "protect: 'deploy'", "protect: '*/g'",        "read: 'a/.env'",
    "write: '.vscode'",  "protect: '../out/rw/a'"};

class Generator {
 public:
  explicit Generator(unsigned seed) : random_(seed) {}

  size_t Below(size_t limit) { return random_() % limit; }
  std::string Pick(std::span<const char* const> names) {
    return names[Below(names.size())];
  }

  std::string Policy() {
    std::string settings = "files { read: '../out/ro' write: '../out/rw' ";
    for (const char* setting : kSettings) {
      if (Below(2) == 0) absl::StrAppend(&settings, setting, " ");
    }
    return settings +
           (Below(6) == 0 ? "read_only_workspace: true write: 'a' }" : "}");
  }

  // As shell text. A step that its parents' types rule out just fails.
  std::string Workspace() {
    std::string script = "mkdir -p ../out/{ro,rw,no} a\n";
    for (int i = 0; i < 20; ++i) {
      std::string folder = Pick(kStarts) + Pick(kFolders) + "/";
      if (Below(3) == 0) folder += Pick(kFolders) + "/";
      absl::StrAppend(&script, "mkdir -p ", folder, "\n");
      folders_.push_back(folder);
    }
    folders_.insert(folders_.end(), {"", "", "", "../out/ro/", "../out/rw/"});
    for (int i = 0; i < 70; ++i) {
      paths_.push_back(AnyFolder() + Pick(kLeaves));
      absl::StrAppend(&script, "echo ", i, " > ", paths_.back(), "\n");
    }
    for (int i = 0; i < 3; ++i) {
      absl::StrAppend(&script, "ln ", paths_[i], " ", AnyFolder(), "hard\n");
      absl::StrAppend(&script, "chmod 444 ", paths_[i + 3], "\n");
    }
    for (int i = 0; i < 12; ++i) {
      const std::string target = Below(2) == 0 ? Path() : AnyFolder() + ".";
      paths_.push_back(AnyFolder() + Pick(kLinks));
      absl::StrAppend(&script, Below(2) == 0 ? "ln -sT $PWD/" : "ln -srT ",
                      target, " ", paths_.back(), "\n");
      folders_.push_back(paths_.back() + "/");
    }
    return script;
  }

  std::string AnyFolder() { return folders_[Below(folders_.size())]; }

  std::string Path() {
    switch (Below(8)) {
      case 0:
        return AnyFolder() + Pick(kLeaves);
      case 1:
        return AnyFolder() + "../" + Pick(kLeaves);
      case 2:
        return AnyFolder() + (Below(2) == 0 ? "hard" : Pick(kFolders));
      default:
        return paths_[Below(paths_.size())];
    }
  }

 private:
  std::mt19937 random_;
  std::vector<std::string> folders_;
  std::vector<std::string> paths_;
};

class Agreement : public FileOpsTest,
                  public testing::WithParamInterface<unsigned> {
 protected:
  void SetUp() override {
    if (!ThisMachine().Allows(v1::FULL))
      GTEST_SKIP() << "only the FULL level hides files from commands";
    const std::string policy = generator_.Policy();
    const std::string script = generator_.Workspace();
    scratch_.Shell(script);
    twin_.Shell(script);
    Open(policy);
    commands_ = MakeRunner(kAllowAll + policy, {.workspace = twin_ / "ws",
                                                .host = twin_.MakeHost()});
  }

  // What each path holds, as a file and as a folder, or "-".
  void CompareReading() {
    std::string script;
    std::vector<std::string> expected;
    for (int i = 0; i < 250; ++i) {
      const std::string path =
          i % 5 == 0 ? generator_.AnyFolder() + "." : generator_.Path();
      absl::SubstituteAndAppend(&script, "show $0\n", path);
      const auto read = Read("path: '" + path + "'");
      const auto list = List("path: '" + path + "'");
      expected.push_back(absl::StrCat(
          path, " ",
          read.ok() ? read->text().substr(0, read->text().find('\n')) : "-",
          " ", list.ok() ? absl::StrCat(list->total_entries()) : "-"));
    }
    const v1::RunResult result =
        Finish(*commands_,
               Argv({"bash", "-c",
                     "shopt -s dotglob nullglob; show() { text=-; count=-; "
                     "[[ -f $1 ]] && read -r text < $1; "
                     "[[ $text == '# Hidden'* ]] && text=-; "
                     "[[ -d $1 && -r $1 ]] && all=($1/*) && count=${#all[@]}; "
                     "echo $1 $text $count; }\n" +
                         script}));
    const std::vector<std::string> seen = absl::StrSplit(
        result.standard_output().text(), '\n', absl::SkipEmpty());
    ASSERT_EQ(seen.size(), expected.size())
        << result.message() << result.standard_error().text();
    for (size_t i = 0; i < seen.size(); ++i) EXPECT_EQ(expected[i], seen[i]);
  }

  // Returns whether the change was made.
  bool CompareChange(int step) {
    const std::string path = generator_.Path();
    const std::string quoted = "path: '" + path + "' ";
    std::string made = path;
    std::string command, undo;
    absl::Status status;
    switch (generator_.Below(5)) {
      case 0:
      case 1:
        command = "echo more | tee -a $0";
        undo =
            "f=$$(realpath $0) && truncate -s -5 $$f && test -s $$f || rm -f "
            "$$f";
        status = Write(quoted + "text: 'more\\n' append: true").status();
        break;
      case 2:
        made = generator_.AnyFolder() + generator_.Pick(kFolders);
        command = "mkdir $1";
        undo = "rmdir $1";
        status = Mkdir("path: '" + made + "'").status();
        break;
      case 3:
        command = "rm -d $0";
        undo = "mkdir $0";
        status = Delete(quoted).status();
        break;
      default:
        made = absl::StrCat(generator_.AnyFolder(), "new", step);
        // Between mounts, mv copies before it finds that it may not remove.
        command = "mv -T $0 $1 || { rm -rf $1; false; }";
        undo = "mv -T $1 $0";
        status =
            Move("source: '" + path + "' destination: '" + made + "'").status();
    }
    command = absl::Substitute(command, path, made);
    const v1::RunResult result =
        Finish(*commands_, Argv({"sh", "-c", command}));
    EXPECT_EQ(result.outcome(), v1::RunResult::EXITED) << result.message();
    const bool done = result.exit_code() == 0 && result.quarantined().empty() &&
                      std::ranges::none_of(result.violations(), [](auto& one) {
                        return one.kind() == v1::Violation::FILE;
                      });
    // What a move has had held has left its place all the same.
    if (command.starts_with("mv") && !result.quarantined().empty()) {
      twin_.Shell(absl::Substitute("rm -rf $2; cp -aT $0/$1 $1",
                                   scratch_ / "ws", path, made));
    }
    if (status.ok() == done) return done;
    // A command's change to a covered name is judged by what it would do, and
    // may be harmless. A file operation is refused at once.
    EXPECT_TRUE(absl::IsPermissionDenied(status))
        << command << "\n"
        << status << "\n"
        << result.standard_error().text();
    EXPECT_THAT(std::string(status.message()),
                testing::ContainsRegex("hidden by|protected by"));
    twin_.Shell(absl::Substitute(undo, path, made));
    return false;
  }

  // --gtest_random_seed=N tries other workspaces.
  Generator generator_{GetParam() + 4 * GTEST_FLAG_GET(random_seed)};
  Scratch twin_;
  std::unique_ptr<Runner> commands_;
};

TEST_P(Agreement, FileOperationsAndCommandsAgreeOnEveryPath) {
  CompareReading();
  int changes = 0;
  for (int step = 0; step < 50 && !HasFailure(); ++step)
    changes += CompareChange(step);
  EXPECT_GT(changes, 0);
  CompareReading();
}

INSTANTIATE_TEST_SUITE_P(Seeded, Agreement, testing::Range(0U, 4U));

}  // namespace
}  // namespace bailiff
