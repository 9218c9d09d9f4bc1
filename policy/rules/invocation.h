#ifndef BAILIFF_POLICY_RULES_INVOCATION_H_
#define BAILIFF_POLICY_RULES_INVOCATION_H_

#include <span>

#include "absl/strings/string_view.h"

namespace bailiff {

struct Argument {
  absl::string_view text;
  // Known only at run time: it may become any number of words.
  bool dynamic = false;
};

// A program and its arguments, as rules see them.
struct Invocation {
  // The base name of the path given to exec.
  absl::string_view name;
  // The base name of the file that it resolves to, if that is known.
  absl::string_view real_name;
  // The file lies in a path that commands can write.
  bool writable = false;
  // Without argv[0].
  std::span<const Argument> arguments;
  // The exec guard will judge the real words, so a dynamic one can wait for it.
  bool guarded = false;
  // Both names come in lower case and without an extension, and a rule's
  // program counts in any case. See Platform::has_program_extensions.
  bool folded = false;
  // The extensions that were taken off, such as ".exe", if they are known.
  absl::string_view extension;
  absl::string_view real_extension;
  // Where the file is, or will be, without links. Empty if that is not known.
  absl::string_view real_path;
  // The real path of the folder from which a rule's `path` starts.
  absl::string_view workspace;
};

}  // namespace bailiff

#endif  // BAILIFF_POLICY_RULES_INVOCATION_H_
