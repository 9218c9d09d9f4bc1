#include "policy/rules/rule_set.h"

#include <algorithm>
#include <functional>
#include <optional>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "policy/glob/glob.h"
#include "policy/rules/bounds.h"
#include "policy/rules/cover.h"
#include "policy/rules/explain.h"
#include "policy/rules/launchers.h"
#include "policy/rules/matcher.h"
#include "policy/windows/names.h"

namespace bailiff {
namespace {

using matching::Fit;

v1::Verdict VerdictOf(const CompiledRule* rule) {
  return rule->settings->verdict();
}

// Callers let some commands pass a default verdict, as `may_run` does, but
// never a rule or a bound.
bool IsFirm(const Ruling& ruling) {
  return ruling.verdict != v1::ALLOW && ruling.reason != v1::NO_MATCHING_RULE;
}

// At equal verdicts a refusal is the ceiling's, since no edit below it helps.
Ruling Stricter(Ruling ceiling, Ruling below) {
  const bool by_ceiling =
      ceiling.verdict != v1::ALLOW && ceiling.verdict >= below.verdict;
  Ruling& chosen = by_ceiling ? ceiling : below;
  const Ruling& other = by_ceiling ? below : ceiling;
  if (IsFirm(other) && !IsFirm(chosen)) {
    chosen.rule = other.rule;
    chosen.reason = other.reason;
  }
  chosen.granting.insert(chosen.granting.end(), other.granting.begin(),
                         other.granting.end());
  return std::move(chosen);
}

}  // namespace

RuleSet::RuleSet(std::vector<CompiledRule> rules, v1::Verdict default_verdict,
                 v1::ArgumentPolicy bounds, const Placement& placement)
    : rules_(std::move(rules)),
      matchers_(std::make_unique<matching::Matcher[]>(rules_.size())),
      default_verdict_(default_verdict),
      bounds_(std::move(bounds)),
      layers_(placement.ceilings.begin(), placement.ceilings.end()),
      ceiling_name_(placement.ceiling_name) {
  layers_.push_back(this);
  size_t programs = 0;
  for (const CompiledRule& rule : rules_) {
    programs += rule.settings->program_size();
  }
  names_.reserve(programs);
  last_entry_.reserve(programs);
  for (uint32_t number = 0; number < rules_.size(); ++number) {
    const v1::Rule& rule = *rules_[number].settings;
    matchers_[number].Bind(rule);
    if (matching::RestrictsScripts(rule)) continue;
    for (const std::string& program : rule.program()) {
      if (IsGlob(program)) {
        globs_.push_back({program, number});
      } else {
        uint32_t& last = last_entry_[program];
        names_.push_back({program, number, last});
        last = names_.size();
      }
    }
  }
}

RuleSet::~RuleSet() = default;

Ruling RuleSet::Judge(const Invocation& invocation) const {
  Ruling ruling = JudgeAlone(invocation);
  for (const RuleSet* ceiling : layers().first(layers_.size() - 1)) {
    ruling = Stricter(ceiling->JudgeAlone(invocation), std::move(ruling));
  }
  return ruling;
}

bool RuleSet::Holds(const CompiledRule* rule) const {
  return std::less_equal()(rules_.data(), rule) &&
         std::less()(rule, rules_.data() + rules_.size());
}

Ruling RuleSet::JudgeAlone(const Invocation& invocation) const {
  if (std::optional<Ruling> refusal =
          matching::CheckBounds(bounds_, invocation)) {
    return *std::move(refusal);
  }
  const RuleNumbers candidates = Candidates(invocation);
  Ruling ruling = Decide(invocation, candidates);
  Narrow(invocation, candidates, ruling);
  if (ruling.rule == nullptr || ruling.verdict != v1::DENY) {
    if (std::optional<Ruling> denial = DenyLaunched(invocation)) {
      return *std::move(denial);
    }
  }
  if (ruling.verdict == v1::ALLOW) return ruling;
  if (ruling.rule == nullptr) {
    ExplainDefault(invocation, candidates, ruling);
  } else {
    matching::ExplainMatch(invocation, ruling);
  }
  return ruling;
}

std::optional<Ruling> RuleSet::DenyLaunched(Invocation invocation) const {
  for (int depth = 0; depth < matching::kLaunchersFollowed; ++depth) {
    const std::optional<Invocation> launched = matching::LaunchedBy(invocation);
    if (!launched) break;
    invocation = *launched;
    for (const uint32_t number : Candidates(invocation)) {
      if (VerdictOf(&rules_[number]) != v1::DENY ||
          FitOf(number, invocation) != Fit::kYes) {
        continue;
      }
      Ruling ruling{.rule = &rules_[number]};
      matching::ExplainMatch(invocation, ruling);
      return ruling;
    }
  }
  return std::nullopt;
}

Ruling RuleSet::Decide(const Invocation& invocation,
                       const RuleNumbers& candidates) const {
  Ruling ruling;
  // The mildest rule that may match once the guard sees the real words.
  const CompiledRule* hope = nullptr;
  const CompiledRule* approval = nullptr;
  for (const uint32_t number : candidates) {
    const CompiledRule* rule = &rules_[number];
    const v1::Verdict verdict = VerdictOf(rule);
    const Fit fit = rule->narrowing ? Fit::kNo : FitOf(number, invocation);
    if (fit == Fit::kNo) continue;
    if (fit == Fit::kLater) {
      if (hope == nullptr || verdict < VerdictOf(hope)) hope = rule;
    } else if (ruling.rule == nullptr || verdict > VerdictOf(ruling.rule)) {
      ruling.rule = rule;
    }
    if (fit == Fit::kYes && rule->settings->approved()) approval = rule;
    // An ASK rule grants nothing unless the host is asked about it.
    if (verdict == v1::ALLOW || (verdict == v1::ASK && fit == Fit::kYes)) {
      ruling.granting.push_back(rule);
    }
  }
  if (approval != nullptr && VerdictOf(ruling.rule) == v1::ASK) {
    ruling.rule = approval;
  }
  if (ruling.rule == nullptr && hope != nullptr &&
      VerdictOf(hope) < default_verdict_) {
    ruling.rule = hope;
    if (VerdictOf(hope) == v1::ASK) ruling.granting.push_back(hope);
  }
  ruling.verdict =
      ruling.rule == nullptr ? default_verdict_ : VerdictOf(ruling.rule);
  return ruling;
}

void RuleSet::Narrow(const Invocation& invocation,
                     const RuleNumbers& candidates, Ruling& ruling) const {
  for (const uint32_t number : candidates) {
    const CompiledRule* rule = &rules_[number];
    if (!rule->narrowing || VerdictOf(rule) == v1::ALLOW ||
        FitOf(number, invocation) != Fit::kYes) {
      continue;
    }
    // It takes over from the default verdict too, which `may_run` could lift.
    if (ruling.rule == nullptr || VerdictOf(rule) > ruling.verdict) {
      ruling.rule = rule;
      ruling.verdict = std::max(ruling.verdict, VerdictOf(rule));
    }
  }
}

Fit RuleSet::FitOf(uint32_t number, const Invocation& invocation) const {
  const Fit fit = matchers_[number].Match(invocation).fit;
  if (fit != Fit::kLater || invocation.guarded) return fit;
  return VerdictOf(&rules_[number]) == v1::ALLOW ? Fit::kNo : Fit::kYes;
}

bool RuleSet::MayAllowWritablePrograms() const {
  return default_verdict_ != v1::DENY ||
         std::ranges::any_of(rules_, [](const CompiledRule& rule) {
           const v1::Rule& settings = *rule.settings;
           if (rule.narrowing) return false;
           return settings.verdict() == v1::ASK ||
                  (settings.verdict() == v1::ALLOW &&
                   (settings.in_workspace() || settings.only_in_workspace()));
         });
}

bool RuleSet::MayRestrict(const Invocation& invocation) const {
  if (matching::MayLaunch(invocation)) return true;
  for (const RuleSet* layer : layers_) {
    if (layer->bounds_.ByteSizeLong() > 0) return true;
    for (const uint32_t number : layer->Candidates(invocation)) {
      if (VerdictOf(&layer->rules_[number]) != v1::ALLOW) return true;
    }
  }
  return false;
}

RuleSet::RuleNumbers RuleSet::Candidates(const Invocation& invocation) const {
  RuleNumbers numbers;
  if (invocation.folded) {
    AddWindowsCandidates(invocation, numbers);
  } else {
    AddCandidates(invocation.name, /*allow_rules_too=*/true, numbers);
    if (!invocation.real_name.empty() &&
        invocation.real_name != invocation.name) {
      AddCandidates(invocation.real_name, /*allow_rules_too=*/false, numbers);
    }
  }
  std::ranges::sort(numbers);
  numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());
  return numbers;
}

void RuleSet::AddCandidates(absl::string_view name, bool allow_rules_too,
                            RuleNumbers& numbers) const {
  const auto add = [&](const Entry& entry) {
    if (allow_rules_too ||
        rules_[entry.rule].settings->verdict() != v1::ALLOW) {
      numbers.push_back(entry.rule);
    }
  };
  if (const auto last = last_entry_.find(name); last != last_entry_.end()) {
    for (uint32_t at = last->second; at != 0; at = names_[at - 1].previous) {
      add(names_[at - 1]);
    }
  }
  for (const Entry& entry : globs_) {
    if (GlobMatches(entry.program, name)) add(entry);
  }
}

void RuleSet::AddWindowsCandidates(const Invocation& invocation,
                                   RuleNumbers& numbers) const {
  const std::string file = absl::StrCat(invocation.name, invocation.extension);
  const std::string real_file =
      absl::StrCat(invocation.real_name, invocation.real_extension);
  const auto names_it = [&](const Entry& entry) {
    std::string pattern = absl::AsciiStrToLower(entry.program);
    const auto fits = [&](absl::string_view name) {
      return !name.empty() && GlobMatches(pattern, name);
    };
    if (fits(invocation.name) || fits(file)) return true;
    if (VerdictOf(&rules_[entry.rule]) == v1::ALLOW) return false;
    if (fits(invocation.real_name) || fits(real_file)) return true;
    // "curl.exe" refuses curl.cmd too, but "*.bat" is about the extension.
    pattern = windows::ProgramName(pattern);
    return pattern != "*" &&
           (fits(invocation.name) || fits(invocation.real_name));
  };
  for (const std::vector<Entry>* entries : {&names_, &globs_}) {
    for (const Entry& entry : *entries) {
      if (names_it(entry)) numbers.push_back(entry.rule);
    }
  }
}

void RuleSet::ExplainDefault(const Invocation& invocation,
                             const RuleNumbers& candidates,
                             Ruling& ruling) const {
  const bool by_subcommand = std::ranges::any_of(candidates, [&](uint32_t n) {
    const v1::Rule& rule = *rules_[n].settings;
    return rule.verdict() == v1::ALLOW && !rule.subcommand().empty();
  });
  matching::NearMiss nearest;
  for (const uint32_t number : candidates) {
    const v1::Rule& rule = *rules_[number].settings;
    if (rule.verdict() != v1::ALLOW) continue;
    const matching::Outcome outcome = matchers_[number].Match(invocation);
    // A rule for `npm --version` says nothing about `npm test`.
    if (by_subcommand && rule.subcommand().empty() &&
        outcome.obstacle == matching::Obstacle::kArgumentList) {
      continue;
    }
    if (outcome.obstacle > nearest.outcome.obstacle) {
      nearest = {&rules_[number], outcome};
    }
  }
  matching::ExplainNoMatch(invocation, nearest, ruling);
  if (ceiling_name_.empty()) return;
  absl::StrAppend(&ruling.message, " (by the ceiling ",
                  matching::Shown(ceiling_name_), ")");
  ruling.suggestion.clear();
}

}  // namespace bailiff
