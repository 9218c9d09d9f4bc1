#include "tests/cli/program.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "base/file.h"
#include "base/path.h"

namespace bailiff {
namespace {

constexpr absl::Duration kPatience = absl::Seconds(30);

template <typename Condition>
bool Eventually(Condition holds) {
  const absl::Time deadline = absl::Now() + kPatience;
  while (!holds()) {
    if (absl::Now() > deadline) return false;
    absl::SleepFor(absl::Milliseconds(2));
  }
  return true;
}

}  // namespace

Conversation::Conversation(const Scratch& scratch, const std::string& text,
                           const std::string& terminal, Handle own_end) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  Pipe in = *Pipe::Create();
  Pipe out = *Pipe::Create();
  if (terminal.empty()) {
    posix_spawn_file_actions_adddup2(&actions, in.read.get(), 0);
    posix_spawn_file_actions_adddup2(&actions, out.write.get(), 1);
    input_ = std::move(in.write);
    output_ = std::move(out.read);
  } else {
    posix_spawn_file_actions_addopen(&actions, 0, terminal.c_str(), O_RDWR, 0);
    posix_spawn_file_actions_adddup2(&actions, 0, 1);
    posix_spawn_file_actions_adddup2(&actions, 0, 2);
    input_ = *Handle::Duplicate(own_end.get());
    output_ = std::move(own_end);
  }
  posix_spawn_file_actions_addchdir_np(&actions, (scratch / "ws").c_str());
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t all;
  sigfillset(&all);
  posix_spawnattr_setsigdefault(&attributes, &all);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF);
  std::vector<std::string> words = {"env", "-i"};
  for (const auto& [name, value] : scratch.MakeHost().environment) {
    words.push_back(absl::StrCat(name, "=", value));
  }
  words.insert(words.end(), {"/bin/bash", "-c", text});
  std::vector<char*> argv(words.size() + 1);
  std::ranges::transform(words, argv.begin(), [](auto& w) { return w.data(); });
  EXPECT_EQ(posix_spawn(&pid_, "/usr/bin/env", &actions, &attributes,
                        argv.data(), environ),
            0);
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
}

Conversation::~Conversation() {
  Signal(SIGKILL);
  if (pid_ > 0) waitpid(pid_, nullptr, 0);
}

void Conversation::Send(absl::string_view bytes) {
  EXPECT_OK(WriteAll(input_.get(), bytes));
}

bool Conversation::ReadMore() {
  pollfd wait{.fd = output_.get(), .events = POLLIN};
  if (poll(&wait, 1, absl::ToInt64Milliseconds(kPatience)) != 1) return false;
  char buffer[1 << 16];
  const size_t count = ReadSome(output_.get(), buffer).value_or(0);
  unread_.append(buffer, count);
  return count > 0;
}

std::string Conversation::ReadThrough(absl::string_view mark) {
  size_t at = 0;
  while ((at = absl::string_view(unread_).find(mark)) == mark.npos) {
    if (ReadMore()) continue;
    ADD_FAILURE() << "no '" << mark << "' in: " << unread_.substr(0, 2000);
    return "";
  }
  return ReadBytes(at + mark.size());
}

std::string Conversation::ReadBytes(size_t count) {
  while (unread_.size() < count && ReadMore()) continue;
  std::string taken = unread_.substr(0, count);
  unread_.erase(0, count);
  return taken;
}

void Conversation::Signal(int number) {
  if (pid_ > 0) kill(pid_, number);
}

int Conversation::Wait() {
  int status = 0;
  if (!Eventually([&] { return waitpid(pid_, &status, WNOHANG) == pid_; }))
    return -1;
  pid_ = 0;
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

ProgramTest::ProgramTest() {
  scratch_.Write("ws/f", "red\nblue\n");
  SetPolicy("default_verdict: ALLOW");
}

ProgramTest::~ProgramTest() {
  // A test that failed may have left a job, which would outlive it.
  if (!HasFailure()) return;
  Shell(
      "bailiff job list --live | awk 'NR > 1 { print $1 }' | xargs -rn1 "
      "bailiff job stop");
}

void ProgramTest::SetPolicy(absl::string_view text) {
  scratch_.Write("policy.txtpb", absl::StrCat("version: 1\n", text, "\n"));
}

std::string ProgramTest::WithSettings(absl::string_view text) const {
  return absl::StrCat("PATH=$PATH:", DirName(DataPath("cli/bailiff")),
                      "\nP='--policy ", scratch_ / "policy.txtpb",
                      " --workspace ", scratch_ / "ws", "'\n", text);
}

ShellResult ProgramTest::Shell(absl::string_view text) const {
  return scratch_.Shell(WithSettings(text));
}

std::string ProgramTest::Output(absl::string_view text) const {
  return scratch_.Setup(WithSettings(text));
}

void ProgramTest::AwaitFile(const std::string& name) const {
  EXPECT_TRUE(Eventually([&] { return scratch_.Exists(name); })) << name;
}

json::Value ParseJson(absl::string_view text) {
  json::Value value;
  EXPECT_OK(json::Parse(text, value)) << text;
  return value;
}

std::string At(const json::Value& value, absl::string_view path) {
  const json::Value* place = &value;
  for (const absl::string_view step : absl::StrSplit(path, '.')) {
    size_t index = 0;
    place = absl::SimpleAtoi(step, &index) && index < place->children.size()
                ? &place->children[index]
                : place->Find(step);
    if (place == nullptr) return "";
  }
  return place->text;
}

}  // namespace bailiff
