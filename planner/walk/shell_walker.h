#ifndef BAILIFF_PLANNER_WALK_SHELL_WALKER_H_
#define BAILIFF_PLANNER_WALK_SHELL_WALKER_H_

#include <list>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/strings/string_view.h"
#include "planner/command_planner.h"
#include "planner/shell/expand.h"
#include "planner/shell/script.h"

namespace bailiff::planner {

// Whether the shell runs a command of this name itself.
bool IsBuiltin(absl::string_view name, shell::Dialect dialect);

// Plans everything that one shell does with a script, on every way through it.
class ShellWalker {
 public:
  ShellWalker(CommandPlanner& planner, shell::Dialect dialect)
      : planner_(planner),
        plan_(planner.plan()),
        variables_(planner.variables()),
        dialect_(dialect) {}

  void Run(const shell::Script& script, const Context& at);

 private:
  friend bool IsBuiltin(absl::string_view name, shell::Dialect dialect);

  // Where the shell may be after a command, by its status.
  struct Flow {
    explicit Flow(const Directories& both) : success(both), failure(both) {}
    Flow(Directories success, Directories failure)
        : success(std::move(success)), failure(std::move(failure)) {}

    Directories Either() const { return success.Join(failure); }
    Flow Join(const Flow& other) const {
      return {success.Join(other.success), failure.Join(other.failure)};
    }

    Directories success;
    Directories failure;
  };

  // One simple command, with its words expanded.
  struct Call {
    Words arguments() const { return words.subspan(1); }

    Context at;
    Words words;
    absl::string_view text;
    // It may fail before it runs.
    bool redirected = false;
    // It does not come through `command` or `builtin`.
    bool direct = true;
    StepId step = kNoStep;
  };

  struct Builtin {
    absl::string_view names;
    // Null if it neither starts nor assigns anything.
    Flow (ShellWalker::*walk)(const Call&) = nullptr;
    // Letters of options that make it unreadable. "*" is any argument.
    absl::string_view unreadable;
  };

  // Text that runs later than it is written: a function's body, or a trap's.
  struct Deferred {
    const shell::Script* script = nullptr;
    // Null for a trap, which is the whole script.
    const shell::Command* body = nullptr;
    Context at;
    // When it was last planned, and where if that made a difference.
    std::optional<int> planned_at;
    std::optional<Directories> planned_in;
    bool moves = false;
    bool active = false;
    bool recursed = false;
  };

  struct Function {
    // Every definition so far, since any may be the one in force.
    std::vector<Deferred*> bodies;
    // It is defined on every way that leads here.
    bool sure = false;
    bool ever_unset = false;
  };

  // shell_walker.cc: control flow.
  bool bash() const { return dialect_ == shell::Dialect::kBash; }
  Site SiteOf(const Context& at, absl::string_view source) const;
  static Context In(const Context& at, Directories directories);
  // Grows whenever something is learnt that changes the meaning of commands.
  int Knowledge() const { return learnt_ + variables_.changes(); }
  Flow WalkScript(const shell::Script& script, const Context& at);
  Flow Walk(const shell::Command& command, const Context& at);
  Flow WalkMaybe(const shell::Command& command, const Context& at);
  void WalkSubshell(const shell::Command& command, const Context& at);
  Flow WalkCompound(const shell::Command& command, const Context& at);
  Flow WalkAndOr(const shell::Command& command, const Context& at);
  Flow WalkIf(const shell::Command& command, const Context& at);
  Flow WalkCase(const shell::Command& command, const Context& at);
  Flow WalkFor(const shell::Command& command, const Context& at);
  Flow WalkLoop(const Context& at,
                absl::FunctionRef<Directories(const Context&)> round);
  Flow WalkSimple(const shell::Command& command, const Context& at);

  // walk_words.cc: expansions, assignments and redirections.
  shell::Surroundings surroundings();
  void Expand(const shell::Word& word, const Context& at,
              std::vector<shell::Value>& values);
  void WalkWord(const shell::Word& word, const Context& at);
  void WalkParameter(const shell::Part& part, const Context& at);
  void WalkArithmetic(const shell::Word& expression, const Context& at);
  void JudgeArithmetic(const shell::Word& expression, const Site& site);
  void JudgeReference(const shell::Value& name, const Site& site);
  void WalkTest(const shell::Command& command, const Context& at);
  void WalkAssignment(const shell::Assignment& assignment, const Context& at);
  void JudgeRedirection(const shell::Redirection& redirection,
                        const Context& at);
  void JudgeTarget(const shell::Redirection& redirection,
                   const shell::Value& target, const Context& at);

  // walk_functions.cc: functions and traps.
  void Define(const shell::Command& definition, const Context& at);
  void Undefine(absl::string_view name);
  // Functions defined since `mark`, an earlier `defined_.size()`, may not be.
  void Doubt(size_t mark);
  Flow CallFunction(const Function& function, const Call& call);
  Flow WalkDeferred(Deferred& deferred, const Context& at);
  Flow WalkTrap(const Call& call);
  void FinishDeferred();

  // walk_builtins.cc
  static const Builtin* FindBuiltin(absl::string_view name,
                                    shell::Dialect dialect);
  Flow Dispatch(const Call& call);
  Flow CallCommand(Call call);
  std::optional<Context> Inside(const Call& call);
  Flow WalkCommandBuiltin(const Call& call);
  Flow WalkExec(const Call& call);
  Flow WalkEval(const Call& call);
  Flow WalkSource(const Call& call);
  Flow WalkExit(const Call& call);
  void ExportAll();
  Flow WalkSet(const Call& call);
  Flow WalkShopt(const Call& call);
  Flow WalkCd(const Call& call);

  // walk_variable_builtins.cc
  void AssignTo(const shell::Value& name, const Call& call);
  Flow WalkRead(const Call& call);
  Flow WalkPrintf(const Call& call);
  Flow WalkTestBuiltin(const Call& call);
  Flow WalkLet(const Call& call);
  Flow WalkUnset(const Call& call);
  Flow WalkDeclare(const Call& call);
  void Declare(const shell::Value& operand, absl::string_view letters,
               const Call& call);

  CommandPlanner& planner_;
  PlanBuilder& plan_;
  VariableJudge& variables_;
  const shell::Dialect dialect_;
  // The script that is being walked.
  const shell::Script* script_ = nullptr;

  // Where `break`, `continue` or `return` may have been, where `cd` has led on
  // this line, and where it has led at all.
  std::optional<Directories> jumps_;
  std::optional<Directories> line_visits_;
  std::optional<Directories> visits_;
  int moves_ = 0;
  // A trap may change the folder at any moment.
  bool lost_ = false;

  std::map<absl::string_view, Function> functions_;
  std::list<Deferred> deferred_;
  // The functions that are sure, in the order in which they became so.
  std::vector<Function*> defined_;
  int learnt_ = 0;
  int doubts_ = 0;
  int call_depth_ = 0;
  bool exports_all_ = false;
};

}  // namespace bailiff::planner

#endif  // BAILIFF_PLANNER_WALK_SHELL_WALKER_H_
