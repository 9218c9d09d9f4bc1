#ifndef BAILIFF_AGENTS_HOOK_OUTLINE_H_
#define BAILIFF_AGENTS_HOOK_OUTLINE_H_

// An agent matches its user's allow, ask and deny rules against the command
// that the hook hands back, in which the model's text is one quoted word. So
// the hook puts an outline of that text in front, under `if false`. The agent
// then judges by its own rules, wherever they come from.
//
// The agent's shell reads the outline outside the sandbox. It is therefore
// spelled here from a few harmless pieces, and no misreading of the model's
// text can make any of it run.

#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace bailiff::agents {

struct Outline {
  // One line of shell text that does nothing.
  std::string line;
  // The words of each simple command, without their quotes.
  std::vector<std::vector<std::string>> commands;
  // Whether it also sets a variable or opens a file, or may.
  bool does_more = false;
};

Outline OutlineOf(absl::string_view text);

// As one word, in the form that every agent's parser takes for plain text.
std::string ShellWord(absl::string_view word);
std::string ShellLine(const std::vector<std::string>& words);

}  // namespace bailiff::agents

#endif  // BAILIFF_AGENTS_HOOK_OUTLINE_H_
