// Redirections and here-documents.

#include <algorithm>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "planner/shell/parser.h"

namespace bailiff::shell {
namespace {

struct RedirectionOperator {
  absl::string_view token;
  Redirection::Kind kind;
  bool bash_only;
};

// Longer tokens come before their beginnings.
constexpr RedirectionOperator kRedirectionOperators[] = {
    {"&>>", Redirection::Kind::kWrite, true},
    {"&>", Redirection::Kind::kWrite, true},
    {"<<<", Redirection::Kind::kText, true},
    {"<<-", Redirection::Kind::kText, false},
    {"<<", Redirection::Kind::kText, false},
    {"<&", Redirection::Kind::kCopyInput, false},
    {"<>", Redirection::Kind::kReadWrite, false},
    {"<", Redirection::Kind::kRead, false},
    {">&", Redirection::Kind::kCopyOutput, false},
    {">>", Redirection::Kind::kWrite, false},
    {">|", Redirection::Kind::kWrite, false},
    {">", Redirection::Kind::kWrite, false},
};

// More would overflow, and bash then takes the digits for a word.
constexpr int kMaxDescriptorDigits = 9;

absl::string_view WithoutLeadingTabs(absl::string_view line) {
  return line.substr(std::min(line.size(), line.find_first_not_of('\t')));
}

bool EndsInContinuation(absl::string_view line) {
  const size_t kept = line.find_last_not_of('\\') + 1;
  return (line.size() - kept) % 2 == 1;
}

}  // namespace

// Takes the 2 of `2>` or the {name} of `{name}>`. False if what is here can
// begin no redirection.
bool Parser::AcceptDescriptor(Redirection& redirection) {
  const char* start = in_.at();
  int digits = 0;
  for (; absl::ascii_isdigit(in_.Peek()); ++digits) in_.Take(1);
  if (digits == 0 && bash() && in_.Accept('{')) {
    redirection.variable = ParseName();
    if (redirection.variable.empty() || !in_.Accept('}')) return false;
  }
  if (in_.Peek() != '<' && in_.Peek() != '>') return false;
  if (bash() && in_.PeekSecond() == '(') return false;
  if (digits > (bash() ? kMaxDescriptorDigits : 1)) {
    Fail("shells differ on whether this number is a descriptor", start);
  }
  return true;
}

bool Parser::ParseRedirection(Command& command) {
  const char next = in_.Peek();
  const Cursor before = in_;
  Redirection redirection;
  if (next != '&' && !AcceptDescriptor(redirection)) {
    in_ = before;
    return false;
  }
  const RedirectionOperator* found =
      std::ranges::find_if(kRedirectionOperators, [&](const auto& entry) {
        return (bash() || !entry.bash_only) && in_.Accept(entry.token);
      });
  if (found == std::end(kRedirectionOperators)) return false;
  redirection.kind = found->kind;
  SkipBlanks();
  if (!AtWord()) FailUnexpected();
  Word& target = script_.words_.emplace_front(ParseWord());
  redirection.target = &target;
  redirection.source = in_.Since(before.at());
  if (found->token == "<<" || found->token == "<<-") {
    AddDocument(target, found->token == "<<-");
  }
  // In bash, `>&-ls` closes the output and runs ls.
  if (absl::EndsWith(found->token, "&") && target.source.size() > 1 &&
      target.source[0] == '-') {
    Fail("a word goes on after the `-` that closes a descriptor", before.at());
  }
  command.redirections.push_back(redirection);
  return true;
}

void Parser::AddDocument(Word& target, bool strip_tabs) {
  PendingDocument document{.body = &target, .strip_tabs = strip_tabs};
  for (const Part& part : target.parts) {
    absl::StrAppend(&document.delimiter, part.text);
    document.quoted |= part.quoted;
  }
  if (target.source.find_first_of("$`(\n") != absl::string_view::npos ||
      absl::StartsWith(document.delimiter, "\t")) {
    Fail("a here-document's delimiter is no plain word", target.source.data());
  }
  target.parts.clear();
  documents_.push_back(std::move(document));
}

// Moves past the delimiter, or to the end if there is none.
absl::string_view Parser::TakeDocumentText(const PendingDocument& document) {
  const char* start = in_.at();
  const std::string& delimiter = document.delimiter;
  // The lines so far that end in a backslash, which bash joins to the next.
  std::string joined;
  bool continued = false;
  while (!in_.Rest().empty()) {
    const absl::string_view text = in_.Since(start);
    absl::string_view line = in_.Rest().substr(0, in_.Rest().find('\n'));
    const size_t size = line.size();
    const bool continues = !document.quoted && EndsInContinuation(line);
    if (continued || continues) {
      absl::StrAppend(&joined, line.substr(0, size - (continues ? 1 : 0)));
      line = continues ? "" : absl::string_view(joined);
    }
    if (document.strip_tabs) line = WithoutLeadingTabs(line);
    if (!continues && absl::StartsWith(line, delimiter)) {
      const absl::string_view tail = line.substr(delimiter.size());
      // Bash lets the line that closes a substitution end the document too.
      const bool closes =
          bash() && in_substitution_ && absl::StrContains(tail, ')');
      if ((tail.empty() || closes) &&
          (continued || (closes && (tail[0] != ')' || delimiter.empty())))) {
        Fail("shells differ on whether this line ends the here-document");
        return {};
      }
      if (tail.empty() || closes) {
        in_.Take(closes ? size - tail.size() : size + 1);
        return text;
      }
    }
    continued = continues;
    if (!continued) joined.clear();
    in_.Take(size + 1);
  }
  return in_.Since(start);
}

void Parser::ReadDocument(const PendingDocument& document) {
  if (in_document_) return Fail("a here-document is inside another");
  const absl::string_view text = TakeDocumentText(document);
  Word& body = *document.body;
  if (document.quoted || text.find_first_of("$`") == absl::string_view::npos) {
    return AddText(body, text, /*quoted=*/true);
  }
  Parser inner(script_, text, dialect_, depth_);
  inner.in_document_ = true;
  inner.ParseQuotedText(body, Quoting::kDocument);
  if (failed()) Fail("");
}

// Bash drops a here-document's continuations and leading tabs before it reads
// the substitutions, and dash does not. Only text taken as written shows it.
absl::string_view Parser::TakeVerbatim(size_t count) {
  const absl::string_view text = in_.Take(count);
  if (in_document_ &&
      (absl::StrContains(text, '\n') ||
       (absl::EndsWith(text, "\\") && absl::StartsWith(in_.Rest(), "\n")))) {
    Fail("shells differ on these lines within a here-document", text.data());
  }
  return text;
}

}  // namespace bailiff::shell
