#ifndef BAILIFF_RUNNER_REGISTRIES_TOOL_H_
#define BAILIFF_RUNNER_REGISTRIES_TOOL_H_

#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "base/host.h"
#include "policy/files/trail.h"
#include "runner/registries/findings.pb.h"

namespace bailiff::registries {

// The user's settings for one tool. No command can have written them.
struct UserSettings {
  struct File {
    std::string role;
    Trail trail;
    // In UTF-8 with plain line ends.
    std::string text;
  };

  // Those with this role, the weakest first.
  std::vector<const File*> FilesOf(absl::string_view role) const;
  // "" if it is not set.
  std::string Variable(absl::string_view name) const;
  // All that the findings depend on.
  std::string AsOneText() const;

  std::vector<File> files;
  // The tool's own, and those that the files mention.
  Variables variables;
  // Tells one installation of the tool from another.
  std::string programs;
};

// All that Bailiff knows of one package tool. Lists are split at spaces.
struct Tool {
  absl::string_view name;
  // Those that `question` starts.
  absl::string_view programs;
  // Each as ROLE=PATH, the weakest first. A path starts with "/", "~",
  // "$VARIABLE", or "@PROGRAM" for the folder above that program's. Of "A|B", B
  // counts if A's variable is not set. A folder stands for its files, but with
  // the role "program" it is only shown to the question.
  absl::string_view files;
  // Patterns of its variables, and of those that commands get too.
  absl::string_view variables;
  absl::string_view handed_on;
  // Shell text that asks the tool. It prints a form feed between two answers.
  absl::string_view question;
  // If set, gives the question's input.
  absl::string_view (*input)();
  absl::StatusOr<internal::Findings> (*read)(
      std::span<const std::string> answers, const UserSettings& settings);
  // Paths of packages, which get a registry's token anywhere on its host.
  absl::string_view package_paths;
  // The install to run before a command that is none.
  absl::string_view fetch;
};

// Null if there is none of this name.
const Tool* FindTool(absl::string_view name);

}  // namespace bailiff::registries

#endif  // BAILIFF_RUNNER_REGISTRIES_TOOL_H_
