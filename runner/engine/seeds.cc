#include "runner/engine/seeds.h"

#include <algorithm>
#include <string>

#include "base/path.h"
#include "base/sha256.h"
#include "base/url.h"
#include "policy/environment/tool_settings.h"
#include "policy/files/defaults/downloads.h"
#include "policy/files/file_view.h"
#include "policy/files/name_rules.h"
#include "runner/ports/proxy_settings.h"
#include "runner/workspace/git_home.h"

namespace bailiff {
namespace {

constexpr size_t kLargestSeed = 1 << 20;

void AddSeed(const internal::SeedFile& file, internal::SandboxSpec& spec) {
  *spec.add_seeds() = file;
  if (!IsAbsolute(file.name())) return;
  const std::string sealed =
      IsWithin(file.name(), "/.bailiff") ? "/.bailiff/" : file.name();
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
    AddSeed(workspace::MakeSeed(kPreCommitList, *list), spec);
  }
}

void AddNpmSettings(const FileAccess& files, internal::SandboxSpec& spec) {
  const std::string text =
      ReadFile(JoinPath(files.home(), ".npmrc"), kLargestSeed).value_or("");
  // Its look for a newer npm would be reported as blocked.
  const std::string kept =
      "update-notifier=false\n" + HarmlessNpmSettings(text);
  AddSeed(workspace::MakeSeed(".npmrc", kept), spec);
}

}  // namespace

void AddSeeds(const FileAccess& files, const MaskSet& masks,
              internal::SandboxSpec& spec) {
  const std::vector<std::string>& sealed = files.view().layout().sealed;
  spec.mutable_sealed()->Add(sealed.begin(), sealed.end());
  for (const internal::SeedFile& file : masks.home_files) AddSeed(file, spec);
  if (!files.platform().has_mounts) return;
  spec.set_stand_in_text(kStandInText);
  // The host's would let its runs be told from another machine's.
  AddSeed(workspace::MakeSeed("/etc/machine-id",
                              Sha256(files.workspace()).substr(0, 32) + "\n"),
          spec);
  AddPreCommitList(files, spec);
  if (std::ranges::count(sealed, ".npmrc") != 0 ||
      (files.kept_set().empty() && files.persistent_home().empty())) {
    AddNpmSettings(files, spec);
    AddSeed(workspace::MakeSeed(".yarnrc.yml", ports::kYarnProxyExceptions),
            spec);
  }
  if (std::ranges::count(sealed, ".config/pnpm/") == 0) return;
  // Or pnpm, which cannot link across mounts, starts a store in the workspace.
  AddSeed(workspace::MakeSeed(".config/pnpm/rc",
                              "store-dir=~/.local/share/pnpm/store\n"),
          spec);
  AddSeed(workspace::MakeSeed(".config/pnpm/config.yaml",
                              "storeDir: ~/.local/share/pnpm/store\n"),
          spec);
}

void AddToolSettings(const std::map<std::string, std::string>& files,
                     internal::SandboxSpec& spec) {
  for (const auto& [name, text] : files) {
    const auto known = std::ranges::find(*spec.mutable_seeds(), name,
                                         &internal::SeedFile::name);
    if (known == spec.mutable_seeds()->end()) {
      AddSeed(workspace::MakeSeed(name, text), spec);
    } else {
      *known->mutable_content() += text;
    }
  }
}

void AddTrustSeeds(const ports::Trust& trust, internal::SandboxSpec& spec) {
  for (const auto& [name, content] : trust.files()) {
    AddSeed(workspace::MakeSeed(JoinPath(ports::kTrustFolder, name), content),
            spec);
  }
}

}  // namespace bailiff
