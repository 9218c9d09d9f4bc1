// Functions and traps: text that runs later than it is written.

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "planner/walk/shell_walker.h"

namespace bailiff::planner {

void ShellWalker::Define(const shell::Command& definition, const Context& at) {
  const Site site = SiteOf(at, definition.source);
  if (bash() && definition.name == "command_not_found_handle") {
    plan_.LeaveToGuard(site, definition.name, "bash may call it anywhere");
  }
  if (bash() && exports_all_) {
    plan_.LeaveToGuard(site, definition.name, "other shells inherit it");
  }
  Function& function = functions_[definition.name];
  const shell::Command* body = &definition.children[0];
  if (!plan_.Spend(site, function.bodies.size() * sizeof(Deferred*))) return;
  if (std::ranges::none_of(function.bodies, [&](const Deferred* known) {
        return known->body == body;
      })) {
    Context inside = at;
    inside.site.parent =
        plan_.Add(v1::Step::SCRIPT, site, std::string(definition.name) + "()");
    plan_.step(inside.site.parent)
        .set_origin(absl::StrCat("function (line ", site.position.line, ")"));
    function.bodies.push_back(&deferred_.emplace_back(
        Deferred{.script = script_, .body = body, .at = std::move(inside)}));
    ++learnt_;
  }
  // Some builtins come before a function of their name, in some shells.
  if (function.sure || function.ever_unset ||
      IsBuiltin(definition.name, dialect_)) {
    return;
  }
  function.sure = true;
  defined_.push_back(&function);
}

void ShellWalker::Undefine(absl::string_view name) {
  const auto found = functions_.find(name);
  if (found == functions_.end() || found->second.ever_unset) return;
  found->second.ever_unset = true;
  found->second.sure = false;
  ++learnt_;
}

void ShellWalker::Doubt(size_t mark) {
  for (; defined_.size() > mark; defined_.pop_back(), ++doubts_) {
    defined_.back()->sure = false;
  }
}

ShellWalker::Flow ShellWalker::CallFunction(const Function& function,
                                            const Call& call) {
  plan_.Remark(
      plan_.Add(v1::Step::BUILTIN, call.at.site, call.text, call.words),
      "function");
  std::optional<Flow> flow;
  // A body may define the function again.
  for (Deferred* body : std::vector(function.bodies)) {
    // The steps go under the definition.
    Context at = call.at;
    at.site.parent = body->at.site.parent;
    const Flow end = WalkDeferred(*body, at);
    flow = flow ? flow->Join(end) : end;
  }
  return flow.value_or(Flow(call.at.directories));
}

ShellWalker::Flow ShellWalker::WalkDeferred(Deferred& deferred,
                                            const Context& at) {
  const Flow unmoved(at.directories);
  if (!plan_.Spend(at.site, sizeof(Deferred))) return unmoved;
  if (deferred.active) {
    deferred.recursed = true;
    return deferred.moves ? Flow(Directories()) : unmoved;
  }
  if (!deferred.moves && deferred.planned_at == Knowledge() + doubts_ &&
      (!deferred.planned_in || deferred.planned_in->Covers(at.directories))) {
    if (deferred.planned_in) planner_.UseDirectories(at);
    return unmoved;
  }

  const int uses = planner_.directory_uses();
  const int moves = moves_;
  const int knowledge = Knowledge();
  const bool known_to_move = deferred.moves;
  const size_t mark = defined_.size();
  deferred.planned_at = knowledge + doubts_;
  deferred.active = true;
  const std::optional<Directories> outer_jumps = std::exchange(jumps_, {});
  const shell::Script* outer = std::exchange(script_, deferred.script);
  // A trap's `return` may have no function to leave.
  const int depth = std::exchange(
      call_depth_, deferred.body != nullptr ? call_depth_ + 1 : 0);
  Context inside = at;
  // A compound command counts its own level.
  if (deferred.body == nullptr || !bash()) plan_.Descend(inside.site, "...");
  Flow flow = deferred.body != nullptr ? Walk(*deferred.body, inside)
                                       : WalkScript(*script_, inside);
  call_depth_ = depth;
  script_ = outer;
  if (jumps_) flow = flow.Join(Flow(*jumps_));
  Accumulate(jumps_, outer_jumps);
  deferred.active = false;
  Doubt(mark);

  deferred.moves |= moves != moves_;
  deferred.planned_in.reset();
  if (uses != planner_.directory_uses()) deferred.planned_in = at.directories;
  // The inner calls were taken to be like this one. If they are not, again.
  if (std::exchange(deferred.recursed, false) &&
      (knowledge != Knowledge() ||
       (deferred.moves && (!known_to_move || at.directories.known())))) {
    ++doubts_;
    return WalkDeferred(deferred, deferred.moves ? In(at, {}) : at);
  }
  return deferred.moves ? flow : unmoved;
}

ShellWalker::Flow ShellWalker::WalkTrap(const Call& call) {
  const Flow unmoved(call.at.directories);
  Words arguments = call.arguments();
  if (!arguments.empty() && arguments[0].Is("--")) {
    arguments = arguments.subspan(1);
  } else if (!arguments.empty() &&
             (arguments[0].Is("-p") || arguments[0].Is("-l"))) {
    return unmoved;
  }
  if (arguments.empty()) return unmoved;
  const shell::Value& action = arguments[0];
  if (action.dynamic) {
    plan_.LeaveToGuard(call.step, call.at.site,
                       "the trap's text is known only at run time");
    return unmoved;
  }
  if (arguments.size() == 1 || action.Is("-") || shell::IsDigits(action.text)) {
    return unmoved;
  }
  Context inside = call.at;
  inside.site.parent = call.step;
  Deferred& trap = deferred_.emplace_back(
      Deferred{.script = &planner_.Parse(action.text, dialect_), .at = inside});
  const bool at_exit =
      std::ranges::all_of(arguments.subspan(1), [](const shell::Value& signal) {
        return signal.Is("EXIT") || signal.Is("0");
      });
  // It may call functions that are defined further down. If the shell ends
  // before it gets there, the guard sees what starts in their place.
  if (at_exit && plan_.guarded()) return unmoved;
  const std::optional<Directories> jumps = jumps_;
  WalkDeferred(trap, inside);
  jumps_ = jumps;
  if (trap.moves && !at_exit && !std::exchange(lost_, true)) ++learnt_;
  return unmoved;
}

// Traps run wherever the shell has been, and a function that nothing is seen to
// call is judged all the same.
void ShellWalker::FinishDeferred() {
  for (Deferred& deferred : deferred_) {
    if (plan_.stopped()) return;
    if (deferred.body != nullptr && deferred.planned_at) continue;
    Context at = deferred.at;
    if (deferred.body == nullptr && visits_) {
      at.directories = at.directories.Join(*visits_);
    }
    WalkDeferred(deferred, at);
  }
}

}  // namespace bailiff::planner
