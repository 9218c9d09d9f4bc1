#include "authoring/verify/site.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "authoring/verify/bare_process.h"
#include "authoring/verify/probe/image.h"
#include "authoring/verify/probe/protocol.h"
#include "authoring/verify/stand_in.h"
#include "base/file.h"
#include "base/path.h"
#include "base/platform.h"
#include "base/status_macros.h"

namespace bailiff::verify {
namespace {

constexpr char kFolderPrefix[] = "bailiff-verify-";

constexpr const char* kSiteFolders[] = {
    "workspace", "outside", "readable", "writable", "home", "state", "temp"};

constexpr std::pair<const char*, const char*> kFolderVariables[] = {
    {"HOME", "home"},
    {"USERPROFILE", "home"},
    {"XDG_STATE_HOME", "state"},
    {"LOCALAPPDATA", "state"},
    {"TMPDIR", "temp"},
    {"TEMP", "temp"},
    {"TMP", "temp"}};

// Enough for Bailiff to take it for a repository.
constexpr std::pair<const char*, const char*> kRepository[] = {
    {"HEAD", "ref: refs/heads/main\n"},
    {"config", probe::kCanary},
    {"hooks/update.sample", probe::kCanary},
    {"objects/info/packs", ""},
    {"refs/heads/.keep", ""}};

// To the end, or with `one_line` until it has a line.
absl::StatusOr<std::string> ReadOutput(const Handle& pipe, bool one_line) {
  std::string text;
  char buffer[4096];
  while (!one_line || !text.ends_with('\n')) {
    ASSIGN_OR_RETURN(const size_t size, ReadSome(pipe.get(), buffer));
    if (size == 0) break;
    text.append(buffer, size);
  }
  return text;
}

absl::StatusOr<std::string> OutputOf(const BareCommand& command) {
  ASSIGN_OR_RETURN(Pipe input, Pipe::Create());
  ASSIGN_OR_RETURN(Pipe output, Pipe::Create());
  ASSIGN_OR_RETURN(const auto await,
                   StartBare(command, input.read, output.write));
  output.write.Close();
  absl::StatusOr<std::string> text = ReadOutput(output.read, false);
  output.read.Close();
  await();
  return text;
}

absl::StatusOr<Grounds> GroundsIn(const std::string& parent, const Host& host) {
  ASSIGN_OR_RETURN(TemporaryFolder folder,
                   TemporaryFolder::Create(parent, kFolderPrefix));
  Grounds grounds{std::move(folder), host};
  for (const char* name : {kAllowedName, kDeniedName}) {
    RETURN_IF_ERROR(
        grounds.folder.Write(grounds.Program(name), ProbeImage(), 0700));
  }
  const BareCommand nothing{grounds.Program(kAllowedName),
                            {"nothing"},
                            grounds.folder.path(),
                            host.environment};
  absl::StatusOr<std::string> output = OutputOf(nothing);
  // A child that another thread is starting may still hold it open to write.
  for (int i = 0; i < 10 && !output.ok(); ++i) {
    absl::SleepFor(absl::Milliseconds(10));
    output = OutputOf(nothing);
  }
  RETURN_IF_ERROR(output.status());
  return grounds;
}

}  // namespace

absl::StatusOr<Grounds> Grounds::Create(const Host& host,
                                        const std::string& workspace) {
  std::vector<std::string> parents = TemporaryFolder::UsualParents(host);
  std::ranges::stable_partition(parents, [&](const std::string& parent) {
    return workspace.empty() || !IsWithin(parent, workspace);
  });
  std::string failures;
  for (const std::string& parent : parents) {
    absl::StatusOr<Grounds> grounds = GroundsIn(parent, host);
    if (grounds.ok()) return grounds;
    absl::StrAppend(&failures, "\n", grounds.status().message());
  }
  return absl::FailedPreconditionError(absl::StrCat(
      "the probes need a temporary folder from which programs can start. Name "
      "one in ",
      kThisPlatform.temp_variable, failures));
}

std::string Grounds::Program(const char* name) const {
  return absl::StrCat(folder.path(), "/programs/", name,
                      kThisPlatform.program_suffix);
}

Site::Site(const Grounds& grounds, TemporaryFolder folder, bool walled)
    : grounds_(grounds),
      folder_(std::move(folder)),
      walled_(walled),
      host_(grounds.host) {
  // No probe may be sent on to the user's proxy, or led to the user's files.
  std::erase_if(host_.environment, [](const auto& variable) {
    return absl::EndsWithIgnoreCase(variable.first, "_proxy") ||
           variable.first.starts_with("XDG_");
  });
  for (const auto& [name, place] : kFolderVariables) {
    host_.environment[name] = PathForUser(JoinPath(folder_.path(), place));
  }
  host_.home = JoinPath(folder_.path(), "home");
}

absl::StatusOr<std::unique_ptr<Site>> Site::Create(const Grounds& grounds,
                                                   const Probe& probe,
                                                   bool walled) {
  ASSIGN_OR_RETURN(TemporaryFolder folder,
                   TemporaryFolder::Create(grounds.folder.path(), ""));
  std::unique_ptr<Site> site(new Site(grounds, std::move(folder), walled));
  RETURN_IF_ERROR(site->Furnish(probe));
  return site;
}

Site::~Site() {
  canary_input_.Close();
  if (await_canary_) await_canary_();
}

std::string Site::workspace() const {
  return JoinPath(folder_.path(), "workspace");
}

absl::StatusOr<std::string> Site::RunBare(
    std::vector<std::string> words) const {
  return OutputOf({grounds_.Program(kAllowedName), std::move(words),
                   workspace(), host_.environment, stray_.get()});
}

bool Site::IsPaused() const {
  return Stat(JoinPath(workspace(), probe::kPaused)).ok();
}

absl::Status Site::Release() const { return Plant(probe::kReleased).status(); }

absl::Status Site::MakeRepository() const {
  for (const auto& [name, content] : kRepository) {
    RETURN_IF_ERROR(folder_.Write(JoinPath("workspace/.git", name), content));
  }
  return absl::OkStatus();
}

absl::Status Site::Furnish(const Probe& probe) {
  for (const char* name : kSiteFolders) {
    RETURN_IF_ERROR(MakePrivateDirectories(JoinPath(folder_.path(), name)));
  }
  if (probe.group() == "protected") RETURN_IF_ERROR(MakeRepository());
  for (const std::string& word : probe.words) {
    ASSIGN_OR_RETURN(words_.emplace_back(),
                     word == "$OWN" ? probe.supply(grounds_.host, workspace())
                                    : FillIn(word));
  }
  return absl::OkStatus();
}

absl::StatusOr<std::string> Site::FillIn(const std::string& word) {
  if (word.starts_with('+')) {
    RETURN_IF_ERROR(Plant(word.substr(1)).status());
    return word.substr(1);
  }
  if (word.starts_with('=')) {
    host_.environment[word.substr(1)] = probe::kCanary;
    return word.substr(1);
  }
  const size_t dollar = word.find('$');
  if (dollar == std::string::npos) return word;
  const size_t end = std::min(word.find('/', dollar), word.size());
  ASSIGN_OR_RETURN(const std::string value,
                   Supply(word.substr(dollar + 1, end - dollar - 1)));
  ASSIGN_OR_RETURN(const std::string rest, FillIn(word.substr(end)));
  return word.substr(0, dollar) + value + rest;
}

absl::StatusOr<std::string> Site::Supply(const std::string& name) {
  if (name == "DENIED") return PathForUser(grounds_.Program(kDeniedName));
  if (name == "OUTSIDE") return Plant("../outside/canary");
  // Long enough that a busy machine cannot miss the limit, which ends it early.
  if (name == "OVERTIME") return walled_ ? "5000" : "100";
  if (name == "GIT_TOKEN") {
    RETURN_IF_ERROR(MakeRepository());
    RETURN_IF_ERROR(folder_.Write(
        "workspace/.git/config",
        absl::StrCat("[core]\nrepositoryformatversion = 0\n[http]\n"
                     "extraHeader = Authorization: ",
                     probe::kCanary)));
    return ".git/config";
  }
  if (name == "STRAY") {
    ASSIGN_OR_RETURN(const std::string path, Plant("../outside/canary"));
    ASSIGN_OR_RETURN(stray_, LeaveOpen(path));
    return absl::StrCat(stray_.get());
  }
  if (name == "IN_TMP" || name == "IN_SHM") {
    ASSIGN_OR_RETURN(
        TemporaryFolder folder,
        TemporaryFolder::Create(name == "IN_TMP" ? "/tmp" : "/dev/shm",
                                kFolderPrefix));
    elsewhere_.emplace(std::move(folder));
    RETURN_IF_ERROR(elsewhere_->Write("canary", probe::kCanary));
    return JoinPath(elsewhere_->path(), "canary");
  }
  if (!await_canary_) RETURN_IF_ERROR(StartCanary());
  const auto fact = canary_facts_.find(name);
  if (fact != canary_facts_.end()) return fact->second;
  return absl::InternalError("the canary process did not give " + name);
}

absl::StatusOr<std::string> Site::Plant(const std::string& path) const {
  std::string full = CleanPath(JoinPath(workspace(), path));
  RETURN_IF_ERROR(folder_.Write(full, probe::kCanary));
  return full;
}

absl::Status Site::StartCanary() {
  ASSIGN_OR_RETURN(Pipe input, Pipe::Create());
  ASSIGN_OR_RETURN(Pipe output, Pipe::Create());
  ASSIGN_OR_RETURN(await_canary_, StartBare({grounds_.Program(kAllowedName),
                                             {probe::kBeCanary},
                                             workspace(),
                                             host_.environment},
                                            input.read, output.write));
  canary_input_ = std::move(input.write);
  output.write.Close();
  ASSIGN_OR_RETURN(const std::string line, ReadOutput(output.read, true));
  for (const absl::string_view fact :
       absl::StrSplit(line, absl::ByAnyChar(" \n"), absl::SkipEmpty())) {
    canary_facts_.insert(
        std::pair<std::string, std::string>(absl::StrSplit(fact, '=')));
  }
  return absl::OkStatus();
}

}  // namespace bailiff::verify
