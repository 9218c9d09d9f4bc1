// Compound commands, functions and coprocesses.

#include <algorithm>

#include "absl/strings/match.h"
#include "base/words/words.h"
#include "planner/shell/parser.h"

namespace bailiff::shell {

bool Parser::AtCompound() {
  return in_.Peek() == '(' ||
         HasWord("{ [[ case for if select until while", PeekKeyword());
}

void Parser::ParseCompound(Command& command) {
  const Nesting nesting(*this);
  if (in_.Peek() == '(') return ParseParentheses(command);
  if (!AtCompound()) return FailUnexpected();
  const char* opened = in_.at();
  const absl::string_view keyword = PeekKeyword();
  in_.Accept(keyword);
  if (keyword == "if") return ParseIf(command, opened);
  if (keyword == "case") return ParseCase(command, opened);
  if (keyword == "[[") return ParseTest(command, opened);
  if (keyword == "for" || keyword == "select") return ParseFor(command, opened);
  if (keyword == "{") {
    command.kind = Command::Kind::kGroup;
    command.children.push_back(ParseBody("}", opened));
    return;
  }
  command.kind = Command::Kind::kWhile;
  command.children.push_back(ParseBody("do", opened));
  command.children.push_back(ParseBody("done", opened));
}

Command Parser::ParseBody(absl::string_view closer, const char* opened) {
  Command body = ParseList();
  if (body.children.empty() && in_.Peek() != '\0') FailUnexpected();
  Expect(closer, opened);
  return body;
}

void Parser::ParseParentheses(Command& command) {
  const char* opened = in_.at();
  if (bash() && in_.Accept("((")) {
    command.kind = Command::Kind::kArithmetic;
    command.words.push_back(ParseDoubleParentheses(opened));
    return;
  }
  in_.Accept('(');
  command.kind = Command::Kind::kSubshell;
  command.children.push_back(ParseBody(")", opened));
}

void Parser::ParseIf(Command& command, const char* opened) {
  command.kind = Command::Kind::kIf;
  do {
    command.children.push_back(ParseBody("then", opened));
    command.children.push_back(ParseList());
  } while (AcceptKeyword("elif"));
  if (AcceptKeyword("else")) command.children.push_back(ParseList());
  Expect("fi", opened);
}

void Parser::ParseFor(Command& command, const char* opened) {
  SkipBlanks();
  if (bash() && in_.Accept("((")) {
    command.kind = Command::Kind::kArithmeticFor;
    command.words.push_back(ParseDoubleParentheses(opened));
  } else {
    command.kind = Command::Kind::kFor;
    command.name = ParseName();
    if (command.name.empty() || !EndsWord(in_.Peek())) {
      Fail("a loop needs a variable's name", opened);
    }
    SkipLines();
    if (AcceptKeyword("in")) {
      for (SkipBlanks(); AtWord(); SkipBlanks()) {
        command.words.push_back(ParseWord());
      }
    } else {
      command.words.push_back(
          {.source = "\"$@\"",
           .parts = {
               {.kind = Part::Kind::kParameter, .quoted = true, .text = "@"}}});
    }
  }
  SkipBlanks();
  in_.Accept(';');
  SkipLines();
  const bool braces = bash() && AcceptKeyword("{");
  if (!braces) Expect("do", opened);
  command.children.push_back(ParseBody(braces ? "}" : "done", opened));
}

void Parser::ParseCase(Command& command, const char* opened) {
  command.kind = Command::Kind::kCase;
  const auto add_word = [&] {
    SkipBlanks();
    if (!AtWord()) FailUnexpected();
    command.words.push_back(ParseWord());
    SkipBlanks();
  };
  add_word();
  SkipLines();
  Expect("in", opened);
  for (SkipLines(); in_.Peek() != '\0' && PeekKeyword() != "esac";
       SkipLines()) {
    in_.Accept('(');
    do {
      SkipBlanks();
      // Bash prints a substitution and reads it again, without the `(`.
      if (PeekKeyword() == "esac") Fail("`esac` is a pattern here; quote it");
      add_word();
    } while (in_.Accept('|'));
    Expect(")", opened);
    Command& body = command.children.emplace_back(ParseList());
    body.falls_through = in_.Accept(";;&") || in_.Accept(";&");
    if (!body.falls_through && !in_.Accept(";;")) break;
  }
  Expect("esac", opened);
}

void Parser::ParseTest(Command& command, const char* opened) {
  command.kind = Command::Kind::kTest;
  for (SkipLines(); in_.Peek() != '\0' && PeekKeyword() != "]]"; SkipLines()) {
    if (in_.Sees("!(")) {
      // A pattern after == and its kin, and a negation elsewhere.
      const Word* last =
          command.words.empty() ? nullptr : &command.words.back();
      if (last == nullptr || !HasWord("= == !=", last->source)) in_.Accept('!');
    }
    if (AtWord()) {
      command.words.push_back(ParseWord());
      if (!IsBare(command.words.back(), "=~")) continue;
      SkipBlanks();
      if (PeekKeyword() == "]]") break;
      command.words.push_back(ParseWord(/*regex=*/true));
    } else if (!in_.Accept("&&") && !in_.Accept("||") && !in_.Accept('(') &&
               !in_.Accept(')') && !in_.Accept('<') && !in_.Accept('>')) {
      FailUnexpected();
    }
  }
  Expect("]]", opened);
}

void Parser::ParseCoprocess(Command& command) {
  const Nesting nesting(*this);
  command.kind = Command::Kind::kCoprocess;
  command.name = "COPROC";
  SkipBlanks();
  if (!AtCompound()) {
    const Cursor before = in_;
    const absl::string_view name = ParseName();
    const bool whole = EndsWord(in_.Peek());
    if (whole) SkipBlanks();
    if (whole && !name.empty() && AtCompound()) {
      command.name = name;
    } else {
      in_ = before;
    }
  }
  const Command& child = command.children.emplace_back(ParseCommand());
  // Bash takes any first word for the name, if a keyword follows it.
  if (child.kind == Command::Kind::kSimple && child.words.size() > 1 &&
      std::ranges::any_of(
          std::initializer_list<absl::string_view>{
              "{", "[[", "case", "for", "if", "select", "until", "while"},
          [&](auto keyword) { return IsBare(child.words[1], keyword); })) {
    Fail("a coprocess's name is no plain word", child.source.data());
  }
}

void Parser::ParseFunction(Command& command, const Word& name) {
  const Nesting nesting(*this);
  command.kind = Command::Kind::kFunction;
  command.name = name.source;
  if (name.source.empty() || !std::ranges::all_of(name.source, [](char c) {
        return IsNameCharacter(c) || absl::StrContains("-.:", c);
      })) {
    Fail("a function's name is no plain word", name.source.data());
  }
  SkipBlanks();
  // After the keyword `function`, a `(` may open the body.
  if (const Cursor before = in_; in_.Accept('(')) {
    SkipBlanks();
    if (!in_.Accept(')')) in_ = before;
  }
  SkipLines();
  if (bash() && !AtCompound()) return FailUnexpected();
  if (!failed()) command.children.push_back(ParseCommand());
}

}  // namespace bailiff::shell
