#ifndef BAILIFF_PLANNER_SHELL_SCRIPT_H_
#define BAILIFF_PLANNER_SHELL_SCRIPT_H_

#include <forward_list>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "planner/shell/syntax.h"
#include "planner/shell/value.h"

namespace bailiff::shell {

// Text that is no valid shell, or that shells read in different ways.
struct SyntaxError {
  std::string why;
  // From the place of the error to the end of its line.
  absl::string_view text;
  // It passes kMaxNesting, kMaxCommands or kMaxTextBytes.
  bool over_limit = false;
};

// Parsed shell text. Parsing takes linear time and evaluates nothing.
class Script {
 public:
  // `text` must outlive the script.
  Script(absl::string_view text, Dialect dialect);
  Script(const Script&) = delete;
  Script& operator=(const Script&) = delete;

  absl::string_view text() const { return text_; }
  // A shell reads a whole line of commands, runs it, and then reads the next.
  // These are the lines before the error, if there is one.
  const std::vector<Command>& lines() const { return lines_; }
  const std::optional<SyntaxError>& error() const { return error_; }

  // Where a view from the tree or the error begins.
  Position Locate(absl::string_view source) const;

 private:
  friend class Parser;

  const absl::string_view text_;
  std::vector<Command> lines_;
  std::optional<SyntaxError> error_;
  int command_count_ = 0;
  // The offset of each line but the first.
  std::vector<size_t> line_starts_;
  // For text that is rewritten before it is parsed, as in backquotes: from the
  // start of each copy to the place that it was copied from.
  std::map<const char*, const char*> copies_;

  // What the tree points to.
  TextPool texts_;
  std::forward_list<Word> words_;
  std::forward_list<Command> commands_;
  std::forward_list<Parameter> parameters_;
  std::forward_list<Assignment> assignments_;
};

}  // namespace bailiff::shell

#endif  // BAILIFF_PLANNER_SHELL_SCRIPT_H_
