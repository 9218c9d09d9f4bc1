#ifndef BAILIFF_CLI_APPROVAL_PROMPT_H_
#define BAILIFF_CLI_APPROVAL_PROMPT_H_

// ASK at a terminal: once, always or no.

#include <mutex>
#include <string>

#include "bailiff/policy.h"
#include "bailiff/runner.h"
#include "base/handle.h"

namespace bailiff::cli {

// Null unless a person is there, and the policy can ask. `source` is as given
// to Policy::Load, and "always" adds to that file.
ApprovalCallback PromptAtTerminal(const Policy& policy,
                                  const std::string& source,
                                  const std::string& workspace);

// A running command reads the terminal too. While this lasts, typed lines go to
// `input` unless a question is open. Without one, only plans are asked about.
class SharedKeyboard {
 public:
  // With no policy, nobody is asked.
  explicit SharedKeyboard(const Policy* policy);
  SharedKeyboard(const SharedKeyboard&) = delete;
  SharedKeyboard& operator=(const SharedKeyboard&) = delete;
  ~SharedKeyboard() { Close(); }

  // What the command should read. It is stdin itself if nobody can be asked.
  Handle::Native input() const;
  // Leaves stdin to this program again.
  void Close();

 private:
  Handle input_;
};

// Whoever prints a command's output holds this, so that it cannot overwrite an
// open question.
std::unique_lock<std::mutex> HoldScreen();

}  // namespace bailiff::cli

#endif  // BAILIFF_CLI_APPROVAL_PROMPT_H_
