#include "policy/guard/exec_judge.h"

#include <algorithm>
#include <optional>
#include <span>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/path.h"
#include "base/sha256.h"
#include "base/utf8.h"
#include "base/words/words.h"
#include "policy/guard/follow_ups.h"
#include "policy/guard/may_run.h"
#include "policy/guard/planned_steps.h"
#include "policy/guard/roles.h"
#include "policy/guard/shell_watch.h"
#include "policy/programs/content.h"
#include "policy/rules/refusal.h"
#include "policy/rules/rule_set.h"

namespace bailiff {
namespace {

constexpr absl::string_view kSystemShells = "sh bash dash";
constexpr size_t kMaxNotes = 20;
constexpr absl::string_view kElfMagic = "\177ELF";

// Whoever makes a memfd chooses its name, so rules are shown this one.
constexpr absl::string_view kUnnamedFile = "/a file with no name";

// One exec's ruling as it builds up, and what the run gains if it is allowed.
struct Finding {
  void Object(v1::Verdict verdict, v1::Refusal refusal) {
    if (verdict > ruling.verdict) ruling = {verdict, false, std::move(refusal)};
  }

  ExecRuling ruling{.verdict = v1::ALLOW};
  std::vector<const CompiledRule*> granting;
  std::vector<std::string> shells;
  AddedPackages added;
  std::vector<std::string> notes;
  bool deferred_env = false;
};

// The text of `SHELL -c TEXT`, with nothing before or after it.
const std::string* ShellText(const std::vector<std::string>& argv) {
  const bool fits = argv.size() == 3 || (argv.size() == 4 && argv[2] == "--");
  return fits && argv[1] == "-c" ? &argv.back() : nullptr;
}

// The arguments that the file at `index` of the chain is started with.
std::vector<Argument> ArgumentsOf(const ExecAttempt& attempt, size_t index) {
  std::vector<Argument> arguments;
  arguments.reserve(attempt.argv.size() + 2 * index);
  while (index-- > 0) {
    const ExecFile& script = attempt.files[index];
    if (!script.shebang_argument.empty()) {
      arguments.push_back({script.shebang_argument});
    }
    arguments.push_back({script.path});
  }
  for (size_t i = 1; i < attempt.argv.size(); ++i) {
    arguments.push_back({attempt.argv[i]});
  }
  return arguments;
}

// Equal only for the same, unchanged files, with the same words, in one folder.
std::string Fingerprint(const ExecAttempt& attempt) {
  std::string text;
  const auto add = [&](absl::string_view part) {
    absl::StrAppend(&text, part.size(), ":", part);
  };
  add(attempt.working_directory);
  for (const ExecFile& file : attempt.files) {
    add(absl::StrCat(file.info.id.device, " ", file.info.id.inode, " ",
                     file.info.changed_ns, " ", BaseName(file.path)));
  }
  text += '|';
  for (size_t i = 0; i < attempt.argv.size(); ++i) {
    add(i == 0 ? BaseName(attempt.argv[i]) : attempt.argv[i]);
  }
  return Sha256(text);
}

// The host chose the interpreter of its own script, and a command may have
// chosen that of any other.
Scrutiny InterpreterScrutiny(bool script_writable, const ProgramFile& file) {
  if (script_writable) return Scrutiny::kRestrictions;
  return file.writable ? Scrutiny::kFull : Scrutiny::kNone;
}

}  // namespace

class ExecJudge::State {
 public:
  State(const Scope& scope, const PackageManagers& managers,
        const v1::Plan& plan, const internal::Launch& launch)
      : scope_(scope),
        managers_(managers),
        plan_(plan),
        starts_package_manager_(
            managers_.runs_scripts(BaseName(launch.program()))),
        steps_(plan, scope.programs),
        roles_(scope),
        may_run_(layers().size(), MayRun(scope.files)),
        watch_(scope, plan) {
    for (const v1::RuleGrant& grant : plan.grants()) {
      for (const std::string& entry : grant.may_run()) {
        may_run_.back().Add(entry);
      }
    }
    for (const auto& shell : launch.shells()) shells_.insert(shell.text());
    for (const std::string& note : plan.notes()) KeepIfUnprotected(note);
  }

  const Scope& scope() const { return scope_; }
  bool starts_package_manager() const { return starts_package_manager_; }
  const std::vector<std::string>& skipped() const { return skipped_; }
  const std::vector<std::string>& notes() const { return notes_; }

  ExecRuling Judge(const ExecAttempt& attempt) {
    if (attempt.files.empty()) {
      return {.refusal = MakeRefusal(v1::PROGRAM_NOT_FOUND,
                                     "the program's file is unknown")};
    }
    std::vector<ProgramFile> files;
    for (const ExecFile& file : attempt.files) {
      files.push_back(
          Describe(file, /*script=*/&file != &attempt.files.back()));
      if (auto broken = scope_.programs.CheckPin(files.back(), file.content)) {
        return {.refusal = *std::move(broken)};
      }
    }
    if (auto refusal = watch_.Check(attempt)) {
      return {.refusal = *std::move(refusal)};
    }
    if (auto ruling = JudgeScriptShell(attempt, files)) {
      return *std::move(ruling);
    }
    if (auto refusal = managers_.unskipped_script(scope_, attempt, added_)) {
      return {.refusal = *std::move(refusal)};
    }
    Finding finding = JudgeChain(attempt, files);
    if (finding.ruling.verdict == v1::ASK &&
        approved_.contains(Fingerprint(attempt))) {
      finding.ruling = {.verdict = v1::ALLOW};
    }
    if (finding.ruling.verdict == v1::ALLOW) {
      follow_ups_.Expect(attempt, files);
      Grant(finding);
      for (const std::string& note : finding.notes) KeepIfUnprotected(note);
      Watch(attempt, files[0], finding);
      finding.ruling.standing = files.size() == 1 && Stands(attempt, files[0]);
    }
    return std::move(finding.ruling);
  }

  void Approve(const ExecAttempt& attempt) {
    approved_.insert(Fingerprint(attempt));
    // Now that it passes, this records what follows from it.
    Judge(attempt);
  }

 private:
  std::span<const RuleSet* const> layers() const {
    return scope_.policy.rules().layers();
  }

  void KeepIfUnprotected(const std::string& note) {
    if (absl::StartsWith(note, kUnprotected) && notes_.size() < kMaxNotes &&
        std::ranges::count(notes_, note) == 0) {
      notes_.push_back(note);
    }
  }

  // Whether a program needs no rule by now.
  bool AnyProgramMayRun() const {
    for (size_t i = 0; i < layers().size(); ++i) {
      if (layers()[i]->default_verdict() != v1::ALLOW &&
          !may_run_[i].covers_all()) {
        return false;
      }
    }
    return true;
  }

  ProgramFile Describe(const ExecFile& file, bool script) const {
    if (file.real_path.empty() || file.info.links == 0) {
      return {.path = std::string(kUnnamedFile),
              .info = file.info,
              .writable = true};
    }
    return {
        .path = file.path,
        .real_path = file.real_path,
        .info = file.info,
        .writable = !scope_.programs.Trusts(file.path, file.real_path, script)};
  }

  // Whether nothing in `Judge` could tell a later start of this file from this
  // one. A build starts the same few programs thousands of times.
  bool Stands(const ExecAttempt& attempt, const ProgramFile& file) {
    const absl::string_view name = BaseName(file.path);
    const ProgramFile caller{.path = attempt.caller,
                             .real_path = attempt.caller};
    return AnyProgramMayRun() && !attempt.first && !file.writable &&
           !attempt.argv.empty() && BaseName(attempt.argv[0]) == name &&
           attempt.caller_argv.empty() && !SetsVariables(caller) &&
           roles_.HasOneRole(caller) && !SetsVariables(file) &&
           roles_.HasOneRole(file) && name != "node" &&
           !managers_.runs_scripts(name) &&
           !scope_.policy.rules().MayRestrict(
               {.name = name, .real_name = BaseName(file.real_path)});
  }

  // argv[0] counts too, since the shell may be one face of busybox.
  bool IsTrustedShell(const ExecAttempt& attempt,
                      std::span<const ProgramFile> files) const {
    const absl::string_view name = BaseName(files[0].path);
    return std::ranges::none_of(files, &ProgramFile::writable) &&
           !attempt.argv.empty() && BaseName(attempt.argv[0]) == name &&
           (HasWord(kSystemShells, name) ||
            std::ranges::count(scope_.policy.settings().shell().allow(), name) >
                0);
  }

  // Set for the `sh -c` of a package's script, unless it is left to the rules.
  std::optional<ExecRuling> JudgeScriptShell(
      const ExecAttempt& attempt, std::span<const ProgramFile> files) {
    const std::string* text = ShellText(attempt.argv);
    if (text == nullptr || attempt.first) return std::nullopt;
    const bool trusted = IsTrustedShell(attempt, files);
    const auto install = managers_.install_script(scope_, attempt, added_);
    if (!install) {
      if (!trusted || !shells_.contains(*text)) return std::nullopt;
      if (auto refusal = watch_.CheckScriptShell(attempt)) {
        return ExecRuling{.refusal = *std::move(refusal)};
      }
      watch_.WatchShell(attempt);
      return ExecRuling{.verdict = v1::ALLOW};
    }
    if (!trusted) {
      return ExecRuling{
          .refusal = MakeRefusal(
              v1::SHELL_NOT_ALLOWED,
              EscapeForDisplay(absl::StrCat(
                  "the install script of ", install->package, " would run in ",
                  files[0].path, ", which is not the system's shell")))};
    }
    if (!install->permitted && skipped_set_.insert(install->package).second) {
      skipped_.push_back(install->package);
    }
    return ExecRuling{.verdict = v1::ALLOW, .skip = !install->permitted};
  }

  // The program, and each interpreter that the kernel would load for it.
  Finding JudgeChain(const ExecAttempt& attempt,
                     std::span<const ProgramFile> files) {
    Finding finding;
    bool script_writable = false;
    for (size_t i = 0; i < files.size(); ++i) {
      const Scrutiny scrutiny =
          i == 0 ? ProgramScrutiny(attempt, files)
                 : InterpreterScrutiny(script_writable, files[i]);
      script_writable = script_writable || files[i].writable;
      if (scrutiny == Scrutiny::kNone) continue;
      // The kernel drops a script's argv[0].
      const std::string& argv0 = files.size() == 1 && !attempt.argv.empty()
                                     ? attempt.argv[0]
                                     : files[i].path;
      const std::vector<Role> roles =
          roles_.Find({files[i], ArgumentsOf(attempt, i), scrutiny}, argv0,
                      attempt.working_directory);
      for (const Role& role : roles) JudgeRole(role, finding);
      if (i == 0 && scrutiny == Scrutiny::kFull) {
        JudgeScriptCall(attempt, roles[0], finding);
        finding.deferred_env =
            BaseName(files[0].path) == "env" && steps_.Deferred(roles[0]);
      }
    }
    return finding;
  }

  Scrutiny ProgramScrutiny(const ExecAttempt& attempt,
                           std::span<const ProgramFile> files) const {
    if (attempt.first) {
      const bool shell = !plan_.shell().empty() && !files[0].writable;
      return shell ? Scrutiny::kNone : Scrutiny::kFull;
    }
    // `sign_commits` allows it, unless a rule forbids it.
    if (!files[0].real_path.empty() &&
        files[0].real_path == scope_.files.signing_client()) {
      return Scrutiny::kRestrictions;
    }
    const std::optional<FollowUps::Script> script = follow_ups_.Match(attempt);
    if (!script) return Scrutiny::kFull;
    if (script->bare && (!IsTrustedShell(attempt, files) ||
                         (!script->writable && !IsHostsText(*script)))) {
      return Scrutiny::kFull;
    }
    return InterpreterScrutiny(script->writable, files[0]);
  }

  // A caller can make any exec fail, and must not earn a shell by that.
  bool IsHostsText(const FollowUps::Script& script) const {
    const auto found = scope_.files.Locate(script.real_path);
    if (!found.ok() ||
        !scope_.programs.Trusts(script.path, script.real_path, /*script=*/true))
      return false;
    const auto content = OpenRegularFile(found->host_path);
    return content.ok() &&
           ReadFileHead(*content, kElfMagic.size()) != kElfMagic;
  }

  void JudgeRole(const Role& role, Finding& finding) {
    if (role.loaded) {
      if (auto broken = scope_.programs.CheckPin(role.file, Handle())) {
        finding.Object(v1::DENY, *std::move(broken));
      }
    }
    for (size_t i = 0; i < layers().size(); ++i) {
      JudgeInLayer(role, *layers()[i], may_run_[i], finding);
    }
  }

  void JudgeInLayer(const Role& role, const RuleSet& layer, MayRun& may_run,
                    Finding& finding) const {
    const Ruling ruling =
        layer.JudgeAlone({.name = BaseName(role.file.path),
                          .real_name = BaseName(role.file.real_path),
                          .writable = role.file.writable,
                          .arguments = role.arguments,
                          .real_path = role.file.real_path,
                          .workspace = scope_.files.workspace()});
    if (role.scrutiny == Scrutiny::kFull) {
      finding.granting.insert(finding.granting.end(), ruling.granting.begin(),
                              ruling.granting.end());
    }
    if (ruling.verdict == v1::ALLOW) return;
    if (ruling.rule == nullptr && ruling.reason == v1::NO_MATCHING_RULE &&
        (role.scrutiny == Scrutiny::kRestrictions ||
         steps_.IsBuiltinTwin(role) || may_run.Covers(role.file))) {
      return;
    }
    if (ruling.verdict == v1::ASK && steps_.Approved(role, ruling.rule)) return;
    finding.Object(ruling.verdict, MakeRefusal(ruling.reason, ruling.message,
                                               ruling.suggestion));
  }

  void JudgeScriptCall(const ExecAttempt& attempt, const Role& role,
                       Finding& finding) const {
    const absl::string_view name = BaseName(role.file.path);
    if (finding.ruling.verdict == v1::DENY || !managers_.runs_scripts(name)) {
      return;
    }
    ScriptCallCheck check =
        managers_.check_call(scope_, name, attempt, finding.granting);
    if (check.problem && (check.problem->verdict != v1::ASK ||
                          !steps_.Approved(check.problem->refusal))) {
      finding.Object(check.problem->verdict, std::move(check.problem->refusal));
    }
    finding.added = std::move(check.added);
    finding.notes = std::move(check.notes);
    // Any other call's bodies are in the plan, or were never meant to be.
    if (steps_.Deferred(role)) finding.shells = std::move(check.shells);
  }

  void Watch(const ExecAttempt& attempt, const ProgramFile& file,
             const Finding& finding) {
    const absl::string_view name = BaseName(file.path);
    if (attempt.first && !plan_.shell().empty()) {
      watch_.WatchShell(attempt);
    } else if (name == "node" || managers_.runs_scripts(name)) {
      // A package manager passes its own variables on to its scripts.
      watch_.Accept(attempt);
    } else if (SetsVariables(file) &&
               (finding.deferred_env ||
                !std::ranges::all_of(may_run_, [&](MayRun& layer) {
                  return layer.Covers(file);
                }))) {
      // With `may_run`, a build tool's recipes set what they like.
      watch_.WatchIfSetter(attempt, file);
    }
  }

  void Grant(const Finding& finding) {
    for (const CompiledRule* rule : finding.granting) {
      if (rule->settings->may_run().empty() || !granted_.insert(rule).second) {
        continue;
      }
      size_t layer = 0;
      while (!layers()[layer]->Holds(rule)) ++layer;
      for (const std::string& entry : rule->settings->may_run()) {
        may_run_[layer].Add(entry);
      }
    }
    shells_.insert(finding.shells.begin(), finding.shells.end());
    for (const auto& [root, names] : finding.added) added_[root] = names;
  }

  const Scope& scope_;
  const PackageManagers& managers_;
  const v1::Plan& plan_;
  const bool starts_package_manager_;
  const PlannedSteps steps_;
  RoleFinder roles_;
  // One for each of `layers`. A plan has only the grants of the last.
  std::vector<MayRun> may_run_;
  ShellWatch watch_;
  FollowUps follow_ups_;
  absl::flat_hash_set<const CompiledRule*> granted_;
  // The texts that a shell may be started on without a rule.
  absl::flat_hash_set<std::string> shells_;
  // The fingerprints of the execs that the host approved during the run.
  absl::flat_hash_set<std::string> approved_;
  AddedPackages added_;
  std::vector<std::string> skipped_;
  absl::flat_hash_set<std::string> skipped_set_;
  std::vector<std::string> notes_;
};

ExecJudge::ExecJudge(const Scope& scope, const PackageManagers& managers,
                     const v1::Plan& plan, const internal::Launch& launch)
    : state_(std::make_unique<State>(scope, managers, plan, launch)) {}
ExecJudge::ExecJudge(ExecJudge&&) noexcept = default;
ExecJudge::~ExecJudge() = default;

bool ExecJudge::NeedsContent() const {
  return state_->scope().programs.HasPins() || state_->starts_package_manager();
}

bool ExecJudge::MayRunWritablePrograms() const {
  const Scope& scope = state_->scope();
  return std::ranges::all_of(
      scope.policy.rules().layers(), [&](const RuleSet* layer) {
        if (layer->MayAllowWritablePrograms()) return true;
        // Every rule counts, since any may first match while the command runs.
        for (const CompiledRule& rule : layer->all()) {
          for (const std::string& entry : rule.settings->may_run()) {
            if (MayRun::ReachesWritable(scope.files, entry)) return true;
          }
        }
        return false;
      });
}

ExecRuling ExecJudge::Judge(const ExecAttempt& attempt) {
  return state_->Judge(attempt);
}

void ExecJudge::Approve(const ExecAttempt& attempt) {
  state_->Approve(attempt);
}

const std::vector<std::string>& ExecJudge::skipped_install_scripts() const {
  return state_->skipped();
}

const std::vector<std::string>& ExecJudge::notes() const {
  return state_->notes();
}

}  // namespace bailiff
