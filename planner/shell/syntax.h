#ifndef BAILIFF_PLANNER_SHELL_SYNTAX_H_
#define BAILIFF_PLANNER_SHELL_SYNTAX_H_

// The tree that the parser makes. Its views point into the parsed text or into
// the `Script` that owns the tree.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/strings/string_view.h"

namespace bailiff::shell {

inline constexpr int kMaxNesting = 64;
inline constexpr int kMaxCommands = 10'000;
inline constexpr size_t kMaxTextBytes = size_t{1} << 20;

enum class Dialect : uint8_t {
  kBash,
  // As dash reads it.
  kPosix,
};

// Both count from 1. Columns count bytes.
struct Position {
  int line = 0;
  int column = 0;
};

struct Command;
struct Parameter;
struct Word;

struct Part {
  enum class Kind : uint8_t {
    kText,
    // $name or ${...}. `text` is the name.
    kParameter,
    // $(...) or `...`.
    kCommand,
    // <(...) or >(...).
    kProcess,
    // $((...)).
    kArithmetic,
    // Text that starts nothing, but whose value differs between shells.
    kOpaque,
  };

  Kind kind = Kind::kText;
  // Safe from splitting and globbing.
  bool quoted = false;
  // For a substitution, how it was written.
  absl::string_view text;
  // Null for a parameter with nothing but a name.
  const Parameter* parameter = nullptr;
  const Command* command = nullptr;
  const Word* expression = nullptr;
};

struct Assignment;

struct Word {
  // As written.
  absl::string_view source;
  absl::InlinedVector<Part, 1> parts;
  // For an argument such as the last in `local a=(b c)`, which has no parts.
  const Assignment* array = nullptr;
};

// What ${...} holds besides the name.
struct Parameter {
  enum class Operation : uint8_t {
    kNone,
    kLength,   // ${#x}
    kDefault,  // ${x:-word}, ${x:+word} and ${x:?word}
    kAssign,   // ${x:=word}
    kEdit,     // ${x#word}, ${x/a/b}, ${x^^}, ${x@Q} and their kin
    kSlice,    // ${x:offset:length}
    kPrompt,   // ${x@P}
    kNames,    // ${!x*} and ${!x[@]}
  };

  Operation operation = Operation::kNone;
  absl::string_view source;
  // ${!x}: the value is the name of the parameter to expand.
  bool indirect = false;
  // ${x[@]} or ${x[*]}.
  bool all = false;
  std::optional<Word> subscript;
  Word operand;
};

struct Assignment {
  struct Element {
    std::optional<Word> subscript;
    Word value;
  };

  absl::string_view source;
  absl::string_view name;
  // name+=value.
  bool append = false;
  // name=(...), or name[subscript]=value.
  bool array = false;
  // Exactly one, unless it is an array.
  std::vector<Element> elements;
};

struct Redirection {
  enum class Kind : uint8_t {
    kRead,
    kWrite,
    kReadWrite,
    kCopyInput,   // <&
    kCopyOutput,  // >&
    // A here-document or a here-string.
    kText,
  };

  Kind kind = Kind::kRead;
  absl::string_view source;
  // The name in {name}>file, which is given the descriptor's number.
  absl::string_view variable;
  const Word* target = nullptr;
};

struct Command {
  enum class Kind : uint8_t {
    // `assignments`, then `words`.
    kSimple,
    // `children`, one after another.
    kList,
    // `children`, joined by && and ||.
    kAndOr,
    kPipeline,
    // One child each. A coprocess's variable is `name`.
    kGroup,
    kSubshell,
    kBackground,
    kCoprocess,
    // `children` are pairs of a condition and a body, then maybe an else.
    kIf,
    // `children` are the condition and the body. Also `until`.
    kWhile,
    // `name` takes each of `words` for one child. Also `select`.
    kFor,
    // One word holds the three expressions, and one child is the body.
    kArithmeticFor,
    // `words` are the subject and the patterns, and `children` the bodies.
    kCase,
    // Defines `name` as the one child.
    kFunction,
    // [[ words ]], without its parentheses and connectives.
    kTest,
    // (( word )).
    kArithmetic,
  };

  Kind kind = Kind::kList;
  // Under an odd number of `!`.
  bool negated = false;
  // Under `time` or any `!`.
  bool prefixed = false;
  // In kAndOr: it follows || and not &&.
  bool after_failure = false;
  // In kCase: it ends in ;& or ;;& and the next body may run too.
  bool falls_through = false;
  absl::string_view source;
  absl::string_view name;
  std::vector<Assignment> assignments;
  std::vector<Word> words;
  std::vector<Redirection> redirections;
  std::vector<Command> children;
};

bool IsNameStart(char c);
bool IsNameCharacter(char c);
// Whether `text` can be a variable's name.
bool IsName(absl::string_view text);
bool IsDigits(absl::string_view text);

// Whether the word is `text`, with no quoting and no expansion.
bool IsBare(const Word& word, absl::string_view text);

}  // namespace bailiff::shell

#endif  // BAILIFF_PLANNER_SHELL_SYNTAX_H_
