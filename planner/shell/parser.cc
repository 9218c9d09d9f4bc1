#include "planner/shell/parser.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/words/words.h"

namespace bailiff::shell {
namespace {

constexpr absl::string_view kPosixKeywords[] = {
    "!",    "{",  "}",   "case", "do", "done", "elif",  "else",
    "esac", "fi", "for", "if",   "in", "then", "until", "while"};
constexpr absl::string_view kBashKeywords[] = {"[[",       "]]",     "coproc",
                                               "function", "select", "time"};
constexpr size_t kLongestKeyword = 8;

Command Wrap(Command::Kind kind, Command child) {
  Command parent{.kind = kind, .source = child.source};
  parent.children.push_back(std::move(child));
  return parent;
}

bool IsDeclaration(const Word& name) {
  return std::ranges::any_of(
      std::initializer_list<absl::string_view>{"declare", "export", "local",
                                               "readonly", "typeset"},
      [&](absl::string_view builtin) { return IsBare(name, builtin); });
}

bool HasPatternGroup(const Word& word) {
  return std::ranges::any_of(word.parts, [](const Part& part) {
    return part.kind == Part::Kind::kText && !part.quoted &&
           absl::StrContains(part.text, '(');
  });
}

}  // namespace

Parser::Nesting::Nesting(Parser& parser) : parser_(parser) {
  if (++parser.depth_ <= kMaxNesting) return;
  parser.FailOverLimit(
      absl::StrCat("commands nest over ", kMaxNesting, " deep"));
}

void Parser::FailOverLimit(std::string why) {
  const bool first = !failed();
  Fail(std::move(why));
  if (first) script_.error_->over_limit = true;
}

void Parser::Fail(std::string why, const char* where) {
  if (where == nullptr) where = in_.at();
  in_.Take(in_.Rest().size());
  if (failed()) return;
  const absl::string_view rest = in_.Since(where);
  script_.error_ = {std::move(why), rest.substr(0, rest.find('\n'))};
}

void Parser::FailUnexpected() {
  absl::string_view token = PeekKeyword();
  if (in_.Peek() == '\0') return Fail("the text ends too early");
  if (in_.Peek() == '\n') return Fail("the line ends too early");
  if (token.empty() && EndsWord(in_.Peek())) token = in_.Rest().substr(0, 1);
  Fail(token.empty() ? "a word is not expected here"
                     : absl::StrCat("`", token, "` is not expected here"));
}

bool Parser::EndsWord(char c) {
  switch (c) {
    case '\0':
    case '\t':
    case '\n':
    case ' ':
    case '&':
    case '(':
    case ')':
    case ';':
    case '<':
    case '>':
    case '|':
      return true;
    default:
      return false;
  }
}

// Called only between words, where a # begins a comment.
void Parser::SkipBlanks() {
  while (in_.Accept(' ') || in_.Accept('\t')) continue;
  if (in_.Peek() == '#') TakeVerbatim(in_.Rest().find('\n'));
}

void Parser::SkipLines() {
  do {
    SkipBlanks();
  } while (AcceptNewline());
}

bool Parser::AcceptNewline() {
  if (!in_.Accept('\n')) return false;
  if (outer_documents_) {
    Fail("a substitution goes on where a here-document should begin");
  }
  for (const PendingDocument& document : std::exchange(documents_, {})) {
    ReadDocument(document);
  }
  return true;
}

absl::string_view Parser::PeekKeyword() {
  char buffer[kLongestKeyword];
  size_t size = 0;
  Cursor ahead = in_;
  for (; !EndsWord(ahead.Peek()); ahead.Take(1)) {
    if (size == kLongestKeyword) return {};
    buffer[size++] = ahead.Peek();
  }
  if (bash() && (ahead.Sees("<(") || ahead.Sees(">("))) return {};
  const absl::string_view word(buffer, size);
  for (const absl::string_view keyword : kPosixKeywords) {
    if (word == keyword) return keyword;
  }
  for (const absl::string_view keyword : kBashKeywords) {
    if (bash() && word == keyword) return keyword;
  }
  return {};
}

bool Parser::AcceptKeyword(absl::string_view keyword) {
  return in_.Peek() == keyword[0] && PeekKeyword() == keyword &&
         in_.Accept(keyword);
}

void Parser::Expect(absl::string_view token, const char* opened) {
  if (EndsWord(token[0]) ? in_.Accept(token) : AcceptKeyword(token)) return;
  if (in_.Peek() != '\0') return FailUnexpected();
  Fail(absl::StrCat("this has no `", token, "`"), opened);
}

void Parser::ParseLines() {
  if (in_.Rest().size() > kMaxTextBytes) {
    return FailOverLimit("the shell text is over 1 MiB");
  }
  if (const size_t nul = in_.Rest().find('\0');
      nul != absl::string_view::npos) {
    return Fail("the text holds a NUL byte", in_.at() + nul);
  }
  for (SkipLines(); in_.Peek() != '\0'; SkipLines()) {
    Command line = ParseList(/*one_line=*/true);
    if (in_.Peek() != '\0' && !AcceptNewline()) FailUnexpected();
    if (failed()) return;
    script_.lines_.push_back(std::move(line));
  }
}

bool Parser::AtListEnd() {
  const char next = in_.Peek();
  return next == '\0' || next == '\n' || next == ')' || next == ';' ||
         HasWord("} do done elif else esac fi then", PeekKeyword());
}

Command Parser::ParseList(bool one_line) {
  Command list{.kind = Command::Kind::kList};
  const char* start = in_.at();
  while (true) {
    one_line ? SkipBlanks() : SkipLines();
    if (AtListEnd()) break;
    Command item = ParseAndOr();
    const bool background = in_.Accept('&');
    if (background) item = Wrap(Command::Kind::kBackground, std::move(item));
    list.children.push_back(std::move(item));
    if (background || in_.Peek() == '\n') continue;
    if (in_.Sees(";;") || in_.Sees(";&") || !in_.Accept(';')) break;
  }
  list.source = in_.Since(start);
  return list;
}

Command Parser::ParseAndOr() {
  Command first = ParsePipeline();
  if (!in_.Sees("&&") && !in_.Sees("||")) return first;
  Command chain = Wrap(Command::Kind::kAndOr, std::move(first));
  while (true) {
    const bool after_failure = in_.Accept("||");
    if (!after_failure && !in_.Accept("&&")) return chain;
    SkipLines();
    chain.children.push_back(ParsePipeline());
    chain.children.back().after_failure = after_failure;
  }
}

Command Parser::ParsePipeline() {
  bool negated = false;
  bool prefixed = false;
  for (;; prefixed = true, SkipBlanks()) {
    if (bash() && in_.Sees("!(")) {
      Fail("`!(` is a pattern or a negation, as extglob is set; write `! (`");
    }
    if (AcceptKeyword("!")) {
      negated = !negated;
    } else if (AcceptKeyword("time")) {
      for (const absl::string_view option : {"-p", "--"}) {
        SkipBlanks();
        Cursor ahead = in_;
        if (!ahead.Accept(option)) continue;
        if (ahead.Peek() == ' ' || ahead.Peek() == '\t') in_ = ahead;
      }
      SkipBlanks();
      if (in_.Peek() == '-') Fail("the keyword `time` has no such option");
    } else {
      break;
    }
  }
  Command pipeline = prefixed && AtListEnd() ? Command{} : ParseCommand();
  for (bool first = true; !in_.Sees("||") && in_.Accept('|'); first = false) {
    if (bash()) in_.Accept('&');
    SkipLines();
    if (first) pipeline = Wrap(Command::Kind::kPipeline, std::move(pipeline));
    pipeline.children.push_back(ParseCommand());
  }
  pipeline.negated = negated;
  pipeline.prefixed = prefixed;
  return pipeline;
}

Command Parser::ParseCommand() {
  Command command;
  const char* start = in_.at();
  const absl::string_view keyword = PeekKeyword();
  if (keyword == "function") {
    in_.Accept(keyword);
    SkipBlanks();
    ParseFunction(command, ParseWord());
  } else if (keyword == "coproc") {
    in_.Accept(keyword);
    ParseCoprocess(command);
  } else if (in_.Peek() != '(' && (keyword.empty() || keyword == "time")) {
    // After a pipe, `time` is the program.
    ParseSimple(command);
    if (command.kind == Command::Kind::kSimple) return command;
  } else {
    ParseCompound(command);
    do {
      SkipBlanks();
    } while (ParseRedirection(command));
  }
  command.source = absl::StripAsciiWhitespace(in_.Since(start));
  return command;
}

void Parser::ParseSimple(Command& command) {
  if (++script_.command_count_ > kMaxCommands) {
    FailOverLimit(
        absl::StrCat("the text has over ", kMaxCommands, " commands"));
  }
  command.kind = Command::Kind::kSimple;
  const char* start = in_.at();
  for (;; command.source = in_.Since(start), SkipBlanks()) {
    if (ParseRedirection(command)) continue;
    if (!AtWord()) break;
    Assignment assignment;
    if (command.words.empty()) {
      if (ParseAssignment(assignment, /*arrays_only=*/false)) {
        if (assignment.array && !command.redirections.empty()) {
          Fail("an array is assigned after a redirection", start);
        }
        command.assignments.push_back(std::move(assignment));
        continue;
      }
      command.words.reserve(4);
    } else if (bash() && IsDeclaration(command.words[0]) &&
               ParseAssignment(assignment, /*arrays_only=*/true)) {
      const Assignment& kept =
          script_.assignments_.emplace_front(std::move(assignment));
      command.words.push_back({.source = kept.source, .array = &kept});
      continue;
    }
    const Word& word = command.words.emplace_back(ParseWord());
    if (bash() && absl::StartsWith(word.source, "{") &&
        absl::StrContains(word.source, ']') &&
        (in_.Peek() == '<' || in_.Peek() == '>')) {
      Fail("a descriptor is kept in an array's element", word.source.data());
    }
    if (command.words.size() == 1 && HasPatternGroup(command.words[0])) {
      Fail("a command's name is an extended pattern", start);
    }
  }
  if (command.source.empty()) return FailUnexpected();
  if (in_.Peek() == '(' && command.words.size() == 1 &&
      command.assignments.empty() && command.redirections.empty()) {
    ParseFunction(command, std::exchange(command.words, {})[0]);
  }
}

bool Parser::ParseAssignment(Assignment& assignment, bool arrays_only) {
  const Cursor before = in_;
  assignment.name = ParseName();
  if (assignment.name.empty()) return false;
  Assignment::Element element;
  if (bash() && !arrays_only && in_.Accept('[')) {
    element.subscript = ParseArithmetic(']', before.at());
    // Whether these end the word depends on what came before it.
    if (element.subscript->source.find_first_of(";&|<>\n#") !=
            absl::string_view::npos ||
        (!in_.Sees("=") && !in_.Sees("+="))) {
      Fail("this is neither an array's element nor a plain word", before.at());
    }
  }
  assignment.append = bash() && in_.Accept("+=");
  const bool assigns = assignment.append || in_.Accept('=');
  const bool list = assigns && bash() && !element.subscript && in_.Accept('(');
  if (!assigns || (arrays_only && !list)) {
    if (!failed()) in_ = before;
    return false;
  }
  assignment.array = list || element.subscript;
  if (list) {
    ParseArray(assignment);
  } else {
    element.value = ParseWord();
    assignment.elements.push_back(std::move(element));
  }
  assignment.source = in_.Since(before.at());
  return true;
}

void Parser::ParseArray(Assignment& assignment) {
  const Nesting nesting(*this);
  const char* opened = in_.at() - (failed() ? 0 : 1);
  while (true) {
    SkipBlanks();
    if (in_.Peek() == '\n' && documents_.empty() && AcceptNewline()) continue;
    if (!AtWord()) break;
    Assignment::Element element;
    if (const char* start = in_.at(); in_.Accept('[')) {
      element.subscript = ParseArithmetic(']', start);
      if (!in_.Accept('=') && !in_.Accept("+=")) {
        Fail("this is neither an array's element nor a plain word", start);
      }
    }
    element.value = ParseWord();
    assignment.elements.push_back(std::move(element));
  }
  Expect(")", opened);
  if (AtWord()) Fail("a word goes on after an array");
}

}  // namespace bailiff::shell
