#ifndef BAILIFF_PLANNER_SHELL_PARSER_H_
#define BAILIFF_PLANNER_SHELL_PARSER_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "planner/shell/cursor.h"
#include "planner/shell/script.h"
#include "planner/shell/syntax.h"

namespace bailiff::shell {

// Fills a `Script`, by recursive descent and without going back.
//
// It may accept text that a shell rejects, since none of such a line runs. It
// must never read text differently from a shell that accepts it. So where
// shells, their versions or their options disagree, it fails.
//
// The first failure is kept, and moves the cursor to the end, where every loop
// stops.
class Parser {
 public:
  Parser(Script& script, absl::string_view text, Dialect dialect, int depth)
      : script_(script), in_(text), dialect_(dialect), depth_(depth) {}

  void ParseLines();

 private:
  // What surrounds an expansion.
  enum class Quoting : uint8_t {
    kNone,
    kDouble,
    kDocument,
    // ${...} within quotes, or arithmetic. Bash strips the quotes from such
    // text and reads it again.
    kNested,
  };

  struct PendingDocument {
    Word* body;
    std::string delimiter;
    bool quoted;
    bool strip_tabs;
  };

  // One more level, for as long as it lives.
  class Nesting {
   public:
    explicit Nesting(Parser& parser);
    ~Nesting() { --parser_.depth_; }

   private:
    Parser& parser_;
  };

  // parser.cc: tokens, lists and simple commands.
  bool bash() const { return dialect_ == Dialect::kBash; }
  bool failed() const { return script_.error_.has_value(); }
  void Fail(std::string why, const char* where = nullptr);
  void FailOverLimit(std::string why);
  void FailUnexpected();
  static bool EndsWord(char c);
  void SkipBlanks();
  void SkipLines();
  bool AcceptNewline();
  absl::string_view PeekKeyword();
  bool AcceptKeyword(absl::string_view keyword);
  void Expect(absl::string_view token, const char* opened);
  bool AtListEnd();
  Command ParseList(bool one_line = false);
  Command ParseAndOr();
  Command ParsePipeline();
  Command ParseCommand();
  void ParseSimple(Command& command);
  bool ParseAssignment(Assignment& assignment, bool arrays_only);
  void ParseArray(Assignment& assignment);

  // parse_compound.cc
  bool AtCompound();
  void ParseCompound(Command& command);
  Command ParseBody(absl::string_view closer, const char* opened);
  void ParseParentheses(Command& command);
  void ParseIf(Command& command, const char* opened);
  void ParseFor(Command& command, const char* opened);
  void ParseCase(Command& command, const char* opened);
  void ParseTest(Command& command, const char* opened);
  void ParseCoprocess(Command& command);
  void ParseFunction(Command& command, const Word& name);

  // parse_redirection.cc
  bool ParseRedirection(Command& command);
  bool AcceptDescriptor(Redirection& redirection);
  void AddDocument(Word& target, bool strip_tabs);
  void ReadDocument(const PendingDocument& document);
  absl::string_view TakeDocumentText(const PendingDocument& document);
  absl::string_view TakeVerbatim(size_t count);

  // parse_word.cc
  static void AddText(Word& word, absl::string_view text, bool quoted);
  absl::string_view ParseName();
  bool AtWord();
  Word ParseWord(bool regex = false);
  bool ParseQuoteOrExpansion(Word& word);
  void ParsePatternGroup(Word& word);
  void ParseSingleQuotes(Word& word);
  void ParseInertQuotes(Word& word, bool arithmetic);
  void ParseQuotedText(Word& word, Quoting quoting);
  void ParseAnsiQuotes(Word& word, Quoting quoting);

  // parse_expansion.cc
  void ParseDollar(Word& word, Quoting quoting);
  void ParseBraces(Word& word, Quoting quoting, const char* opened);
  absl::string_view ParseParameterName();
  void ParseOperation(Parameter& parameter);
  void ParseOperand(Word& operand, Quoting quoting);
  void ParseSubstitution(Word& word, Part::Kind kind, bool quoted,
                         const char* opened);
  void ParseBackquotes(Word& word, Quoting quoting);
  Word ParseArithmetic(char closer, const char* opened);
  Word ParseDoubleParentheses(const char* opened);
  // Keeps rewritten text, and notes that it stands for the text at `origin`.
  absl::string_view KeepCopy(std::string text, const char* origin);

  Script& script_;
  Cursor in_;
  const Dialect dialect_;
  int depth_;
  // Here-documents whose text begins after the next newline.
  std::vector<PendingDocument> documents_;
  // Some wait outside the substitution that is being read.
  bool outer_documents_ = false;
  bool in_substitution_ = false;
  bool in_document_ = false;
  // Counts the substitutions that run commands.
  int substitutions_ = 0;
};

}  // namespace bailiff::shell

#endif  // BAILIFF_PLANNER_SHELL_PARSER_H_
