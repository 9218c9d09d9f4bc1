#include "runner/engine/seeds.h"

#include <algorithm>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/path.h"
#include "base/sha256.h"
#include "base/url.h"
#include "policy/files/defaults/downloads.h"
#include "policy/files/file_view.h"

namespace bailiff {
namespace {

// Nothing that a loader, a shell or make would take for more than a comment.
constexpr char kStandInText[] =
    "# Hidden by Bailiff. The real file may hold secrets, so commands get "
    "this\n"
    "# text in its place. A policy shows the file by naming it in "
    "files.read.\n";

constexpr size_t kLargestSeed = 1 << 20;

// Those that change what npm does to a project, and name no host or program.
constexpr absl::string_view kNpmSettings[] = {"ignore-scripts",
                                              "save",
                                              "save-exact",
                                              "save-prefix",
                                              "package-lock",
                                              "lockfile-version",
                                              "legacy-peer-deps",
                                              "strict-peer-deps",
                                              "engine-strict",
                                              "install-links",
                                              "install-strategy",
                                              "before",
                                              "min-release-age",
                                              "fund",
                                              "audit",
                                              "git-tag-version",
                                              "sign-git-tag",
                                              "sign-git-commit",
                                              "tag-version-prefix",
                                              "init-author-name",
                                              "init-author-email",
                                              "init-license",
                                              "init-version"};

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
  const auto list = ReadFile(path, kLargestSeed);
  if (list.ok() && !HasUrlWithLogin(*list) &&
      files.Classify(path).hidden.empty()) {
    AddSeed({kPreCommitList, *list}, spec);
  }
}

void AddNpmSettings(const FileAccess& files, internal::SandboxSpec& spec) {
  const std::string text =
      ReadFile(JoinPath(files.home(), ".npmrc"), kLargestSeed).value_or("");
  // Its look for a newer npm would be reported as blocked.
  std::string kept = "update-notifier=false\n";
  for (const absl::string_view line : absl::StrSplit(
           absl::StripPrefix(text, "\xEF\xBB\xBF"), absl::ByAnyChar("\r\n"))) {
    const absl::string_view key =
        absl::StripAsciiWhitespace(line.substr(0, line.find('=')));
    if (std::ranges::count(kNpmSettings, key) != 0)
      absl::StrAppend(&kept, line, "\n");
  }
  AddSeed({".npmrc", kept}, spec);
}

}  // namespace

void AddSeeds(const FileAccess& files, const MaskSet& masks,
              internal::SandboxSpec& spec) {
  const std::vector<std::string>& sealed = files.view().layout().sealed;
  spec.mutable_sealed()->Add(sealed.begin(), sealed.end());
  for (const HomeFile& file : masks.home_files) AddSeed(file, spec);
  if (!files.platform().has_mounts) return;
  spec.set_stand_in_text(kStandInText);
  // The host's would let its runs be told from another machine's.
  AddSeed({"/etc/machine-id", Sha256(files.workspace()).substr(0, 32) + "\n"},
          spec);
  AddPreCommitList(files, spec);
  if (std::ranges::count(sealed, ".npmrc") != 0 ||
      (files.kept_set().empty() && files.persistent_home().empty())) {
    AddNpmSettings(files, spec);
  }
  if (std::ranges::count(sealed, ".config/pnpm/") == 0) return;
  // Or pnpm, which cannot link across mounts, starts a store in the workspace.
  AddSeed({".config/pnpm/rc", "store-dir=~/.local/share/pnpm/store\n"}, spec);
  AddSeed({".config/pnpm/config.yaml", "storeDir: ~/.local/share/pnpm/store\n"},
          spec);
}

}  // namespace bailiff
