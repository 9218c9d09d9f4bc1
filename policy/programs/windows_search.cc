#include "policy/programs/windows_search.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/fs/windows_names.h"
#include "base/path.h"
#include "base/shebang.h"
#include "policy/files/trail.h"
#include "policy/programs/content.h"
#include "policy/programs/env_shebang.h"
#include "policy/programs/trust.h"
#include "policy/windows/names.h"
#include "policy/windows/npm_shim.h"
#include "policy/windows/paths.h"

namespace bailiff {

std::vector<std::string> WindowsSearch::NamesFor(absl::string_view name,
                                                 Searcher searcher) const {
  if (searcher == Searcher::kBash) {
    return {std::string(name), absl::StrCat(name, ".exe")};
  }
  std::vector<std::string> names;
  // cmd.exe opens any other file with the program that is registered for it.
  if (searcher == Searcher::kCmd ? absl::StrContains(name, '.')
                                 : !windows::ProgramExtension(name).empty()) {
    names.emplace_back(name);
  }
  for (const std::string& extension : path_.extensions) {
    names.push_back(absl::StrCat(name, extension));
  }
  return names;
}

std::optional<ProgramFile> WindowsSearch::InFolder(
    const std::string& folder, std::span<const std::string> names) const {
  const absl::StatusOr<FileAccess::Located> real = files_.Reach(folder);
  if (!real.ok()) return std::nullopt;
  for (const std::string& name : names) {
    if (!HasEntryOnWindows(real->real_path, name)) continue;
    std::string path = JoinPath(folder, name);
    absl::StatusOr<FileAccess::Located> file = files_.Reach(path);
    if (!file.ok() || file->info.type != FileType::kRegular) continue;
    // Windows loads libraries from beside a link, so its place counts too.
    const bool trusted = IsHostsOwn(files_, file->real_path) && !file->planted;
    return ProgramFile{.path = std::move(path),
                       .real_path = std::move(file->real_path),
                       .info = file->info,
                       .writable = !trusted,
                       .host_path = std::move(file->host_path)};
  }
  return std::nullopt;
}

std::optional<ProgramFile> WindowsSearch::Lookup(
    absl::string_view word, const std::string& directory,
    std::span<const std::string> first, Searcher searcher) const {
  if (windows::HasFolder(word)) {
    const absl::StatusOr<std::string> path =
        windows::ResolvePath(directory, word);
    if (!path.ok()) return std::nullopt;
    return InFolder(std::string(DirName(*path)),
                    NamesFor(BaseName(*path), searcher));
  }
  if (word.empty() || !windows::NameProblem(word).empty()) return std::nullopt;
  const std::vector<std::string> names = NamesFor(word, searcher);
  for (const std::string& folder : first) {
    if (auto file = InFolder(JoinPath(directory, folder), names)) return file;
  }
  for (size_t i = 0; i < path_.folders.size(); ++i) {
    // A stable folder's path is real, so a miss there can be cheap.
    const std::string& folder = path_.folders[i];
    const auto is_there = [&](const std::string& name) {
      return HasEntryOnWindows(folder, name);
    };
    if (path_.stable[i] && std::ranges::none_of(names, is_there)) continue;
    if (auto file = InFolder(folder, names)) return file;
  }
  return std::nullopt;
}

void WindowsSearch::AddInterpreter(const std::string& directory,
                                   std::span<const std::string> first,
                                   Program& program) const {
  ProgramFile& file = program.file;
  const bool batch = windows::IsBatchName(file.path);
  if (!batch && !windows::ProgramExtension(file.path).empty()) return;
  const absl::StatusOr<Handle> content = OpenRegularFile(file.host_path);
  if (!content.ok()) return;
  const std::string head = ReadFileHead(*content, windows::kMaxShimBytes + 1);
  std::optional<ProgramFile> interpreter;
  if (const std::optional<Shebang> line =
          batch ? std::nullopt : ParseShebang(head)) {
    // Git Bash's /bin is on the PATH.
    std::vector<std::string> command = {
        std::string(BaseName(line->interpreter))};
    if (command[0] == "env") command = EnvShebangCommand(line->argument);
    if (command.empty()) return;
    interpreter = Lookup(command[0], directory, first, Searcher::kBash);
  } else if (const std::optional<std::string> script =
                 batch ? windows::ScriptOfShim(head) : std::nullopt) {
    const std::string folder(DirName(file.path));
    const auto path = windows::ResolvePath(folder, ".\\" + *script);
    const auto target = path.ok() ? files_.Reach(*path) : path.status();
    if (!target.ok()) return;
    // `npm link` leaves a shim of the host's that leads into a workspace.
    file.writable |= target->planted || !IsHostsOwn(files_, target->real_path);
    interpreter = InFolder(folder, NamesFor("node.exe", Searcher::kDirect));
    if (!interpreter) {
      interpreter = Lookup("node", directory, first, Searcher::kDirect);
    }
    if (interpreter && !windows::IsBatchName(interpreter->path)) {
      program.script = *path;
    }
  }
  if (interpreter) program.interpreters.push_back(*std::move(interpreter));
}

std::optional<Program> WindowsSearch::Find(absl::string_view word,
                                           const std::string& directory,
                                           std::span<const std::string> first,
                                           Searcher searcher) const {
  std::optional<ProgramFile> file = Lookup(word, directory, first, searcher);
  if (!file) return std::nullopt;
  Program program{*std::move(file)};
  AddInterpreter(directory, first, program);
  return program;
}

bool UsesMsys(const ProgramFile& file) {
  const std::string folder(DirName(file.real_path));
  // Git's "bin" holds stand-ins that hand their line to the real shells.
  const bool stand_in =
      absl::EqualsIgnoreCase(BaseName(folder), "bin") &&
      absl::EndsWithIgnoreCase(file.real_path, "sh.exe") &&
      HasEntryOnWindows(JoinPath(DirName(folder), "usr/bin"), "msys-2.0.dll");
  return stand_in || HasEntryOnWindows(folder, "msys-2.0.dll") ||
         HasEntryOnWindows(folder, "cygwin1.dll");
}

}  // namespace bailiff
