// Each rule is split into pieces of one program and one subcommand. A piece
// that the other policy provably has too is dropped. For the rest, commands are
// guessed and put to both policies.

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "authoring/diff/diff.h"
#include "authoring/policy_text.h"
#include "authoring/rule_index.h"
#include "authoring/samples.h"
#include "base/status_macros.h"
#include "policy/glob/glob.h"
#include "policy/load/settings.h"
#include "policy/rules/cover.h"

namespace bailiff::authoring {
namespace {

using matching::RestrictsScripts;

constexpr int kMostChangedPieces = 20'000;
constexpr size_t kMostBorrowedSamples = 200;
// No policy has a rule for it, so it shows the default verdict.
constexpr char kUnknownProgram[] = "any-other-program";

// Without what does not bear on a verdict or a grant.
std::string Essence(v1::Rule rule) {
  rule.clear_id();
  rule.clear_reason();
  rule.clear_matches();
  rule.clear_rejects();
  return RuleText(rule);
}

std::string EssenceOfLayer(const RuleSet& layer) {
  std::string text = v1::Verdict_Name(layer.default_verdict());
  for (const CompiledRule& rule : layer.all()) text += Essence(*rule.settings);
  return text;
}

std::string ScriptExample(const v1::Rule& piece, const std::string& script) {
  return CommandLine(std::vector<std::string>{
      piece.program(0), "run", absl::StrReplaceAll(script, {{"*", "x"}})});
}

// Two globs are taken to overlap.
bool MayShareProgram(const v1::Rule& rule, const v1::Rule& piece) {
  const std::string& own = piece.program(0);
  return std::ranges::any_of(rule.program(), [&](const std::string& name) {
    return GlobMatches(name, own) || GlobMatches(own, name) ||
           (IsGlob(name) && IsGlob(own));
  });
}

// Compares one layer of the old policy with the new policy's own rules.
class RuleDiff {
 public:
  RuleDiff(const RuleSet& old_layer, const Policy& before, const Policy& after,
           std::vector<Widening>& found)
      : old_(old_layer),
        new_(after.rules()),
        network_(after.settings().network()),
        before_(before.rules()),
        old_layers_{&old_layer},
        old_index_(old_layers_),
        new_index_(new_.layers()),
        found_(found) {
    for (const CompiledRule& rule : old_.all()) {
      old_rules_.insert(Essence(*rule.settings));
      for (const std::string& name : rule.settings->program()) {
        by_program_[name].push_back(rule.settings);
      }
    }
    for (const RuleSet* layer : new_.layers()) {
      for (const CompiledRule& rule : layer->all()) {
        new_rules_.insert(Essence(*rule.settings));
      }
    }
  }

  absl::Status Run() {
    if (new_.default_verdict() < old_.default_verdict()) AddDefault();
    for (const CompiledRule& rule : new_.all()) {
      if (rule.settings->verdict() == v1::DENY ||
          old_rules_.contains(Essence(*rule.settings))) {
        continue;
      }
      RETURN_IF_ERROR(EachPiece(rule, &RuleDiff::CheckAdded));
    }
    if (&old_ != &before_) RETURN_IF_ERROR(CheckCeilingsApprovals());
    for (const CompiledRule& rule : old_.all()) {
      if (new_rules_.contains(Essence(*rule.settings))) continue;
      if (rule.settings->has_network()) {
        RETURN_IF_ERROR(EachPiece(rule, &RuleDiff::CheckWithheldHosts));
      }
      if (rule.settings->verdict() == v1::ALLOW) continue;
      RETURN_IF_ERROR(EachPiece(rule, &RuleDiff::CheckRemoved));
    }
    return absl::OkStatus();
  }

 private:
  using Check = absl::Status (RuleDiff::*)(const CompiledRule&,
                                           const v1::Rule&);

  // A ceiling that keeps its ASK rule can still stop asking.
  absl::Status CheckCeilingsApprovals() {
    for (const RuleSet* layer : new_.layers()) {
      for (const CompiledRule& rule : layer->all()) {
        if (layer != &new_ && rule.settings->approved() &&
            !old_rules_.contains(Essence(*rule.settings))) {
          RETURN_IF_ERROR(EachPiece(rule, &RuleDiff::CheckAdded));
        }
      }
    }
    return absl::OkStatus();
  }

  void AddDefault() {
    std::vector<Command> samples = {{kUnknownProgram},
                                    {kUnknownProgram, {}, true}};
    // Under a ceiling, only what that allows gets through.
    for (const RuleSet* layer : new_.layers()) {
      for (const CompiledRule& rule : layer->all()) {
        if (layer == &new_ || samples.size() > kMostBorrowedSamples) break;
        samples.push_back(SampleCommands(*rule.settings, {})[0]);
      }
    }
    Add("default_verdict",
        absl::StrCat("commands that no rule matches get ",
                     v1::Verdict_Name(new_.default_verdict())),
        Witness(samples).value_or(""));
  }

  absl::Status EachPiece(const CompiledRule& rule, Check check) {
    const v1::Rule& whole = *rule.settings;
    v1::Rule piece = whole;
    for (const std::string& program : whole.program()) {
      piece.clear_program();
      piece.add_program(program);
      for (int i = 0; i < std::max(1, whole.subcommand_size()); ++i) {
        if (++pieces_ > kMostChangedPieces) {
          return absl::ResourceExhaustedError(
              absl::StrCat("the changed rules have more than the limit of ",
                           kMostChangedPieces, " programs and subcommands"));
        }
        piece.clear_subcommand();
        if (i < whole.subcommand_size())
          piece.add_subcommand(whole.subcommand(i));
        RETURN_IF_ERROR((this->*check)(rule, piece));
      }
    }
    return absl::OkStatus();
  }

  std::vector<Command> Samples(const v1::Rule& piece) {
    return SampleCommands(piece, by_program_[piece.program(0)]);
  }

  // The first command that now gets a milder verdict, with both verdicts.
  std::optional<std::string> Witness(const std::vector<Command>& commands,
                                     const CompiledRule* by = nullptr) const {
    for (const Command& command : commands) {
      const Ruling was = command.JudgedBy(before_);
      const Ruling now = command.JudgedBy(new_);
      if (now.verdict < was.verdict &&
          (by == nullptr || was.rule == by ||
           std::ranges::count(now.granting, by) > 0)) {
        return absl::StrCat(command.Line(), "  (was ",
                            v1::Verdict_Name(was.verdict), ", now ",
                            v1::Verdict_Name(now.verdict), ")");
      }
    }
    return std::nullopt;
  }

  absl::Status CheckAdded(const CompiledRule& rule, const v1::Rule& piece) {
    if (RestrictsScripts(piece)) return absl::OkStatus();
    ASSIGN_OR_RETURN(const auto stricter, new_index_.Covering(piece));
    if (std::ranges::any_of(stricter, [](const CompiledRule* other) {
          return other->settings->verdict() == v1::DENY &&
                 !RestrictsScripts(*other->settings);
        })) {
      return absl::OkStatus();
    }
    // An ASK rule over allowed commands counts as stricter, though it also asks
    // about the doubtful ones that the ALLOW rule left to the default.
    v1::Rule plain = piece;
    plain.set_verdict(v1::ALLOW);
    ASSIGN_OR_RETURN(auto covering, old_index_.Covering(plain));
    std::erase_if(covering, [&](const CompiledRule* other) {
      return other->settings->verdict() > piece.verdict() ||
             RestrictsScripts(*other->settings);
    });
    std::vector<Command> samples = Samples(piece);
    CheckMayRun(rule, piece, covering, samples[0]);
    const bool lifts_ask =
        piece.approved() &&
        std::ranges::none_of(covering,
                             [](const CompiledRule* other) {
                               return other->settings->approved();
                             }) &&
        AddAskedAbout(piece, samples);
    if (!lifts_ask &&
        (!covering.empty() || old_.default_verdict() <= piece.verdict())) {
      return absl::OkStatus();
    }
    const std::string subject = absl::StrCat("rule ", rule.name);
    if (const auto shown = Witness(samples, &rule)) {
      Add(rule.origin,
          absl::StrCat(subject,
                       piece.verdict() == v1::ASK ? " asks about " : " allows ",
                       Subject(piece)),
          *shown);
    } else if (!CheckScripts(rule, piece) && Reaches(piece)) {
      Add(rule.origin,
          absl::StrCat(subject, " may permit more of ", Subject(piece)), "");
    }
    return absl::OkStatus();
  }

  // Adds commands of the old ASK rules for the piece's program, if there are
  // any.
  bool AddAskedAbout(const v1::Rule& piece,
                     std::vector<Command>& samples) const {
    const size_t before = samples.size();
    for (const CompiledRule& rule : old_.all()) {
      if (rule.settings->verdict() != v1::ASK ||
          !MayShareProgram(*rule.settings, piece))
        continue;
      samples.push_back(SampleCommands(*rule.settings, {})[0]);
      if (samples.size() > before + kMostBorrowedSamples) break;
    }
    return samples.size() > before;
  }

  // False where a ceiling has no rule for the program, and refuses by default.
  bool Reaches(const v1::Rule& piece) {
    return new_.layers().size() == 1 ||
           std::ranges::any_of(Samples(piece), [&](const Command& command) {
             return command.JudgedBy(new_).verdict != v1::DENY;
           });
  }

  // Returns whether it named a script that no old rule for the program lists.
  bool CheckScripts(const CompiledRule& rule, const v1::Rule& piece) {
    std::vector<std::string> scripts(piece.script().begin(),
                                     piece.script().end());
    for (const auto& [name, body] : piece.script_body())
      scripts.push_back(name);
    std::ranges::sort(scripts);
    if (scripts.empty()) scripts.emplace_back("any-other-script");
    bool limited = false;
    for (const v1::Rule* old : by_program_[piece.program(0)]) {
      if (old->verdict() != v1::ALLOW) continue;
      limited |= matching::NamesScripts(*old);
      std::erase_if(scripts, [&](const std::string& name) {
        const auto body = old->script_body().find(name);
        const auto own = piece.script_body().find(name);
        return (body != old->script_body().end() &&
                own != piece.script_body().end() &&
                own->second == body->second) ||
               std::ranges::any_of(old->script(), [&](const std::string& glob) {
                 return matching::GlobCovers(glob, name);
               });
      });
    }
    if (!limited || scripts.empty()) return false;
    Add(rule.origin,
        absl::StrCat("rule ", rule.name,
                     " allows more scripts, or other bodies"),
        ScriptExample(piece, scripts[0]));
    return true;
  }

  void CheckMayRun(const CompiledRule& rule, const v1::Rule& piece,
                   const std::vector<const CompiledRule*>& covering,
                   const Command& sample) {
    if (old_.default_verdict() == v1::ALLOW) return;
    for (const std::string& entry : piece.may_run()) {
      const auto gave = [&](const CompiledRule* other) {
        const auto& given = other->settings->may_run();
        return std::ranges::count(given, "**") > 0 ||
               std::ranges::count(given, entry) > 0;
      };
      if (std::ranges::any_of(covering, gave)) continue;
      Add(rule.origin,
          absl::StrCat("rule ", rule.name,
                       " has may_run: ", loading::Literal(entry)),
          absl::StrCat(sample.Line(), " can start ",
                       entry == "**" ? "any program" : entry));
    }
  }

  absl::Status CheckRemoved(const CompiledRule& rule, const v1::Rule& piece) {
    ASSIGN_OR_RETURN(const auto covering, new_index_.Covering(piece));
    if (std::ranges::any_of(covering, [&](const CompiledRule* other) {
          return other->settings->verdict() >= piece.verdict() &&
                 RestrictsScripts(*other->settings) == RestrictsScripts(piece);
        })) {
      return absl::OkStatus();
    }
    const std::string change =
        absl::StrCat("the old rule ", rule.name,
                     piece.verdict() == v1::ASK ? " no longer asks about "
                                                : " no longer denies ",
                     Subject(piece));
    const std::vector<Command> samples = Samples(piece);
    if (RestrictsScripts(piece)) {
      Add(rule.origin, change,
          ScriptExample(piece, piece.script().empty()
                                   ? piece.script_body().begin()->first
                                   : piece.script(0)));
    } else if (const auto shown = Witness(samples, &rule)) {
      Add(rule.origin, change, *shown);
    } else if (const auto started = StartedByOthers(samples)) {
      Add(rule.origin, change, *started);
    } else if (MayPermit(piece)) {
      Add(rule.origin, change + " in every case", "");
    }
    return absl::OkStatus();
  }

  // A rule's `network` can also take hosts away from the runs that use it.
  absl::Status CheckWithheldHosts(const CompiledRule& rule,
                                  const v1::Rule& piece) {
    ASSIGN_OR_RETURN(const auto covering, new_index_.Covering(piece));
    v1::NetworkPolicy now = network_;
    bool asks = now.unlisted_host() == v1::ASK;
    for (const CompiledRule* other : covering) {
      if (RestrictsScripts(*other->settings)) continue;
      if (other->settings->verdict() == v1::DENY) return absl::OkStatus();
      now.MergeFrom(other->settings->network());
      asks &= other->settings->network().unlisted_host() != v1::DENY;
    }
    v1::Rule refused = piece;
    refused.set_verdict(v1::DENY);
    if (!MayPermit(refused)) return absl::OkStatus();
    const auto add = [&](absl::string_view host) {
      Add(rule.origin,
          absl::StrCat("the old rule ", rule.name, " no longer withholds ",
                       host),
          absl::StrCat("connect to ", host, ", where it is allowed"));
    };
    const absl::flat_hash_set<absl::string_view> denied(now.deny_host().begin(),
                                                        now.deny_host().end());
    for (const std::string& host : piece.network().deny_host()) {
      if (!denied.contains(host)) add(host);
    }
    if (asks && piece.network().unlisted_host() == v1::DENY) {
      add("an unlisted host");
    }
    return absl::OkStatus();
  }

  // A default verdict gives way to `may_run`, where a rule did not.
  std::optional<std::string> StartedByOthers(
      const std::vector<Command>& samples) const {
    const auto granting = std::ranges::find_if(
        new_.all(),
        [](const auto& rule) { return !rule.settings->may_run().empty(); });
    if (granting == new_.all().end()) return std::nullopt;
    for (const Command& command : samples) {
      if (command.JudgedBy(before_).reason == v1::MATCHED_RULE &&
          command.JudgedBy(new_).reason == v1::NO_MATCHING_RULE) {
        return absl::StrCat(command.Line(), ", started under a rule's may_run");
      }
    }
    return std::nullopt;
  }

  // Whether anything in the new policy could let the program through.
  bool MayPermit(const v1::Rule& piece) const {
    return new_.default_verdict() < piece.verdict() ||
           std::ranges::any_of(
               new_.all(),
               [&](const CompiledRule& rule) {
                 return !rule.settings->may_run().empty() ||
                        (rule.settings->verdict() < piece.verdict() &&
                         MayShareProgram(*rule.settings, piece));
               });
  }

  static std::string Subject(const v1::Rule& piece) {
    return absl::StrCat(piece.program(0), piece.subcommand().empty() ? "" : " ",
                        piece.subcommand().empty() ? "" : piece.subcommand(0));
  }

  void Add(const std::string& origin, std::string change, std::string example) {
    if (said_.emplace(origin, change).second) {
      found_.push_back({origin, std::move(change), std::move(example)});
    }
  }

  const RuleSet& old_;
  const RuleSet& new_;
  const v1::NetworkPolicy& network_;
  // All the old layers, which decide what an example got before.
  const RuleSet& before_;
  const RuleSet* const old_layers_[1];
  RuleIndex old_index_;
  RuleIndex new_index_;
  absl::flat_hash_set<std::string> old_rules_;
  absl::flat_hash_set<std::string> new_rules_;
  absl::flat_hash_map<std::string, std::vector<const v1::Rule*>> by_program_;
  absl::flat_hash_set<std::pair<std::string, std::string>> said_;
  int pieces_ = 0;
  std::vector<Widening>& found_;
};

}  // namespace

absl::Status AddRuleWidenings(const Policy& before, const Policy& after,
                              std::vector<Widening>& found) {
  // The new policy is within the old if it is within each of the old layers.
  absl::flat_hash_set<std::string> kept;
  for (const RuleSet* layer : after.rules().layers()) {
    kept.insert(EssenceOfLayer(*layer));
  }
  for (const RuleSet* layer : before.rules().layers()) {
    if (kept.contains(EssenceOfLayer(*layer))) continue;
    RETURN_IF_ERROR(RuleDiff(*layer, before, after, found).Run());
  }
  return absl::OkStatus();
}

}  // namespace bailiff::authoring
