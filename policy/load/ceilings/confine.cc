// What a ceiling does to each setting of a policy under it.

#include <algorithm>
#include <cstdint>
#include <memory>
#include <set>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "policy/glob/glob.h"
#include "policy/load/ceilings/ceiling.h"
#include "policy/load/ceilings/cover_index.h"
#include "policy/load/ceilings/field_bounds.h"
#include "policy/load/ceilings/grant_cover.h"
#include "policy/load/settings.h"
#include "policy/rules/cover.h"

namespace bailiff::loading {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

// A copy in which what is left out is written as what it means.
v1::Policy SpelledOut(const v1::Policy& policy) {
  v1::Policy full = policy;
  full.clear_rule();
  FillDefaults(full);
  if (!full.has_file_change_verdict()) full.set_file_change_verdict(v1::ALLOW);
  if (!full.network().has_unlisted_host()) {
    full.mutable_network()->set_unlisted_host(v1::DENY);
  }
  if (full.shell().allow().empty()) {
    for (const char* name : {"bash", "sh", "cmd", "powershell", "pwsh"}) {
      full.mutable_shell()->add_allow(name);
    }
  }
  return full;
}

// Gives `bound` those of the wanted requests and credentials that it covers.
void AddCoveredRequests(const v1::NetworkPolicy& wanted,
                        v1::NetworkPolicy& bound) {
  const v1::NetworkPolicy given = bound;
  v1::RequestRule open;
  *open.mutable_host() = given.allow_host();
  for (const v1::RequestRule& rule : wanted.allow_request()) {
    const auto covers = [&](const v1::RequestRule& wide) {
      return !wide.host().empty() && RequestsCover(wide, rule);
    };
    if (covers(open) || std::ranges::any_of(given.allow_request(), covers)) {
      *bound.add_allow_request() = rule;
    }
  }
  for (const v1::Credential& credential : wanted.credential()) {
    if (std::ranges::any_of(given.credential(), [&](const auto& wide) {
          return CredentialCovers(wide, credential);
        })) {
      *bound.add_credential() = credential;
    }
  }
}

// The same for a ceiling, with the lesser grants that its greater ones imply.
v1::Policy WithImplied(v1::Policy bound, const v1::NetworkPolicy& wanted) {
  v1::FilePolicy& files = *bound.mutable_files();
  files.mutable_read()->MergeFrom(files.write());
  files.add_read(".");
  if (!files.read_only_workspace()) files.add_write(".");
  v1::NetworkPolicy& network = *bound.mutable_network();
  if (network.share_host_network()) {
    // The whole network is no leave to send the host's secrets.
    v1::NetworkPolicy implied = wanted;
    implied.clear_credential();
    network.MergeFrom(implied);
    network.set_share_host_network(true);
  }
  AddCoveredRequests(wanted, network);
  if (std::ranges::count(network.allow_host(), "*") > 0) {
    network.set_unlisted_host(v1::ASK);
  }
  return bound;
}

// One field of the same block in the policy and in the ceiling.
class FieldPair {
 public:
  // `full` is `own` spelled out.
  FieldPair(const FieldDescriptor& field, std::string path, Message& own,
            const Message& full, const Message& bound,
            std::vector<Excess>& found)
      : field_(field),
        in_(*own.GetReflection()),
        path_(std::move(path)),
        own_(own),
        full_(full),
        bound_(bound),
        found_(found) {}

  void KeepCovered(decltype(FieldBound::covers) covers) {
    const absl::flat_hash_set<std::string> given = Entries(bound_);
    CoverIndex wider(covers);
    for (int i = 0; covers != nullptr && i < Size(bound_); ++i) {
      wider.Add(in_.GetRepeatedString(bound_, &field_, i));
    }
    const auto is_covered = [&](int index) {
      return given.contains(ValueText(own_, field_, index)) ||
             (covers != nullptr &&
              wider.Covers(in_.GetRepeatedString(own_, &field_, index)));
    };
    int kept = 0;
    for (int i = 0; i < Size(own_); ++i) {
      if (is_covered(i)) {
        in_.SwapElements(&own_, &field_, i, kept++);
      } else {
        found_.push_back({{path_, ValueText(own_, field_, i)}});
      }
    }
    while (Size(own_) > kept) in_.RemoveLast(&own_, &field_);
  }

  void AddLacking() {
    const absl::flat_hash_set<std::string> held = Entries(own_);
    for (int i = 0; i < Size(bound_); ++i) {
      std::string text = ValueText(bound_, field_, i);
      if (held.contains(text)) continue;
      found_.push_back({{path_, std::move(text)}, /*lacking=*/true});
      Append(i);
    }
  }

  void TakeCeilings() {
    if (field_.is_repeated()) {
      KeepCovered(nullptr);
      AddLacking();
      // A list's order may count.
      CopyFromBound();
    } else if (ValueText(full_, field_) != ValueText(bound_, field_)) {
      Replace();
    }
  }

  void TakeStricter(Bounding bounding) {
    const uint64_t own = RankOf(full_, field_, bounding);
    const uint64_t bound = RankOf(bound_, field_, bounding);
    if (bounding == Bounding::kHigher ? own < bound : own > bound) Replace();
  }

 private:
  int Size(const Message& message) const {
    return in_.FieldSize(message, &field_);
  }

  absl::flat_hash_set<std::string> Entries(const Message& message) const {
    absl::flat_hash_set<std::string> entries;
    for (int i = 0; i < Size(message); ++i) {
      entries.insert(ValueText(message, field_, i));
    }
    return entries;
  }

  void Append(int index) {
    if (field_.message_type() != nullptr) {
      in_.AddMessage(&own_, &field_)
          ->CopyFrom(in_.GetRepeatedMessage(bound_, &field_, index));
    } else if (field_.enum_type() != nullptr) {
      in_.AddEnumValue(&own_, &field_,
                       in_.GetRepeatedEnumValue(bound_, &field_, index));
    } else if (field_.cpp_type() == FieldDescriptor::CPPTYPE_STRING) {
      in_.AddString(&own_, &field_,
                    in_.GetRepeatedString(bound_, &field_, index));
    }
  }

  void Replace() {
    const bool written = in_.HasField(full_, &field_) ||
                         field_.cpp_type() == FieldDescriptor::CPPTYPE_BOOL;
    found_.push_back(
        written ? Excess{{path_, ValueText(full_, field_)},
                         /*lacking=*/false,
                         ValueText(bound_, field_)}
                : Excess{{path_, ValueText(bound_, field_)}, /*lacking=*/true});
    CopyFromBound();
  }

  void CopyFromBound() {
    const std::unique_ptr<Message> copy(bound_.New());
    copy->CopyFrom(bound_);
    in_.SwapFields(&own_, copy.get(), {&field_});
  }

  const FieldDescriptor& field_;
  const google::protobuf::Reflection& in_;
  const std::string path_;
  Message& own_;
  const Message& full_;
  const Message& bound_;
  std::vector<Excess>& found_;
};

// A rule's paths are looked up anew for each run, past the check on where they
// lead, so in `of_rule` only the same text covers one.
void ConfineBlock(Message& own, const Message& full, const Message& bound,
                  const std::string& prefix, bool of_rule,
                  std::vector<Excess>& found) {
  const auto& in = *own.GetReflection();
  for (int i = 0; i < own.GetDescriptor()->field_count(); ++i) {
    const FieldDescriptor& field = *own.GetDescriptor()->field(i);
    const std::string path = absl::StrCat(prefix, field.name());
    if (of_rule && !field.is_repeated() && !in.HasField(own, &field)) continue;
    if (field.message_type() != nullptr && !field.is_repeated()) {
      Message& block = *in.MutableMessage(&own, &field);
      ConfineBlock(block, in.GetMessage(full, &field),
                   in.GetMessage(bound, &field), path + ".", of_rule, found);
      if (block.ByteSizeLong() == 0) in.ClearField(&own, &field);
      continue;
    }
    const FieldBound how = BoundOfField(path);
    FieldPair pair(field, path, own, full, bound, found);
    if (how.bounding == Bounding::kCovered) {
      pair.KeepCovered(of_rule && how.covers == PathCovers ? nullptr
                                                           : how.covers);
    } else if (how.bounding == Bounding::kBoth) {
      if (!of_rule) pair.AddLacking();
    } else if (how.bounding == Bounding::kCeilings) {
      of_rule&& field.is_repeated() ? pair.KeepCovered(nullptr)
                                    : pair.TakeCeilings();
    } else if (how.bounding != Bounding::kElsewhere) {
      pair.TakeStricter(how.bounding);
    }
  }
}

// A rule may grant what the ceiling gives to all, or to the same commands.
void ConfineRules(const v1::Policy& bound, v1::Policy& policy,
                  std::vector<Excess>& found) {
  const v1::Policy for_all = SpelledOut(bound);
  absl::flat_hash_set<std::string> same;
  // The numbers of the rules that grant, by program. Globs are under "".
  absl::flat_hash_map<absl::string_view, std::set<int>> granting;
  for (int i = 0; i < bound.rule_size(); ++i) {
    if (!matching::HasGrants(bound.rule(i))) continue;
    same.insert(bound.rule(i).SerializeAsString());
    for (const absl::string_view name : bound.rule(i).program()) {
      granting[IsGlob(name) ? "" : name].insert(i);
    }
  }
  for (int i = 0; i < policy.rule_size(); ++i) {
    v1::Rule& rule = *policy.mutable_rule(i);
    if (!matching::HasGrants(rule) || same.contains(rule.SerializeAsString()))
      continue;
    v1::Policy given = for_all;
    std::set<int> candidates = granting[""];
    const std::set<int>& named = granting[rule.program(0)];
    candidates.insert(named.begin(), named.end());
    for (const int number : candidates) {
      const v1::Rule& above = bound.rule(number);
      if (above.verdict() == rule.verdict() &&
          matching::RuleCoversRule(above, rule)) {
        given.MergeFrom(GrantsOf(above));
      }
    }
    v1::Policy grants = GrantsOf(rule);
    const size_t before = found.size();
    ConfineBlock(grants, GrantsOf(rule),
                 WithImplied(std::move(given), rule.network()), "",
                 /*of_rule=*/true, found);
    if (found.size() == before) continue;
    for (size_t k = before; k < found.size(); ++k) found[k].rule = i;
    *rule.mutable_network() = grants.network();
    *rule.mutable_files()->mutable_read() = grants.files().read();
    *rule.mutable_files()->mutable_write() = grants.files().write();
  }
}

void ConfineShells(const v1::ShellPolicy& bound, const v1::ShellPolicy& full,
                   v1::Policy& policy, std::vector<Excess>& found) {
  v1::ShellPolicy kept;
  for (const std::string& name : full.allow()) {
    if (std::ranges::count(bound.allow(), name) > 0) {
      kept.add_allow(name);
    } else {
      found.push_back({{"shell.allow", Literal(name)}});
    }
  }
  if (kept.allow().empty()) *kept.mutable_allow() = bound.allow();
  const std::string usual =
      full.has_default_shell() ? full.default_shell() : "bash";
  const bool stays = std::ranges::count(kept.allow(), usual) > 0;
  if (stays && std::ranges::equal(kept.allow(), full.allow())) return;
  if (!stays && full.has_default_shell()) {
    found.push_back({{"shell.default_shell", Literal(usual)}});
  }
  kept.set_default_shell(stays ? usual : kept.allow(0));
  *policy.mutable_shell() = kept;
}

void ImposeVariables(const v1::EnvironmentPolicy& bound, v1::Policy& policy,
                     std::vector<Excess>& found) {
  for (const auto& [name, value] : bound.set()) {
    const auto [own, lacking] =
        policy.mutable_env()->mutable_set()->insert({name, value});
    if (!lacking && own->second == value) continue;
    found.push_back(
        {{"env.set", absl::StrCat("{ key: ", Literal(name),
                                  " value: ", Literal(own->second), " }")},
         lacking,
         lacking ? "" : Literal(value)});
    own->second = value;
  }
}

// Of "*" under a ceiling with two hosts, those two are left.
void AddNarrowerHosts(const v1::NetworkPolicy& bound,
                      const v1::NetworkPolicy& wanted, v1::Policy& policy) {
  CoverIndex asked(HostCovers);
  CoverIndex kept(HostCovers);
  for (const std::string& host : wanted.allow_host()) asked.Add(host);
  for (const std::string& host : policy.network().allow_host()) kept.Add(host);
  for (const std::string& host : bound.allow_host()) {
    if (asked.Covers(host) && !kept.Covers(host)) {
      kept.Add(host);
      policy.mutable_network()->add_allow_host(host);
    }
  }
  for (v1::RequestRule rule : bound.allow_request()) {
    auto& hosts = *rule.mutable_host();
    hosts.erase(std::remove_if(hosts.begin(), hosts.end(),
                               [&](const std::string& host) {
                                 return !asked.Covers(host) ||
                                        kept.Covers(host);
                               }),
                hosts.end());
    if (!hosts.empty() &&
        std::ranges::none_of(
            policy.network().allow_request(),
            [&](const auto& own) { return RequestsCover(own, rule); })) {
      *policy.mutable_network()->add_allow_request() = std::move(rule);
    }
  }
}

}  // namespace

std::vector<Excess> Confine(const v1::Policy& bound, v1::Policy& policy) {
  std::vector<Excess> found;
  const v1::Policy full = SpelledOut(policy);
  const v1::Policy given = WithImplied(SpelledOut(bound), full.network());
  ConfineBlock(policy, full, given, "", /*of_rule=*/false, found);
  AddNarrowerHosts(bound.network(), full.network(), policy);
  ConfineShells(given.shell(), full.shell(), policy, found);
  ImposeVariables(bound.env(), policy, found);
  ConfineRules(bound, policy, found);
  return found;
}

}  // namespace bailiff::loading
