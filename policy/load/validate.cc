#include "policy/load/validate.h"

#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/utf8.h"
#include "google/protobuf/unknown_field_set.h"
#include "policy/glob/glob.h"
#include "policy/load/ceilings/grant_cover.h"
#include "policy/load/spelling.h"
#include "policy/load/value_checks.h"
#include "policy/network/credentials.h"
#include "policy/network/request_pattern.h"
#include "policy/rules/cover.h"
#include "policy/rules/example.h"
#include "policy/rules/pattern.h"

namespace bailiff::loading {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

std::string FaultInText(const FieldDescriptor& field, const std::string& text) {
  const TextCheck check = TextCheckFor(field.full_name());
  std::string fault;
  if (!IsValidUtf8(text)) {
    fault = "is not valid UTF-8";
  } else if (absl::StrContains(text, '\0') && field.name() != "argv_match") {
    fault = "has a NUL byte";
  } else if (text.empty()) {
    if (field.is_repeated() || check != nullptr) fault = "is empty";
  } else if (check != nullptr) {
    fault = check(text);
  }
  if (fault.empty()) return fault;
  return absl::StrCat(field.name(), " ", Quoted(text), " ", fault);
}

std::string FaultInNumber(const FieldDescriptor& field, uint64_t number) {
  std::string fault = NumberCheckFor(field.full_name())(number);
  if (fault.empty()) return fault;
  return absl::StrCat(field.name(), " ", number, " ", fault);
}

std::string FaultInEnum(const FieldDescriptor& field, int number) {
  const auto* value = field.enum_type()->FindValueByNumber(number);
  if (value != nullptr && number != 0) return "";
  return UnknownValueMessage(field, value == nullptr
                                        ? absl::StrCat(number)
                                        : std::string(value->name()));
}

std::string FaultIn(const Message& message, const FieldDescriptor& field,
                    int index) {
  const auto& in = *message.GetReflection();
  const bool list = field.is_repeated();
  switch (field.cpp_type()) {
    case FieldDescriptor::CPPTYPE_STRING:
      return FaultInText(field,
                         list ? in.GetRepeatedString(message, &field, index)
                              : in.GetString(message, &field));
    case FieldDescriptor::CPPTYPE_UINT32:
      return FaultInNumber(field,
                           list ? in.GetRepeatedUInt32(message, &field, index)
                                : in.GetUInt32(message, &field));
    case FieldDescriptor::CPPTYPE_UINT64:
      return FaultInNumber(field,
                           list ? in.GetRepeatedUInt64(message, &field, index)
                                : in.GetUInt64(message, &field));
    case FieldDescriptor::CPPTYPE_ENUM:
      return FaultInEnum(field,
                         list ? in.GetRepeatedEnumValue(message, &field, index)
                              : in.GetEnumValue(message, &field));
    default:
      return "";
  }
}

// Checks each value by itself, at any depth.
absl::Status ValidateValues(const Document& document, const Message& message) {
  const auto& in = *message.GetReflection();
  if (!in.GetUnknownFields(message).empty()) {
    return document.Error(
        {&message},
        absl::StrCat(message.GetDescriptor()->name(), " has the unknown field ",
                     in.GetUnknownFields(message).field(0).number(),
                     ", perhaps from a later release"));
  }
  std::vector<const FieldDescriptor*> fields;
  in.ListFields(message, &fields);
  // A map's key is checked even when it is left out.
  if (const FieldDescriptor* key = message.GetDescriptor()->map_key()) {
    fields.push_back(key);
  }
  for (const FieldDescriptor* field : fields) {
    const bool list = field->is_repeated();
    const int count = list ? in.FieldSize(message, field) : 1;
    for (int i = 0; i < count; ++i) {
      if (field->message_type() != nullptr) {
        RETURN_IF_ERROR(ValidateValues(
            document, list ? in.GetRepeatedMessage(message, field, i)
                           : in.GetMessage(message, field)));
      } else if (const std::string fault = FaultIn(message, *field, i);
                 !fault.empty()) {
        return document.Error({&message, field->number(), i}, fault);
      }
    }
  }
  return absl::OkStatus();
}

absl::Status ValidateNetwork(const Document& document,
                             const v1::NetworkPolicy& network) {
  if (network.unlisted_host() == v1::ALLOW) {
    return document.Error(
        {&network, v1::NetworkPolicy::kUnlistedHostFieldNumber},
        "unlisted_host is DENY or ASK; for every public host, write "
        "allow_host: \"*\"");
  }
  for (const v1::PortMapping& mapping : network.publish()) {
    if (mapping.inside() == 0) {
      return document.Error({&mapping},
                            "publish needs a port, such as inside: 8080");
    }
  }
  for (const v1::RequestRule& rule : network.allow_request()) {
    const absl::Status fault = ports::RequestPattern::Compile(rule).status();
    if (!fault.ok()) {
      return document.Error({&rule},
                            absl::StrCat("allow_request ", fault.message()));
    }
    // Whoever writes both means a limit, and would have none.
    for (const std::string& open : network.allow_host()) {
      if (std::ranges::all_of(rule.host(), std::bind_front(HostCovers, open))) {
        return document.Error(
            {&rule},
            absl::StrCat("allow_request limits nothing, since allow_host ",
                         Quoted(open),
                         " allows every request; remove one of them"));
      }
    }
  }
  for (const v1::Credential& credential : network.credential()) {
    const absl::Status fault = ports::ValidateCredential(credential);
    if (!fault.ok()) {
      return document.Error({&credential},
                            absl::StrCat("credential ", fault.message()));
    }
  }
  return absl::OkStatus();
}

// Returns the compiled size.
absl::StatusOr<int> ValidatePattern(const Document& document, Place place,
                                    const std::string& pattern,
                                    PatternBudget& budget) {
  const auto fail = [&](absl::string_view why) {
    return document.Error(
        place, absl::StrCat("the pattern ", Quoted(pattern), " ", why));
  };
  if (pattern.empty()) {
    if (!document.Has(place)) return 0;
    return fail(
        "would mean any arguments; for none, write argv_match: \"^$\", and "
        "for any, leave it out");
  }
  if (absl::StrContains(pattern, '\b')) {
    return fail("has a backspace; for a word boundary, write \\\\b");
  }
  const absl::StatusOr<int> size = matching::MeasureRegex(pattern);
  if (!size.ok()) {
    return fail(absl::StrCat(
        "is no RE2 regular expression: ", Quoted(size.status().message()),
        pattern[0] == '*' ? "; for any text, write .*" : ""));
  }
  budget.instructions -= *size;
  if (budget.instructions < 0) {
    return fail(absl::StrCat("takes the policy's patterns past the limit of ",
                             PatternBudget().instructions, " instructions"));
  }
  return *size;
}

// `pattern_size` is that of the rule's compiled patterns.
absl::Status ValidateExamples(const Document& document, const v1::Rule& rule,
                              int64_t pattern_size, PatternBudget& budget) {
  int64_t steps_per_byte = pattern_size;
  for (const auto* list : {&rule.program(), &rule.subcommand(),
                           &rule.forbid_flag(), &rule.require_flag(),
                           &rule.forbid_global_flag(), &rule.global_flag()}) {
    for (const std::string& item : *list) steps_per_byte += std::ssize(item);
  }
  const matching::ExampleChecker checker(rule);
  for (const bool must_match : {true, false}) {
    const auto& examples = must_match ? rule.matches() : rule.rejects();
    for (int i = 0; i < examples.size(); ++i) {
      const Place place = {&rule,
                           must_match ? v1::Rule::kMatchesFieldNumber
                                      : v1::Rule::kRejectsFieldNumber,
                           i};
      budget.example_steps -= steps_per_byte * std::ssize(examples[i]);
      if (budget.example_steps < 0) {
        return document.Error(place,
                              "there are too many examples for rules this "
                              "large; split the rule, or drop some");
      }
      const absl::Status checked = checker.Check(examples[i], must_match);
      if (!checked.ok()) return document.Error(place, checked.message());
    }
  }
  return absl::OkStatus();
}

// On any other program, `script` would silently restrict nothing.
bool NamesScriptRunner(const v1::Rule& rule) {
  constexpr absl::string_view kRunners[] = {
      "npm",         "npx",          "pnpm",         "pnpx",
      "yarn",        "yarnpkg",      "run-s",        "run-p",
      "npm-run-all", "npm-run-all2", "concurrently", "conc"};
  for (const std::string& program : rule.program()) {
    for (const absl::string_view runner : kRunners) {
      if (GlobMatches(program, runner)) return true;
    }
  }
  return false;
}

absl::Status ValidateRule(const Document& document, const v1::Rule& rule,
                          PatternBudget& budget) {
  const auto fail = [&](absl::string_view why) {
    return document.Error({&rule}, absl::StrCat("this rule ", why));
  };
  if (rule.program().empty()) {
    return fail("has no program; add program: \"NAME\", or \"*\" for all");
  }
  if (rule.verdict() == v1::VERDICT_UNSPECIFIED) {
    return fail("has no verdict; add verdict: ALLOW, ASK or DENY");
  }
  if (rule.verdict() == v1::DENY &&
      (!rule.may_run().empty() || rule.network().ByteSizeLong() != 0 ||
       rule.files().ByteSizeLong() != 0)) {
    return fail(
        "denies, so its may_run, network or files would never apply; move "
        "them to an ALLOW or ASK rule");
  }
  if (rule.approved() && rule.verdict() != v1::ALLOW) {
    return fail("is approved, which only an ALLOW rule can be");
  }
  if (!rule.path().empty() && rule.verdict() != v1::ALLOW) {
    return fail(
        "has a path, which a copy of the program would evade; only an ALLOW "
        "rule can have one");
  }
  if (rule.subcommand().empty() &&
      (!rule.global_flag().empty() || !rule.forbid_global_flag().empty())) {
    return fail("has global flags and no subcommand for them to come before");
  }
  if (matching::NamesScripts(rule) && !NamesScriptRunner(rule)) {
    return fail(
        "names scripts, which only npm, pnpm, yarn and their kin have; for "
        "another program, use subcommand or argv_match");
  }
  RETURN_IF_ERROR(ValidateNetwork(document, rule.network()));
  ASSIGN_OR_RETURN(
      const int each,
      ValidatePattern(document, {&rule, v1::Rule::kArgsMatchFieldNumber},
                      rule.args_match(), budget));
  ASSIGN_OR_RETURN(
      const int all,
      ValidatePattern(document, {&rule, v1::Rule::kArgvMatchFieldNumber},
                      rule.argv_match(), budget));
  return ValidateExamples(document, rule, each + all, budget);
}

}  // namespace

absl::Status ValidateVersion(const Document& document) {
  const v1::Policy& policy = document.settings();
  if (policy.version() == 1) return absl::OkStatus();
  return document.Error(
      {&policy, v1::Policy::kVersionFieldNumber},
      policy.has_version()
          ? absl::StrCat("this release reads only version: 1, not ",
                         policy.version())
          : "the policy has no version; add version: 1");
}

absl::Status Validate(Document& document, PatternBudget& budget) {
  v1::Policy& policy = document.settings();
  RETURN_IF_ERROR(ValidateVersion(document));
  RETURN_IF_ERROR(ValidateValues(document, policy));
  RETURN_IF_ERROR(ValidateNetwork(document, policy.network()));
  for (const v1::Rule& rule : policy.rule()) {
    RETURN_IF_ERROR(ValidateRule(document, rule, budget));
  }
  for (v1::Pin& pin : *policy.mutable_pin()) {
    if (pin.program().empty() || pin.sha256().empty()) {
      return document.Error({&pin}, "a pin needs a program and a sha256");
    }
    for (std::string& digest : *pin.mutable_sha256()) {
      absl::AsciiStrToLower(&digest);
    }
  }
  for (const v1::Install& install : policy.packages().install()) {
    if (install.program().empty() || install.registries().empty()) {
      return document.Error({&install},
                            "an install needs a program and registries");
    }
  }
  for (const v1::Wrapper& wrapper : policy.wrapper()) {
    if (wrapper.program().empty()) {
      return document.Error({&wrapper}, "a wrapper needs a program");
    }
  }
  return absl::OkStatus();
}

}  // namespace bailiff::loading
