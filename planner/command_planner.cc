#include "planner/command_planner.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/path.h"
#include "base/utf8.h"
#include "base/words/words.h"
#include "planner/launch.h"
#include "planner/scripts/manifest.h"
#include "planner/walk/shell_walker.h"

namespace bailiff::planner {
namespace {

// More than a step shows.
constexpr size_t kMaxShownBytes = 4096;

bool NeedsNoQuotes(char c) {
  return absl::ascii_isalnum(c) || absl::StrContains("%+,-./:=@^_", c) ||
         static_cast<unsigned char>(c) >= 0x80;
}

// The last component of a path such as "$root"/bin/tool, if it is written out.
absl::string_view WrittenBaseName(const shell::Value& word) {
  if (word.word == nullptr || word.word->parts.empty()) return {};
  const shell::Part& last = word.word->parts.back();
  if (last.kind != shell::Part::Kind::kText ||
      !absl::StrContains(last.text, '/')) {
    return {};
  }
  const absl::string_view name = BaseName(last.text);
  return std::ranges::all_of(name, NeedsNoQuotes) ? name : "";
}

bool IsDependency(const Context& at, absl::string_view name) {
  const std::string scoped = absl::StrCat("@", name, "/cli");
  return std::ranges::any_of(at.manifests, [&](const scripts::Manifest* one) {
    return one->dependencies.contains(name) ||
           one->dependencies.contains(scoped);
  });
}

}  // namespace

std::string ShowWords(Words words) {
  std::string line;
  for (const shell::Value& word : words) {
    if (line.size() > kMaxShownBytes) break;
    if (!line.empty()) line += ' ';
    if ((word.dynamic && !word.has_placeholder) || word.text == "{}" ||
        (!word.text.empty() && std::ranges::all_of(word.text, NeedsNoQuotes))) {
      absl::StrAppend(&line, word.text);
    } else {
      line += SingleQuoted(word.text);
    }
  }
  return line;
}

absl::InlinedVector<Argument, 8> ArgumentsOf(Words words) {
  absl::InlinedVector<Argument, 8> arguments;
  for (const shell::Value& word : words.subspan(1)) {
    arguments.push_back({.text = word.text, .dynamic = word.dynamic});
  }
  return arguments;
}

std::optional<Program> CommandPlanner::PlanProgram(const Context& at,
                                                   Words words,
                                                   absl::string_view text) {
  const StepId id = plan_.Add(v1::Step::PROGRAM, at.site, text, words);
  if (plan_.stopped()) return std::nullopt;
  if (words[0].dynamic) {
    PlanUnknownProgram(id, at, words);
    return std::nullopt;
  }
  if (plan_.scope().platform().has_program_extensions)
    return PlanOnWindows(id, at, words);
  const absl::string_view word = words[0].text;
  const bool searched = !absl::StrContains(word, '/');
  std::vector<std::string> directories;
  if (!searched && !IsAbsolute(word)) directories = UseDirectories(at);
  Judged judged =
      JudgeProgram(id, at, words, directories.empty() ? "" : directories[0]);
  for (size_t i = 1; i < directories.size(); ++i) {
    Judged other = JudgeProgram(id, at, words, directories[i]);
    if (!judged.program) judged = std::move(other);
  }
  // The first program is started by the path that was found for it here.
  if (searched && !variables_.path_known() && at.site.parent != kNoStep) {
    plan_.LeaveToGuard(id, at.site, "PATH has changed");
  }

  PlanInside(id, at, words, BaseName(word),
             judged.program ? BaseName(judged.program->file.real_path) : "",
             judged.rules);
  return std::move(judged.program);
}

// Plans what the program starts, if either name is that of a wrapper, a shell
// or a package manager.
void CommandPlanner::PlanInside(StepId id, const Context& at, Words words,
                                absl::string_view name,
                                absl::string_view real_name,
                                std::span<const CompiledRule* const> rules) {
  for (const absl::string_view known : {name, real_name}) {
    const std::optional<Unwrapped> wrapped =
        Unwrap(known, words.subspan(1), plan_.scope().policy.settings(), texts_,
               plan_.scope().platform());
    const bool runs_scripts = ScriptExpander::Handles(known);
    if (!wrapped && !runs_scripts) {
      if (known == real_name) return;
      continue;
    }
    Context inside = at;
    inside.site.parent = id;
    if (!plan_.Descend(inside.site, plan_.step(id).text())) return;
    if (wrapped) PlanWrapped(id, inside, *wrapped, DialectOf(known, real_name));
    if (runs_scripts) PlanScripts(inside, known, words, rules);
    return;
  }
}

// A package's folders can be written, so the finder searches them every time.
// Within one plan, once for each name is enough.
std::optional<Program> CommandPlanner::Find(absl::string_view word,
                                            const Context& at,
                                            const std::string& directory) {
  const Scope& scope = plan_.scope();
  const auto find = [&] {
    return scope.programs.Find(
        word, directory.empty() ? scope.files.workspace() : directory,
        at.search_first, at.searcher);
  };
  // A search by extensions remembers nothing.
  if ((at.search_first.empty() && !scope.platform().has_program_extensions) ||
      !directory.empty())
    return find();
  const absl::string_view separator("\0", 1);
  const auto [known, added] = found_.try_emplace(
      absl::StrCat(static_cast<int>(at.searcher),
                   absl::StrJoin(at.search_first, separator), separator, word));
  if (added) known->second = find();
  return known->second;
}

void CommandPlanner::PlanUnknownProgram(StepId id, const Context& at,
                                        Words words) {
  if (const absl::string_view name = WrittenBaseName(words[0]); !name.empty()) {
    Ruling ruling = plan_.Judge(
        {.name = name, .writable = true, .arguments = ArgumentsOf(words)});
    if (ruling.rule != nullptr) plan_.Apply(id, ruling);
  }
  plan_.LeaveToGuard(id, at.site, "the program is known only at run time");
}

// `directory` is empty if the word does not depend on it, or it is not known.
CommandPlanner::Judged CommandPlanner::JudgeProgram(
    StepId id, const Context& at, Words words, const std::string& directory) {
  const Scope& scope = plan_.scope();
  const absl::string_view word = words[0].text;
  const bool searched = !absl::StrContains(word, '/');
  const bool placed = searched || IsAbsolute(word) || !directory.empty();
  Judged judged;
  if (placed) judged.program = Find(word, at, directory);
  const auto arguments = ArgumentsOf(words);
  Invocation invocation{
      .name = BaseName(word), .writable = !placed, .arguments = arguments};
  v1::PathAccess access;
  if (judged.program) {
    invocation.real_path = judged.program->file.real_path;
    invocation.real_name = BaseName(judged.program->file.real_path);
    invocation.writable = judged.program->file.writable;
  } else if (placed && !searched) {
    // Whatever comes to be there, a command will have put it there.
    access = scope.files.Explain(JoinPath(directory, word));
    invocation.real_path = access.path();
    invocation.writable =
        access.writable() || scope.files.InWritableArea(access.path());
  }
  Ruling ruling = plan_.Judge(invocation);
  if (!judged.program && searched && ruling.rule == nullptr &&
      ruling.verdict != v1::ALLOW && IsDependency(at, word)) {
    // An install will put it in node_modules/.bin.
    invocation.writable = true;
    ruling = plan_.Judge(invocation);
  }
  judged.rules = ruling.granting;
  plan_.Apply(id, ruling);
  if (!judged.program) {
    plan_.Remark(id, placed ? "not there yet" : "its folder is not known yet");
    return judged;
  }
  JudgeFound(id, *judged.program, words);
  return judged;
}

void CommandPlanner::JudgeFound(StepId id, const Program& program,
                                Words words) {
  plan_.step(id).set_program(ToValidUtf8(PathForUser(program.file.path)));
  JudgeInterpreters(id, program, words);
  if (auto mismatch = plan_.scope().programs.CheckPins(program)) {
    plan_.Refuse(id, v1::DENY, *std::move(mismatch));
  }
  Pin(program);
}

// A trusted script vouches for a trusted interpreter. Otherwise the script
// could be a way around the interpreter's own rules, or the other way round.
void CommandPlanner::JudgeInterpreters(StepId id, const Program& program,
                                       Words words) {
  for (const ProgramFile& interpreter : program.interpreters) {
    if (!interpreter.writable && !program.file.writable) continue;
    auto arguments = ArgumentsOf(words);
    arguments.insert(arguments.begin(), {.text = program.file.path});
    Ruling ruling = plan_.Judge({.name = BaseName(interpreter.path),
                                 .real_name = BaseName(interpreter.real_path),
                                 .writable = interpreter.writable,
                                 .arguments = arguments,
                                 .real_path = interpreter.real_path});
    if (ruling.verdict == v1::ALLOW) continue;
    ruling.granting.clear();
    if (ruling.rule != nullptr || !program.file.writable) {
      plan_.Apply(id, ruling);
    }
  }
}

void CommandPlanner::PlanWrapped(StepId id, const Context& inside,
                                 const Unwrapped& wrapped,
                                 std::optional<shell::Dialect> dialect) {
  const Site& site = inside.site;
  if (!wrapped.unreadable.empty())
    plan_.Unreadable(id, site, wrapped.unreadable);
  if (!wrapped.uncertain.empty())
    plan_.LeaveToGuard(id, site, wrapped.uncertain);
  if (wrapped.clears_environment) variables_.RemoveAll(site, "-i");
  for (const absl::string_view name : wrapped.removals) {
    variables_.Remove(site, name, name);
  }
  for (const shell::Value& assignment : wrapped.assignments) {
    variables_.Assign(site, assignment);
  }
  if (const std::optional<shell::Value>& text = wrapped.text) {
    if (!dialect) {
      plan_.Unreadable(id, site, "the planner does not read this shell's text");
    } else if (!text->dynamic || text->has_placeholder) {
      PlanScript(inside, Parse(text->text, *dialect), *dialect);
    }
  }
  for (const WrappedCommand& command : wrapped.commands) {
    Context at = inside;
    at.cleared |= wrapped.clears_environment;
    if (command.directory) at.directories = Enter(inside, *command.directory);
    PlanProgram(at, command.words, ShowWords(command.words));
  }
}

Directories CommandPlanner::Enter(const Context& at,
                                  const shell::Value& directory) const {
  if (directory.dynamic || !at.directories.known()) return {};
  std::vector<Directories::Entry> entries;
  for (const std::string& path : at.directories.Paths()) {
    const std::optional<std::string> entered =
        plan_.scope().platform().has_msys_bash ? BashPath(path, directory.text)
                                               : JoinPath(path, directory.text);
    if (!entered) return {};
    entries.push_back({plan_.scope().files.Explain(*entered).path()});
  }
  return Directories(std::move(entries));
}

void CommandPlanner::PlanScript(const Context& at, const shell::Script& script,
                                shell::Dialect dialect) {
  Context in_shell = at;
  in_shell.searcher = Searcher::kBash;
  ShellWalker(*this, dialect).Run(script, in_shell);
}

void CommandPlanner::Finish() {
  variables_.Finish();
  redirections_.Finish();
}

const shell::Script& CommandPlanner::Parse(absl::string_view text,
                                           shell::Dialect dialect) {
  auto& [key, script] =
      *scripts_.try_emplace({std::string(text), dialect}).first;
  if (!script) script.emplace(key.first, dialect);
  return *script;
}

void CommandPlanner::Pin(const Program& program) {
  const auto pin = [&](const ProgramFile& file) {
    if (file.writable || !pinned_.insert(file.path).second) return;
    internal::PinnedFile& pinned = *launch_.add_pins();
    pinned.set_path(file.path);
    pinned.set_device(file.info.id.device);
    pinned.set_inode(file.info.id.inode);
    pinned.set_changed_ns(file.info.changed_ns);
  };
  pin(program.file);
  std::ranges::for_each(program.interpreters, pin);
}

std::vector<std::string> CommandPlanner::UseDirectories(const Context& at) {
  if (at.directories.known()) ++directory_uses_;
  return at.directories.Paths();
}

}  // namespace bailiff::planner
