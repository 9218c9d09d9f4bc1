#include "bailiff/policy.h"

#include <algorithm>
#include <array>
#include <limits>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "google/protobuf/arena.h"
#include "policy/load/ceilings/ceiling.h"
#include "policy/load/loader.h"
#include "policy/load/merged.pb.h"
#include "policy/load/settings.h"
#include "policy/profiles/dev.h"
#include "policy/profiles/everyday.h"
#include "policy/profiles/installs.h"
#include "policy/profiles/read_only.h"
#include "policy/rules/rule_set.h"

namespace bailiff {
namespace {

using google::protobuf::Arena;

std::array<loading::Profile, 4> Profiles() {
  return {{{"builtin:dev", DevProfile()},
           {"builtin:everyday", EverydayProfile()},
           {"builtin:installs", InstallsProfile()},
           {"builtin:read-only", ReadOnlyProfile()}}};
}

// Few large blocks: a profile is thousands of small strings.
google::protobuf::ArenaOptions LargeBlocks() {
  google::protobuf::ArenaOptions options;
  options.start_block_size = 16 << 10;
  options.max_block_size = 64 << 10;
  return options;
}

// The bulk of a policy, which its variants share.
struct SharedRules {
  Arena arena{LargeBlocks()};
  internal::MergedPolicy* merged =
      internal::MergedPolicy::default_instance().New(&arena);
  std::vector<std::string> source_files;
  std::vector<Policy> ceilings;
  std::optional<RuleSet> rules;
};

absl::Status Damaged() {
  return absl::InvalidArgumentError("the serialised policy is damaged");
}

absl::StatusOr<std::shared_ptr<SharedRules>> Unpack(absl::string_view bytes) {
  auto shared = std::make_shared<SharedRules>();
  internal::MergedPolicy& merged = *shared->merged;
  const auto complete = [](const v1::Rule& rule) {
    return !rule.program().empty() && rule.verdict() >= v1::ALLOW &&
           rule.verdict() <= v1::DENY;
  };
  if (bytes.size() > std::numeric_limits<int>::max() ||
      !merged.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())) ||
      merged.general().version() != 1 ||
      merged.origin_size() != merged.rule_size() ||
      !std::ranges::all_of(merged.rule(), complete)) {
    return Damaged();
  }
  shared->source_files.assign(merged.source_file().begin(),
                              merged.source_file().end());
  std::vector<CompiledRule> rules;
  rules.reserve(merged.rule_size());
  for (int i = 0; i < merged.rule_size(); ++i) {
    const v1::Rule& rule = merged.rule(i);
    rules.push_back({&rule, rule.id().empty() ? rule.program(0) : rule.id(),
                     merged.origin(i),
                     merged.rule_size() - i <= merged.narrowing_rules()});
  }
  std::vector<const RuleSet*> above;
  for (const internal::MergedPolicy& one : merged.ceiling()) {
    if (!one.ceiling().empty()) return Damaged();
    ASSIGN_OR_RETURN(Policy ceiling,
                     Policy::Deserialize(one.SerializeAsString()));
    above.push_back(&ceiling.rules());
    shared->ceilings.push_back(std::move(ceiling));
  }
  const v1::Policy& general = merged.general();
  shared->rules.emplace(
      std::move(rules),
      general.has_default_verdict() ? general.default_verdict() : v1::DENY,
      general.arguments(), RuleSet::Placement{above, merged.ceiling_name()});
  return shared;
}

// Every policy is made from its serialised form, so one that reaches another
// process cannot differ from the original.
absl::StatusOr<Policy> Adopt(
    const absl::StatusOr<internal::MergedPolicy>& merged) {
  RETURN_IF_ERROR(merged.status());
  return Policy::Deserialize(merged->SerializeAsString());
}

}  // namespace

struct Policy::Compiled {
  explicit Compiled(std::shared_ptr<SharedRules> rules)
      : shared(std::move(rules)) {
    *settings = shared->merged->general();
    // Only here, so that `Narrow` can tell a default from a choice.
    loading::FillDefaults(*settings);
    for (const Policy& ceiling : shared->ceilings) {
      settings->set_default_verdict(std::max(
          settings->default_verdict(), ceiling.settings().default_verdict()));
    }
    // Borrowed, not copied. A message on an arena frees none of its parts.
    for (v1::Rule& rule : *shared->merged->mutable_rule()) {
      settings->mutable_rule()->UnsafeArenaAddAllocated(&rule);
    }
  }

  std::shared_ptr<SharedRules> shared;
  Arena arena;
  v1::Policy* settings = v1::Policy::default_instance().New(&arena);
};

Policy::Policy(std::shared_ptr<const Compiled> compiled)
    : compiled_(std::move(compiled)) {}

absl::StatusOr<Policy> Policy::Load(const std::string& source) {
  if (!loading::NamesProfile(source)) {
    return Adopt(loading::LoadFile(source, Profiles()));
  }
  ASSIGN_OR_RETURN(const loading::Profile profile,
                   loading::FindProfile(Profiles(), source));
  return Deserialize(profile.bytes);
}

absl::StatusOr<Policy> Policy::Parse(absl::string_view text,
                                     const std::string& name) {
  return Adopt(loading::LoadText(text, name, Profiles()));
}

absl::StatusOr<Policy> Policy::FromProto(const v1::Policy& settings) {
  return Adopt(loading::LoadMessage(settings, Profiles()));
}

std::string Policy::Serialize() const {
  // Of two messages in a row, the second's single values win.
  internal::MergedPolicy change;
  change.mutable_general()->mutable_sandbox()->set_minimum(
      settings().sandbox().minimum());
  return compiled_->shared->merged->SerializeAsString() +
         change.SerializeAsString();
}

absl::StatusOr<Policy> Policy::Deserialize(absl::string_view bytes) {
  ASSIGN_OR_RETURN(std::shared_ptr<SharedRules> shared, Unpack(bytes));
  return Policy(std::make_shared<Compiled>(std::move(shared)));
}

absl::StatusOr<Policy> Policy::Narrow(const v1::Policy& more,
                                      const std::string& name) const {
  ASSIGN_OR_RETURN(internal::MergedPolicy merged,
                   loading::LoadOnto(Serialize(), more, name, Profiles()));
  merged.set_narrowing_rules(merged.narrowing_rules() + merged.rule_size() -
                             settings().rule_size());
  return Adopt(merged);
}

absl::StatusOr<Policy> Policy::Under(const Policy& ceiling,
                                     const std::string& name) const {
  internal::MergedPolicy merged;
  internal::MergedPolicy above;
  if (!merged.ParseFromString(Serialize()) ||
      !above.ParseFromString(ceiling.Serialize())) {
    return Damaged();
  }
  RETURN_IF_ERROR(loading::AddCeiling(std::move(above), name, merged));
  loading::ApplyCeilings(merged);
  return Adopt(merged);
}

Policy Policy::WithMinimumLevel(v1::Level level) const {
  for (const Policy& ceiling : ceilings()) {
    level = std::max(level, ceiling.settings().sandbox().minimum());
  }
  auto changed = std::make_shared<Compiled>(compiled_->shared);
  changed->settings->mutable_sandbox()->set_minimum(level);
  return Policy(std::move(changed));
}

const v1::Policy& Policy::settings() const { return *compiled_->settings; }

const std::vector<std::string>& Policy::source_files() const {
  return compiled_->shared->source_files;
}

const RuleSet& Policy::rules() const { return *compiled_->shared->rules; }

const std::vector<Policy>& Policy::ceilings() const {
  return compiled_->shared->ceilings;
}

std::vector<std::string> Policy::Overruled() const {
  std::vector<std::string> lines;
  for (const internal::Written& one : compiled_->shared->merged->overruled()) {
    lines.push_back(absl::StrCat(one.origin(), ": ", one.setting()));
  }
  return lines;
}

}  // namespace bailiff
