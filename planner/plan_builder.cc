#include "planner/plan_builder.h"

#include <algorithm>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/utf8.h"
#include "policy/guard/package_managers.h"
#include "policy/rules/cover.h"
#include "policy/rules/installs.h"
#include "policy/windows/names.h"

namespace bailiff::planner {
namespace {

constexpr int kMaxSteps = 10'000;
// Functions, loops and wrappers make the planner read text more than once.
constexpr size_t kMaxBytesRead = size_t{64} << 20;
// What a word takes of the memory besides its text.
constexpr size_t kWordOverhead = 128;
constexpr size_t kExcerptBytes = 1000;
constexpr size_t kMaxSuggestions = 8;
constexpr int kWordsOfAStoppedStep = 16;

std::string Describe(shell::Position position) {
  return absl::StrCat("line ", position.line, ", column ", position.column);
}

}  // namespace

std::string Excerpt(absl::string_view text) {
  if (text.size() <= kExcerptBytes) return ToValidUtf8(text);
  absl::string_view head = text.substr(0, kExcerptBytes);
  head.remove_suffix(UnfinishedUtf8Suffix(head));
  return absl::StrCat(ToValidUtf8(head), "... (", text.size() - head.size(),
                      " more bytes)");
}

v1::Verdict PlanBuilder::default_verdict() const {
  return scope_.policy.settings().default_verdict();
}

v1::Step& PlanBuilder::Append(v1::Step::Kind kind, const Site& site,
                              absl::string_view text) {
  v1::Step& added = *run_.plan.add_steps();
  added.set_kind(kind);
  added.set_verdict(v1::ALLOW);
  added.set_text(Excerpt(text));
  if (site.parent != kNoStep) added.set_parent(site.parent);
  if (site.position.line > 0) {
    added.set_origin(absl::StrCat("line ", site.position.line));
  }
  return added;
}

StepId PlanBuilder::Add(v1::Step::Kind kind, const Site& site,
                        absl::string_view text) {
  if (!stopped_ && run_.plan.steps_size() == kMaxSteps) {
    Stop(site, text, absl::StrCat("the plan has over ", kMaxSteps, " steps"));
  }
  if (stopped_) return kNoStep;
  Append(kind, site, text);
  return run_.plan.steps_size() - 1;
}

StepId PlanBuilder::Add(v1::Step::Kind kind, const Site& site,
                        absl::string_view text,
                        std::span<const shell::Value> words) {
  size_t bytes = 0;
  for (const shell::Value& word : words) {
    bytes += word.text.size() + kWordOverhead;
  }
  if (!Spend(site, bytes)) return kNoStep;
  const StepId id = Add(kind, site, text);
  SetWords(id, words);
  return id;
}

void PlanBuilder::SetWords(StepId id, std::span<const shell::Value> words) {
  auto& added = *step(id).mutable_words();
  added.Clear();
  added.Reserve(static_cast<int>(words.size()));
  for (const shell::Value& word : words) {
    v1::Word& copy = *added.Add();
    copy.set_text(ToValidUtf8(word.text));
    copy.set_dynamic(word.dynamic);
  }
}

Ruling PlanBuilder::Judge(Invocation invocation) const {
  invocation.guarded = guarded_;
  invocation.workspace = scope_.files.workspace();
  if (!scope_.platform().has_program_extensions)
    return scope_.policy.rules().Judge(invocation);
  const std::string name = windows::ProgramName(invocation.name);
  const std::string real_name = windows::ProgramName(invocation.real_name);
  invocation.folded = true;
  invocation.extension = windows::ProgramExtension(invocation.name);
  invocation.real_extension = windows::ProgramExtension(invocation.real_name);
  invocation.name = name;
  invocation.real_name = real_name;
  return scope_.policy.rules().Judge(invocation);
}

v1::Step& PlanBuilder::step(StepId id) {
  return id == kNoStep ? dropped_ : *run_.plan.mutable_steps(id);
}

void PlanBuilder::Refuse(StepId id, v1::Verdict verdict, v1::Refusal refusal) {
  v1::Step& refused = step(id);
  refusal.set_message(ToValidUtf8(refusal.message()));
  refusal.set_suggestion(ToValidUtf8(refusal.suggestion()));
  if (verdict == v1::ALLOW) {
    Remark(id, absl::StrCat("default verdict (", refusal.message(), ")"));
  }
  if (id == kNoStep || verdict <= refused.verdict()) return;
  refused.set_message(refusal.message());
  refused.set_verdict(verdict);
  refused.set_reason(refusal.reason());
  refused_.push_back({verdict, std::move(refusal)});
}

void PlanBuilder::Deny(const Site& site, absl::string_view text,
                       v1::Refusal refusal) {
  Refuse(Add(v1::Step::CONSTRUCT, site, text), v1::DENY, std::move(refusal));
}

void PlanBuilder::ApplyToBuiltin(StepId id, Ruling ruling, bool harmless) {
  // It earns no grants when allowed, so being asked about must not earn any.
  if (harmless) ruling.granting.clear();
  if (!harmless ||
      (ruling.verdict != v1::ALLOW && ruling.reason != v1::NO_MATCHING_RULE)) {
    Apply(id, ruling);
  }
}

void PlanBuilder::Apply(StepId id, const Ruling& ruling) {
  if (ruling.rule != nullptr && ruling.verdict >= step(id).verdict()) {
    step(id).set_rule(ruling.rule->name);
    step(id).set_rule_origin(ruling.rule->origin);
  }
  for (const CompiledRule* rule : ruling.granting) Grant(*rule);
  if (ruling.verdict == v1::ALLOW) return;
  Refuse(id, ruling.verdict,
         MakeRefusal(ruling.reason, ruling.message, ruling.suggestion));
}

void PlanBuilder::Grant(const CompiledRule& rule) {
  const v1::Rule& settings = *rule.settings;
  if (settings.may_run().empty() && !matching::HasGrants(settings)) {
    return;
  }
  // A ceiling's rules only bound what the policy's own may grant.
  if (!scope_.policy.rules().Holds(&rule)) return;
  if (absl::c_linear_search(granted_, &rule)) return;
  granted_.push_back(&rule);
  v1::RuleGrant& grant = *run_.plan.add_grants();
  grant.set_rule(rule.name);
  *grant.mutable_may_run() = settings.may_run();
  if (settings.has_network()) *grant.mutable_network() = settings.network();
  if (settings.has_files()) *grant.mutable_files() = settings.files();
}

void PlanBuilder::Note(std::string note) {
  note = ToValidUtf8(note);
  if (notes_.insert(note).second) run_.plan.add_notes(std::move(note));
}

void PlanBuilder::Unreadable(const Site& site, absl::string_view text,
                             absl::string_view why) {
  Unreadable(Add(v1::Step::CONSTRUCT, site, text), site, why);
}

void PlanBuilder::Unreadable(StepId id, const Site& site,
                             absl::string_view why) {
  const std::string where =
      site.position.line > 0 ? Describe(site.position) : "the command";
  Refuse(id, default_verdict(),
         MakeRefusal(v1::UNREADABLE_COMMAND,
                     absl::StrCat("cannot read ", where, ": ", Excerpt(why))));
  if (!guarded_ && default_verdict() == v1::ALLOW) {
    Note(absl::StrCat(kUnprotected,
                      "without the exec guard, no rule holds in text that the "
                      "planner cannot read"));
  }
}

void PlanBuilder::LeaveToGuard(const Site& site, absl::string_view text,
                               absl::string_view why) {
  const shell::Value word = shell::Value::Unknown(text);
  LeaveToGuard(Add(v1::Step::CONSTRUCT, site, text, {&word, 1}), site, why);
}

void PlanBuilder::LeaveToGuard(StepId id, const Site& site,
                               absl::string_view why) {
  if (!guarded_) {
    Unreadable(id, site, absl::StrCat(why, ", and no exec guard will run"));
    return;
  }
  left_to_guard_ = true;
  Remark(id, absl::StrCat(Excerpt(why), "; left to the exec guard"));
}

void PlanBuilder::Remark(StepId id, std::string message) {
  if (step(id).verdict() == v1::ALLOW) step(id).set_message(std::move(message));
}

void PlanBuilder::Stop(const Site& site, absl::string_view text,
                       absl::string_view why) {
  if (stopped_) return;
  stopped_ = true;
  // No rule would help, so this outranks every other refusal.
  refused_.clear();
  // Each wrapper's step repeats them, and nothing is judged by them any more.
  for (v1::Step& earlier : *run_.plan.mutable_steps()) {
    auto& words = *earlier.mutable_words();
    if (words.size() > kWordsOfAStoppedStep) {
      words.DeleteSubrange(kWordsOfAStoppedStep,
                           words.size() - kWordsOfAStoppedStep);
    }
  }
  Append(v1::Step::CONSTRUCT, site, text);
  Refuse(run_.plan.steps_size() - 1, v1::DENY,
         MakeRefusal(v1::PLAN_LIMIT, why));
}

bool PlanBuilder::Descend(Site& site, absl::string_view text) {
  if (++site.depth > shell::kMaxNesting) {
    Stop(site, text,
         absl::StrCat("commands nest over ", shell::kMaxNesting, " deep"));
  }
  return !stopped_;
}

bool PlanBuilder::Spend(const Site& site, size_t bytes) {
  spent_ += bytes;
  if (spent_ > kMaxBytesRead) {
    Stop(site, "...",
         absl::StrCat("the plan takes over ", kMaxBytesRead >> 20,
                      " MiB of text to read"));
  }
  return !stopped_;
}

void PlanBuilder::FetchAsNpm() {
  registries_.merge(RegistriesOfNpmFetch(scope_.policy.settings().packages()));
}

void PlanBuilder::Finish() {
  registries_.merge(
      RegistriesFor(scope_.policy.settings().packages(), run_.plan));
  run_.plan.mutable_registries()->Add(registries_.begin(), registries_.end());
  run_.plan.set_verdict(v1::ALLOW);
  if (refused_.empty()) return;
  const Refused& first =
      *std::ranges::max_element(refused_, {}, &Refused::verdict);
  run_.plan.set_verdict(first.verdict);
  *run_.plan.mutable_refusal() = first.refusal;
  if (first.refusal.suggestion().empty()) return;

  // One edit of the policy should be enough, not one for each step.
  std::vector<absl::string_view> lines;
  for (const Refused& other : refused_) {
    const absl::string_view line = other.refusal.suggestion();
    if (other.verdict == first.verdict && !line.empty() &&
        lines.size() < kMaxSuggestions && !absl::c_linear_search(lines, line)) {
      lines.push_back(line);
    }
  }
  run_.plan.mutable_refusal()->set_suggestion(absl::StrJoin(lines, "\n"));
}

}  // namespace bailiff::planner
