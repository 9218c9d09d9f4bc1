#ifndef BAILIFF_PLANNER_WRAPPERS_WRAPPER_TABLE_H_
#define BAILIFF_PLANNER_WRAPPERS_WRAPPER_TABLE_H_

#include <cstdint>
#include <optional>

#include "absl/strings/string_view.h"
#include "bailiff/v1/policy.pb.h"
#include "base/platform.h"
#include "planner/shell/value.h"

namespace bailiff::planner {

// The arguments of one wrapper, as `v1::Wrapper` describes them, with a few
// more kinds that only built-in ones need. Lists are separated by spaces.
struct WrapperSyntax {
  absl::string_view programs;
  absl::string_view subcommands;

  absl::string_view flags;
  // With these nothing starts.
  absl::string_view inert_flags;
  // These empty the environment.
  absl::string_view clear_flags;
  // These may have a value, but only in the same word.
  absl::string_view optional_flags;
  absl::string_view value_flags;
  absl::string_view directory_flags;
  // The value is a variable to remove.
  absl::string_view unset_flags;
  // The value is split into more arguments.
  absl::string_view split_flags;
  // The value, "{}" if it is optional, is replaced in the command.
  absl::string_view placeholder_flags;
  // Arguments are appended after one of these, in spite of a placeholder.
  absl::string_view batch_flags;
  // After the operands: the next word is text for `sh -c`.
  absl::string_view text_flags;

  uint32_t operands = 0;
  bool assignments = false;
  bool appends_arguments = false;
  // The command's words are joined into text for `sh -c`.
  bool joins = false;
  absl::string_view default_command;
};

// From the policy, or else built in.
std::optional<WrapperSyntax> FindWrapperSyntax(absl::string_view program,
                                               const v1::Policy& policy,
                                               shell::TextPool& texts,
                                               const Platform& platform);

}  // namespace bailiff::planner

#endif  // BAILIFF_PLANNER_WRAPPERS_WRAPPER_TABLE_H_
