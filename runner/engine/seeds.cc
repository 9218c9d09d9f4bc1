#include "runner/engine/seeds.h"

#include <algorithm>
#include <string>

#include "base/path.h"
#include "base/sha256.h"
#include "policy/environment/variable_names.h"
#include "policy/files/downloads.h"
#include "policy/files/file_view.h"

namespace bailiff {
namespace {

// Nothing that a loader, a shell or make would take for more than a comment.
constexpr char kStandInText[] =
    "# Hidden by Bailiff. The real file may hold secrets, so commands get "
    "this\n"
    "# text in its place. A policy shows the file by naming it in "
    "files.read.\n";

constexpr size_t kLargestPreCommitList = 1 << 20;

void AddSeed(const HomeFile& file, internal::SandboxSpec& spec) {
  internal::SeedFile& seed = *spec.add_seeds();
  seed.set_name(file.name);
  seed.set_content(file.content);
  seed.set_lists_stand_ins(file.lists_stand_ins);
  if (!IsAbsolute(file.name)) return;
  const std::string sealed =
      IsWithin(file.name, "/.bailiff") ? "/.bailiff/" : file.name;
  if (std::ranges::count(spec.sealed(), sealed) == 0) spec.add_sealed(sealed);
}

// Without it pre-commit does not find the hooks that it is shown.
void AddPreCommitList(const FileAccess& files, internal::SandboxSpec& spec) {
  const std::string path = JoinPath(files.home(), kPreCommitList);
  if (std::ranges::none_of(files.grants(), [&](const PathGrant& grant) {
        return DirName(grant.path) == DirName(path);
      })) {
    return;
  }
  const auto list = ReadFile(path, kLargestPreCommitList);
  if (list.ok() && !HasUrlWithLogin(*list) &&
      files.Classify(path).hidden.empty()) {
    AddSeed({kPreCommitList, *list}, spec);
  }
}

}  // namespace

void AddSeeds(const FileAccess& files, const MaskSet& masks,
              internal::SandboxSpec& spec) {
  const std::vector<std::string>& sealed = files.view().layout().sealed;
  spec.mutable_sealed()->Add(sealed.begin(), sealed.end());
  for (const HomeFile& file : masks.home_files) AddSeed(file, spec);
  if (files.windows()) return;
  spec.set_stand_in_text(kStandInText);
  // The host's would let its runs be told from another machine's.
  AddSeed({"/etc/machine-id", Sha256(files.workspace()).substr(0, 32) + "\n"},
          spec);
  AddPreCommitList(files, spec);
  if (std::ranges::count(sealed, ".config/pnpm/") == 0) return;
  // Or pnpm, which cannot link across mounts, starts a store in the workspace.
  AddSeed({".config/pnpm/rc", "store-dir=~/.local/share/pnpm/store\n"}, spec);
  AddSeed({".config/pnpm/config.yaml", "storeDir: ~/.local/share/pnpm/store\n"},
          spec);
}

}  // namespace bailiff
