#ifndef BAILIFF_TESTS_CLI_PROGRAM_H_
#define BAILIFF_TESTS_CLI_PROGRAM_H_

#include <sys/types.h>

#include <optional>
#include <string>

#include "absl/strings/string_view.h"
#include "base/handle.h"
#include "base/json/value.h"
#include "tests/support/matchers.h"
#include "tests/support/scratch.h"

namespace bailiff {

// A program that a test talks to while it runs. No wait lasts for ever.
class Conversation {
 public:
  // Runs bash text, which should `exec` the program. With `terminal`, that is
  // the path of its controlling terminal, and `own_end` the other side of it.
  Conversation(const Scratch& scratch, const std::string& text,
               const std::string& terminal = "", Handle own_end = {});
  Conversation(const Conversation&) = delete;
  Conversation& operator=(const Conversation&) = delete;
  ~Conversation();

  void Send(absl::string_view bytes);
  // Takes the output up to and including `mark`, or fails the test.
  std::string ReadThrough(absl::string_view mark);
  std::string ReadBytes(size_t count);
  void CloseInput() { input_.Close(); }
  void CloseOutput() { output_.Close(); }
  void Signal(int number);
  // Without reading any more. As a shell reports it, or -1 if it does not end.
  int Wait();

  Handle::Native input() const { return input_.get(); }

 private:
  bool ReadMore();

  pid_t pid_ = 0;
  Handle input_;
  Handle output_;
  std::string unread_;
};

// A workspace that holds the file f, with `bailiff` on the PATH and $P holding
// the flags for the policy.
class ProgramTest : public testing::Test {
 protected:
  ProgramTest();
  ~ProgramTest() override;

  // The text after "version: 1". At first it allows every command.
  void SetPolicy(absl::string_view text);
  std::string WithSettings(absl::string_view text) const;
  ShellResult Shell(absl::string_view text) const;
  // Returns the output of text that must succeed.
  std::string Output(absl::string_view text) const;
  void AwaitFile(const std::string& name) const;

  Scratch scratch_;
};

json::Value ParseJson(absl::string_view text);

// The text of the value at a path such as "result.jobs.0.id", or "" if none.
std::string At(const json::Value& value, absl::string_view path);

}  // namespace bailiff

#endif  // BAILIFF_TESTS_CLI_PROGRAM_H_
