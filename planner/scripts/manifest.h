#ifndef BAILIFF_PLANNER_SCRIPTS_MANIFEST_H_
#define BAILIFF_PLANNER_SCRIPTS_MANIFEST_H_

#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace bailiff::scripts {

struct Script {
  std::string body;
  size_t line = 0;
};

// The parts of a package.json that decide what runs.
struct Manifest {
  // Null if there is no such script.
  const Script* Find(absl::string_view script) const;
  // In the order in which they were written.
  std::vector<absl::string_view> ScriptNames() const;

  std::string name;
  std::string version;
  // Such as "pnpm@10.0.0".
  std::string package_manager;
  absl::flat_hash_map<std::string, Script> scripts;
  // Each script's name, repeats included.
  std::vector<std::string> script_order;
  // Folder globs.
  std::vector<std::string> workspaces;
  // The file of each program.
  std::map<std::string, std::string> bin;
  // The specifier of each dependency, of every kind.
  absl::flat_hash_map<std::string, std::string> dependencies;
  // Dependencies that Yarn is told to build whatever its settings say.
  std::vector<std::string> built;
  // The keys of the "pnpm" object.
  std::vector<std::string> pnpm_keys;
  bool gypfile = true;
};

// Reads it as npm does: a BOM is skipped, the last of two equal keys wins, and
// values of the wrong type are dropped. Nesting over 1,000, or over 250,000
// values, is ResourceExhausted.
absl::StatusOr<Manifest> ParseManifest(absl::string_view text);

// "b" for "@a/b".
absl::string_view WithoutScope(absl::string_view package);

}  // namespace bailiff::scripts

#endif  // BAILIFF_PLANNER_SCRIPTS_MANIFEST_H_
