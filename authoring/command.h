#ifndef BAILIFF_AUTHORING_COMMAND_H_
#define BAILIFF_AUTHORING_COMMAND_H_

#include <optional>
#include <string>
#include <vector>

#include "bailiff/v1/plan.pb.h"
#include "bailiff/v1/result.pb.h"
#include "policy/rules/rule_set.h"
#include "policy/scope/scope.h"

namespace bailiff::authoring {

// A program and its arguments, as rules see them.
struct Command {
  // Empty for a step that no rule judges, or whose program is not known yet.
  static std::optional<Command> OfStep(const Scope& scope,
                                       const v1::Step& step);
  // For an exec that the guard asks about.
  static Command OfAttempt(const Scope& scope, const v1::Violation& attempt);

  Ruling JudgedBy(const RuleSet& rules) const;
  // With "./" before a program that is writable.
  std::string Line() const;

  // An ALLOW rule for the program with any arguments. Empty if a policy cannot
  // name it without naming other programs of the host.
  std::optional<v1::Rule> ProgramRule() const;
  // An `argv_match` for these arguments. Empty if nothing is known of them.
  std::string ArgumentsPattern() const;

  std::string name;
  std::vector<std::string> arguments;
  bool writable = false;
  // More arguments follow that are known only at run time.
  bool open_ended = false;
  // No such program is there yet.
  bool missing = false;
  // If `open_ended`, the arguments that follow the last unknown one.
  std::vector<std::string> ending;
  // As in Invocation.
  bool folded = false;
  // As a rule's `path` would have it. Empty if the file was not found.
  std::string path;
};

// The variable that a refused step sets, if `env.allow_set` would allow it.
std::optional<std::string> RefusedVariable(const v1::Step& step);

}  // namespace bailiff::authoring

#endif  // BAILIFF_AUTHORING_COMMAND_H_
