#ifndef BAILIFF_POLICY_GUARD_ROLES_H_
#define BAILIFF_POLICY_GUARD_ROLES_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "policy/guard/loader.h"
#include "policy/programs/program_file.h"
#include "policy/rules/rule_set.h"
#include "policy/scope/scope.h"

namespace bailiff {

// How much of the policy a program has to satisfy.
enum class Scrutiny : uint8_t {
  // It serves something that is allowed, and the host chose it.
  kNone,
  // It needs no rule, but DENY and ASK rules hold.
  kRestrictions,
  kFull,
};

// One command that an exec amounts to. Most amount to one; `busybox rm x`
// amounts to itself and to `rm x`.
struct Role {
  // The base name of `file.path` is the command's name.
  ProgramFile file;
  std::vector<Argument> arguments;
  Scrutiny scrutiny = Scrutiny::kFull;
  // The dynamic loader will open the file, so no exec will show it.
  bool loaded = false;
};

// Sees through programs that act as another: multi-call binaries, which go by
// argv[0], and the dynamic loader. argv[0] never replaces a file's own name
// unless the file is known to obey it.
class RoleFinder {
 public:
  // Whether the file is only ever the program that its name says, given that
  // argv[0] says the same.
  bool HasOneRole(const ProgramFile& file);

  explicit RoleFinder(const Scope& scope)
      : scope_(scope), loaders_(scope.files) {}

  // `started` and whatever it would act as. The roles view the same text.
  std::vector<Role> Find(Role started, absl::string_view argv0,
                         const std::string& directory);

 private:
  Role LoadedRole(const Role& loader, size_t index,
                  const std::string& directory) const;
  void AddAlias(absl::string_view alias, std::vector<Role>& roles) const;
  void AddGitCommands(absl::string_view alias, std::vector<Role>& roles) const;
  bool IsGit(const ProgramFile& file) const;

  const Scope& scope_;
  LoaderRecognizer loaders_;
};

}  // namespace bailiff

#endif  // BAILIFF_POLICY_GUARD_ROLES_H_
