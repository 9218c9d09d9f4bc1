#include "planner/walk/shell_walker.h"

#include <algorithm>

namespace bailiff::planner {

using shell::Command;

void ShellWalker::Run(const shell::Script& script, const Context& at) {
  WalkScript(script, at);
  FinishDeferred();
}

Site ShellWalker::SiteOf(const Context& at, absl::string_view source) const {
  return {at.site.parent, at.site.depth, script_->Locate(source)};
}

Context ShellWalker::In(const Context& at, Directories directories) {
  Context moved = at;
  moved.directories = std::move(directories);
  return moved;
}

ShellWalker::Flow ShellWalker::WalkScript(const shell::Script& script,
                                          const Context& at) {
  Flow flow(at.directories);
  const std::optional<shell::SyntaxError>& error = script.error();
  if (error && error->over_limit) plan_.Stop(at.site, error->text, error->why);
  if (!plan_.Spend(at.site, script.text().size())) return flow;
  const shell::Script* outer = std::exchange(script_, &script);
  for (const Command& line : script.lines()) {
    const Directories before = flow.Either();
    std::optional<Directories> earlier = std::exchange(line_visits_, {});
    const size_t mark = defined_.size();
    flow = Walk(line, In(at, before));
    // A failed expansion makes bash drop the rest of the line, and go on.
    if (!plan_.guarded()) {
      flow.failure = flow.failure.Join(before);
      if (line_visits_) flow.failure = flow.failure.Join(*line_visits_);
      const auto is_definition = [](const Command& command) {
        return command.kind == Command::Kind::kFunction;
      };
      const size_t sure =
          std::ranges::find_if_not(line.children, is_definition) -
          line.children.begin();
      if (bash()) Doubt(mark + sure);
    }
    Accumulate(line_visits_, earlier);
  }
  if (error) plan_.Unreadable(SiteOf(at, error->text), error->text, error->why);
  script_ = outer;
  return flow;
}

ShellWalker::Flow ShellWalker::Walk(const Command& command, const Context& at) {
  if (lost_ && at.directories.known()) return Walk(command, In(at, {}));
  Flow flow(at.directories);
  if (!plan_.Spend(at.site, sizeof(Command) / 8)) return flow;
  if (command.kind == Command::Kind::kSimple) {
    flow = WalkSimple(command, at);
  } else {
    for (const shell::Redirection& redirection : command.redirections) {
      WalkWord(*redirection.target, at);
      JudgeRedirection(redirection, at);
    }
    const size_t mark = defined_.size();
    flow = WalkCompound(command, at);
    if (!command.redirections.empty()) Doubt(mark);
  }
  // If a redirection fails, the command does not run.
  if (!command.redirections.empty() && !plan_.guarded()) {
    flow.failure = flow.failure.Join(at.directories);
  }
  if (command.negated) std::swap(flow.success, flow.failure);
  return flow;
}

// For a command that may not run.
ShellWalker::Flow ShellWalker::WalkMaybe(const Command& command,
                                         const Context& at) {
  const size_t mark = defined_.size();
  Flow flow = Walk(command, at);
  Doubt(mark);
  return flow;
}

void ShellWalker::WalkSubshell(const Command& command, const Context& at) {
  const std::optional<Directories> jumps = jumps_;
  const std::optional<Directories> line_visits = line_visits_;
  WalkMaybe(command, at);
  jumps_ = jumps;
  line_visits_ = line_visits;
}

ShellWalker::Flow ShellWalker::WalkCompound(const Command& command,
                                            const Context& outside) {
  using enum Command::Kind;
  Flow flow(outside.directories);
  Context at = outside;
  if (command.kind != kList && command.kind != kAndOr &&
      command.kind != kPipeline && command.kind != kBackground &&
      !plan_.Descend(at.site, command.source)) {
    return flow;
  }
  switch (command.kind) {
    case kSimple:
      break;
    case kList:
    case kGroup:
      for (const Command& child : command.children) {
        at.directories = flow.Either();
        flow = Walk(child, at);
      }
      break;
    case kCoprocess:
      variables_.MarkArray(command.name);
      for (const std::string& name :
           {std::string(command.name), std::string(command.name) + "_PID"}) {
        variables_.Assign(SiteOf(at, command.source), name, name, {}, {});
      }
      [[fallthrough]];
    case kPipeline:
    case kSubshell:
    case kBackground:
      for (const Command& child : command.children) WalkSubshell(child, at);
      break;
    case kAndOr:
      return WalkAndOr(command, at);
    case kIf:
      return WalkIf(command, at);
    case kCase:
      return WalkCase(command, at);
    case kFor:
      return WalkFor(command, at);
    case kWhile:
      return WalkLoop(at, [&](const Context& top) {
        const Directories tested = Walk(command.children[0], top).Either();
        return tested.Join(Walk(command.children[1], In(top, tested)).Either());
      });
    case kArithmeticFor:
      return WalkLoop(at, [&](const Context& top) {
        WalkArithmetic(command.words[0], top);
        return Walk(command.children[0], top).Either();
      });
    case kFunction:
      Define(command, outside);
      break;
    case kTest:
      WalkTest(command, at);
      break;
    case kArithmetic:
      WalkArithmetic(command.words[0], at);
      break;
  }
  return flow;
}

ShellWalker::Flow ShellWalker::WalkAndOr(const Command& command,
                                         const Context& at) {
  Flow flow = Walk(command.children[0], at);
  for (const Command& next : std::span(command.children).subspan(1)) {
    if (next.after_failure) {
      const Flow after = WalkMaybe(next, In(at, flow.failure));
      flow = {flow.success.Join(after.success), after.failure};
    } else {
      const Flow after = WalkMaybe(next, In(at, flow.success));
      flow = {after.success, flow.failure.Join(after.failure)};
    }
  }
  return flow;
}

ShellWalker::Flow ShellWalker::WalkIf(const Command& command,
                                      const Context& at) {
  const std::vector<Command>& parts = command.children;
  std::optional<Directories> ends;
  Directories otherwise = at.directories;
  for (size_t i = 0; i + 1 < parts.size(); i += 2) {
    const Flow tested = WalkMaybe(parts[i], In(at, otherwise));
    Accumulate(ends, WalkMaybe(parts[i + 1], In(at, tested.success)).Either());
    otherwise = tested.failure;
  }
  if (parts.size() % 2 == 1) {
    otherwise = WalkMaybe(parts.back(), In(at, otherwise)).Either();
  }
  Accumulate(ends, otherwise);
  return Flow(*ends);
}

ShellWalker::Flow ShellWalker::WalkCase(const Command& command,
                                        const Context& at) {
  Directories ends = at.directories;
  Directories entry = at.directories;
  for (const shell::Word& word : command.words) WalkWord(word, at);
  for (const Command& body : command.children) {
    const Directories end = WalkMaybe(body, In(at, entry)).Either();
    ends = ends.Join(end);
    if (body.falls_through) entry = entry.Join(end);
  }
  // After ;;& the later patterns are expanded wherever the body has led.
  if (!at.directories.Covers(entry)) {
    for (const shell::Word& word : command.words) WalkWord(word, In(at, entry));
  }
  return Flow(ends);
}

ShellWalker::Flow ShellWalker::WalkFor(const Command& command,
                                       const Context& at) {
  Origin origin;
  std::vector<shell::Value> values;
  for (const shell::Word& word : command.words) Expand(word, at, values);
  for (const shell::Value& value : values) origin.Add(Origin::OfValue(value));
  variables_.Assign(SiteOf(at, command.source), command.name, command.name,
                    std::nullopt, origin);
  return WalkLoop(at, [&](const Context& top) {
    return Walk(command.children[0], top).Either();
  });
}

// Plans the first round, and more until a round can begin no differently.
ShellWalker::Flow ShellWalker::WalkLoop(
    const Context& at, absl::FunctionRef<Directories(const Context&)> round) {
  const int moves = moves_;
  const std::optional<Directories> outer_jumps = std::exchange(jumps_, {});
  Directories top = at.directories.WithoutPrevious();
  for (bool again = true; again && !plan_.stopped();) {
    const int uses = planner_.directory_uses();
    const int knowledge = Knowledge();
    const size_t mark = defined_.size();
    std::optional<Directories> end = round(In(at, top));
    Doubt(mark);
    Accumulate(end, jumps_);
    again = knowledge != Knowledge();
    if (top.Covers(top.Join(*end))) continue;
    top = {};
    again |= uses != planner_.directory_uses();
  }
  // A jump may leave more than this loop.
  Accumulate(jumps_, outer_jumps);
  return Flow(moves == moves_ ? at.directories : top);
}

ShellWalker::Flow ShellWalker::WalkSimple(const Command& command,
                                          const Context& at) {
  std::vector<shell::Value> words;
  words.reserve(command.words.size());
  for (const shell::Word& word : command.words) Expand(word, at, words);
  for (const shell::Assignment& assignment : command.assignments) {
    if (!words.empty()) variables_.Export(assignment.name);
    // There it lasts for that call, and splits only what is read.
    if (assignment.name == "IFS" && !assignment.array && !words.empty() &&
        words[0].Is("read") && !functions_.contains("read") &&
        !assignment.elements[0].subscript) {
      WalkWord(assignment.elements[0].value, at);
    } else {
      WalkAssignment(assignment, at);
    }
  }
  for (const shell::Redirection& redirection : command.redirections) {
    WalkWord(*redirection.target, at);
  }
  Flow flow(at.directories);
  if (!words.empty()) {
    Call call{.at = at,
              .words = words,
              .text = command.source,
              .redirected = !command.redirections.empty()};
    call.at.site = SiteOf(at, command.source);
    flow = Dispatch(call);
  }
  for (const shell::Redirection& redirection : command.redirections) {
    JudgeRedirection(redirection, at);
  }
  return flow;
}

}  // namespace bailiff::planner
