#include "authoring/learn/needs.h"

#include <algorithm>
#include <map>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "authoring/learn/arguments.h"
#include "base/path.h"
#include "policy/network/host_pattern.h"

namespace bailiff::learning {
namespace {

using authoring::Command;

constexpr size_t kMostEntries = 2000;
constexpr size_t kMostPorts = 64;
// The kernel hands out higher ones to whoever asks for any port.
constexpr uint32_t kHighestChosenPort = 32767;
// Past this a rule might not load.
constexpr size_t kMostPatterns = 100;
constexpr size_t kMostNamesInFolder = 8;

std::string GlobOfExactly(absl::string_view text) {
  std::string glob;
  for (const char c : text) {
    if (absl::StrContains("*?[{\\", c)) glob += '\\';
    glob += c;
  }
  return glob;
}

// A name such as "app-3fa9c1d27be04a55" is another after the next build.
std::string WithoutHashes(absl::string_view path) {
  constexpr size_t kShortestHash = 8;
  std::string glob;
  while (!path.empty()) {
    const absl::string_view run =
        path.substr(0, path.find_first_not_of("0123456789abcdef"));
    const absl::string_view taken = run.empty() ? path.substr(0, 1) : run;
    glob += run.size() >= kShortestHash ? "*" : GlobOfExactly(taken);
    path.remove_prefix(taken.size());
  }
  return glob;
}

// With "folder/*" for many programs of one folder.
std::set<std::string> Condensed(const std::set<std::string>& entries) {
  std::map<absl::string_view, size_t> counts;
  for (const std::string& entry : entries) ++counts[DirName(entry)];
  std::set<std::string> condensed;
  for (const std::string& entry : entries) {
    const bool many = absl::StrContains(entry, '/') && !IsAbsolute(entry) &&
                      counts[DirName(entry)] > kMostNamesInFolder;
    condensed.insert(many ? absl::StrCat(DirName(entry), "/*") : entry);
  }
  return condensed;
}

}  // namespace

Needs::Needs(std::shared_ptr<const Scope> scope, const v1::Plan& plan)
    : scope_(std::move(scope)),
      directory_(
          JoinPath(scope_->files.workspace(),
                   PathFromUser(plan.working_directory()).value_or(""))) {
  for (const v1::Step& step : plan.steps()) AddStep(step);
}

void Needs::AddStep(const v1::Step& step) {
  const std::optional<Command> command = Command::OfStep(*scope_, step);
  const bool needed = step.verdict() != v1::ALLOW;
  if (!command || (!needed && step.kind() == v1::Step::BUILTIN)) return;
  const std::optional<v1::Rule> rule = command->ProgramRule();
  if (!rule) return;
  const std::string kind = rule->SerializeAsString();
  auto same = std::ranges::find_if(planned_, [&](const Planned& other) {
    return other.rule.program(0) == rule->program(0) &&
           other.rule.SerializeAsString() == kind;
  });
  if (same == planned_.end()) same = planned_.insert(same, {*rule});
  same->needed |= needed;
  same->patterns.insert(LearnedPattern(*command, scope_->files, directory_));
  if (!step.has_parent()) ++top_level_;
  if (step.program().empty()) return;
  Adopt(PathFromUser(step.program()).value_or(""), same - planned_.begin());
}

void Needs::Adopt(const std::string& path, std::optional<size_t> owner) {
  const std::optional<Program> program = scope_->programs.Find(path, "/");
  if (!program) return;
  std::vector<ProgramFile> files = program->interpreters;
  files.push_back(program->file);
  for (const ProgramFile& file : files) {
    if (files_.size() < 4 * kMostEntries) files_.insert(file.path);
    // The later of two steps is the inner, as node is in `npm test`.
    if (owner) owners_[file.real_path] = *owner;
  }
}

std::string Needs::MayRunEntry(const v1::Violation& attempt,
                               const Command& command) const {
  const std::string path = CleanPath(attempt.subject());
  if (!command.writable) return GlobOfExactly(BaseName(path));
  const FileAccess& files = scope_->files;
  if (IsWithin(path, files.workspace())) {
    const absl::string_view inside = RelativeTo(path, files.workspace());
    const bool plain = absl::StrContains(inside, '/') &&
                       (absl::ascii_isalnum(inside[0]) || inside[0] == '.');
    return absl::StrCat(plain ? "" : "./", WithoutHashes(inside));
  }
  // The sandbox's own folders start empty, and names there are often random.
  if (IsWithin(path, "/tmp")) return "/tmp/**";
  if (IsWithin(path, files.home())) {
    return "~/" + WithoutHashes(RelativeTo(path, files.home()));
  }
  return WithoutHashes(path);
}

bool Needs::AddProgram(const v1::Violation& attempt) {
  const Command command = Command::OfAttempt(*scope_, attempt);
  const auto known = owners_.find(attempt.parent());
  std::optional<size_t> owner;
  if (known != owners_.end()) owner = known->second;
  // The shell itself started it, by a name that the plan could not know.
  if (!owner && (planned_.empty() || top_level_ != 1)) {
    const std::optional<v1::Rule> rule = command.ProgramRule();
    if (!rule || ++entries_ > kMostEntries) return false;
    owner = std::ranges::find(planned_, authoring::RuleText(*rule),
                              [](const Planned& one) {
                                return authoring::RuleText(one.rule);
                              }) -
            planned_.begin();
    if (*owner == planned_.size()) planned_.push_back({*rule});
    planned_[*owner].needed = true;
    planned_[*owner].patterns.insert(
        LearnedPattern(command, scope_->files, directory_));
    Adopt(attempt.subject(), owner);
    return true;
  }
  std::set<std::string>& entries = planned_[owner.value_or(0)].may_run;
  v1::Rule trial = planned_[0].rule;
  trial.add_may_run(MayRunEntry(attempt, command));
  if (entries.contains(trial.may_run(0))) return true;
  if (!authoring::CheckLoads(trial).ok() || ++entries_ > kMostEntries) {
    return false;
  }
  entries.insert(trial.may_run(0));
  Adopt(attempt.subject(), owner.value_or(0));
  return true;
}

bool Needs::AddHost(const std::string& host) {
  v1::Policy trial;
  trial.mutable_network()->add_allow_host(host);
  if (absl::StrContains(host, '*') || ports::NamesLoopback(host) ||
      !authoring::CheckLoads(trial).ok()) {
    return false;
  }
  hosts_.insert(host);
  return true;
}

void Needs::AddListener(uint32_t port) {
  if (port <= kHighestChosenPort && ports_.size() < kMostPorts) {
    ports_.insert(port);
  }
}

bool Needs::ReachesBeyond(const FileAccess& plain) const {
  return std::ranges::any_of(files_, [&](const std::string& path) {
    return scope_->files.Locate(path).ok() && !plain.Locate(path).ok();
  });
}

authoring::Draft Needs::Write() const {
  v1::Policy settings;
  v1::NetworkPolicy network;
  for (const std::string& host : hosts_) network.add_allow_host(host);
  for (const uint32_t port : ports_) network.add_listen_port(port);
  bool network_placed = network.ByteSizeLong() == 0;
  std::vector<std::string> notes;
  for (const Planned& one : planned_) {
    v1::Rule rule = one.rule;
    if (one.patterns.size() > kMostPatterns) {
      notes.push_back(absl::StrCat(rule.program(0), " ran in more than ",
                                   kMostPatterns,
                                   " ways, so its rule allows any arguments"));
    } else if (!one.patterns.contains("")) {
      rule.set_argv_match(absl::StrJoin(one.patterns, "|"));
    }
    for (const std::string& entry : Condensed(one.may_run)) {
      rule.add_may_run(entry);
    }
    // Only the runs of this one command need it.
    if (top_level_ == 1 && !std::exchange(network_placed, true)) {
      *rule.mutable_network() = network;
    }
    if (one.needed || !rule.may_run().empty() || rule.has_network()) {
      *settings.add_rule() = std::move(rule);
    }
  }
  if (!network_placed) *settings.mutable_network() = network;
  authoring::Draft draft{authoring::SettingsText(settings), std::move(notes)};
  if (!ports_.empty()) {
    draft.notes.push_back(absl::StrCat(
        "the command listened on ", absl::StrJoin(ports_, ", "),
        "; remove listen_port unless the host has to reach it there"));
  }
  return draft;
}

}  // namespace bailiff::learning
