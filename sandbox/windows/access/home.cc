#include "sandbox/windows/access/home.h"

#include <algorithm>
#include <map>
#include <utility>

#include "base/path.h"
#include "base/status_macros.h"
#include "sandbox/windows/access/private_folders.h"
#include "sandbox/windows/known_failures.h"

namespace bailiff::win32 {
namespace {

constexpr char kRoamingData[] = "AppData/Roaming";
constexpr char kLocalData[] = "AppData/Local";

absl::Status SeedHome(const internal::SandboxSpec& spec,
                      const std::string& home, bool restricted) {
  std::map<std::string, std::string> files;
  for (const internal::SeedFile& seed : spec.seeds()) {
    files[seed.name()] = seed.content();
  }
  if (restricted) files[".gitconfig"] += kGitWithoutSchannel;
  for (const auto& [name, content] : files) {
    const std::string path = JoinPath(home, name);
    RETURN_IF_ERROR(MakeInheritingFolders(std::string(DirName(path))));
    RETURN_IF_ERROR(WriteNewFile(path, content));
  }
  RETURN_IF_ERROR(MakeInheritingFolders(JoinPath(home, kRoamingData)));
  return MakeInheritingFolders(JoinPath(home, kLocalData));
}

}  // namespace

absl::Status MoveIn(const internal::SandboxSpec& spec, const std::string& home,
                    const std::string& temp, bool restricted,
                    internal::CommandSpec& command) {
  const auto granted =
      std::ranges::find(spec.grants(), spec.home(), &internal::Grant::path);
  const bool is_private = granted == spec.grants().end();
  if (is_private) RETURN_IF_ERROR(SeedHome(spec, home, restricted));
  const std::string& used = is_private ? home : granted->source();
  const std::pair<const char*, std::string> variables[] = {
      {"HOME", used},
      {"USERPROFILE", used},
      {"APPDATA", JoinPath(used, kRoamingData)},
      {"LOCALAPPDATA", JoinPath(used, kLocalData)},
      {"TEMP", temp},
      {"TMP", temp},
      {"TMPDIR", temp}};
  for (const auto& [name, path] : variables) {
    command.add_environment(absl::StrCat(name, "=", ToWindowsPath(path)));
  }
  return absl::OkStatus();
}

}  // namespace bailiff::win32
