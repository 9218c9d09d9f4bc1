#ifndef BAILIFF_PLANNER_SCRIPTS_MANAGERS_MANAGERS_H_
#define BAILIFF_PLANNER_SCRIPTS_MANAGERS_MANAGERS_H_

// What the models of several package managers share.

#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "planner/scripts/draft.h"
#include "planner/scripts/managers/npm_arguments.h"

namespace bailiff::scripts {

// The flags of pnpm or Yarn, beyond npm's harmless ones. Any other is refused.
struct FlagSyntax {
  absl::string_view switches;
  absl::string_view valued;
  // As "r=recursive".
  absl::string_view letters;
};

// Reads the flags at the start of `words` into `line`, and returns the rest.
Arguments ReadLeadingFlags(Draft& draft, const FlagSyntax& syntax,
                           Arguments words, CommandLine& line);
// Reads flags wherever they stand. The other words go into `line.words`.
void ReadAllFlags(Draft& draft, const FlagSyntax& syntax, Arguments words,
                  CommandLine& line);

// The call's directory after a flag such as --cwd. Empty if it is unknown.
std::optional<std::string> DirectoryAfter(Draft& draft, const Flag* change);

// The nearest folder at or above `directory` with a package.json, or else
// itself.
std::string NearestPackageFolder(Draft& draft, const std::string& directory);

// Refuses a file whose mere presence loads code.
void RefuseFiles(Draft& draft, const std::string& folder,
                 absl::string_view names);

// `config set` writes a file in the private home, which no later plan can read.
void CheckNewSettings(Draft& draft, absl::string_view command, Arguments words);

// What a missing `start` runs. Its body may be empty.
Script DefaultStart(Draft& draft, const Package& package);

// Plans a script and its hooks for pnpm or Yarn. False if there is none.
bool AddScriptIfPresent(Draft& draft, const Package& package,
                        absl::string_view name, Arguments arguments,
                        Quoter quote);

// Whether this is the script from which the call is made. When pnpm and Yarn
// run a script in every member, they leave that one out.
bool IsCallingScript(Draft& draft, const Package& package,
                     absl::string_view name);

// Installs a project: plans these hooks of its packages, and holds the rest.
void AddInstall(Draft& draft, const CommandLine& line, const Packages& packages,
                absl::string_view events);

// `dlx WORDS` or, with `create`, `create WORDS`.
void AddFetchedProgram(Draft& draft, const CommandLine& line, Arguments words,
                       const std::string& directory, bool create);

// The packages that pnpm's --filter values select, as seen from `directory`. A
// filter that depends on git's history selects every package.
Packages FilterPackages(Draft& draft, const Packages& packages,
                        const std::vector<absl::string_view>& filters,
                        const std::string& directory);

}  // namespace bailiff::scripts

#endif  // BAILIFF_PLANNER_SCRIPTS_MANAGERS_MANAGERS_H_
