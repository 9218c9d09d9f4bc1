#include "runner/redact/redactor.h"

#include <algorithm>
#include <set>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "base/utf8.h"
#include "policy/environment/variable_names.h"
#include "policy/glob/glob.h"
#include "runner/redact/secrets.h"
#include "runner/redact/shapes.h"

namespace bailiff {
namespace {

// Anything shorter, as in AUTH=true, turns up everywhere.
constexpr size_t kShortestGuessedSecret = 6;
constexpr size_t kShortestSecretLine = 16;
// Bounds the work for each byte of text: a command may choose both.
constexpr size_t kPieceBytes = 128;
// So that a value which is cut short has enough of its last piece to be known.
constexpr size_t kPieceOverlapBytes = 16;

// The password of postgres://user:password@host, or the token of
// https://token@host.
absl::string_view LoginIn(absl::string_view url) {
  const size_t scheme = url.find("://");
  if (scheme == absl::string_view::npos) return "";
  url.remove_prefix(scheme + 3);
  const size_t at = url.substr(0, url.find('/')).rfind('@');
  if (at == absl::string_view::npos) return "";
  url = url.substr(0, at);
  return url.substr(url.find(':') + 1);
}

// The forms in which programs print a value without meaning to hide it.
void AddForms(absl::string_view value, std::set<std::string>& forms) {
  value = absl::StripAsciiWhitespace(value);
  if (value.empty()) return;
  forms.emplace(value);
  forms.insert(EscapeForDisplay(value));
  forms.insert(absl::StrReplaceAll(value, {{"\n", "\r\n"}}));
  forms.insert(absl::StrReplaceAll(value, {{"\\", "\\\\"},
                                           {"\"", "\\\""},
                                           {"\n", "\\n"},
                                           {"\r", "\\r"},
                                           {"\t", "\\t"}}));
  forms.insert(absl::StrReplaceAll(value, {{"'", "'\\''"}}));
  // Its start can complete a colour's sequence that was cut off.
  const std::string rest = WithoutColours(absl::StrCat("\x1b[", value));
  if (rest.size() >= kShortestGuessedSecret && rest.size() < value.size()) {
    forms.insert(rest);
  }
  if (LoginIn(value).size() >= kShortestGuessedSecret) {
    forms.emplace(LoginIn(value));
  }
  for (absl::string_view line : absl::StrSplit(value, '\n')) {
    line = absl::StripAsciiWhitespace(line);
    // A key's header and footer are no secret, and certificates have the like.
    if (line.size() >= kShortestSecretLine && line.substr(0, 5) != "-----") {
      forms.emplace(line);
    }
  }
}

std::set<std::string> InPieces(const std::set<std::string>& forms) {
  std::set<std::string> pieces;
  for (absl::string_view rest : forms) {
    while (rest.size() > kPieceBytes) {
      pieces.emplace(rest.substr(0, kPieceBytes));
      rest.remove_prefix(kPieceBytes - kPieceOverlapBytes);
    }
    pieces.emplace(rest);
  }
  return pieces;
}

bool IsSecret(const v1::RedactionPolicy& policy, const std::string& name,
              const std::string& value) {
  const auto names_it = [&](const std::string& pattern) {
    return StarMatches(pattern, name);
  };
  if (std::ranges::any_of(policy.variable(), names_it)) return true;
  // PWD is a folder, though its name is that of a password.
  return policy.secret_variables() && name != "PWD" &&
         value.size() >= kShortestGuessedSecret && LooksSecret(name, value);
}

}  // namespace

Redactor::Redactor(const v1::RedactionPolicy& policy,
                   const Variables& variables) {
  std::set<std::string> forms;
  for (const auto& [name, value] : variables) {
    if (IsSecret(policy, name, value)) AddForms(WithoutColours(value), forms);
  }
  if (forms.empty() && !policy.known_shapes()) return;
  forms = InPieces(forms);
  auto secrets = std::make_shared<Secrets>();
  secrets->values.assign(forms.begin(), forms.end());
  const auto hint = [&](char byte, Secrets::Hint what) {
    secrets->hints[static_cast<uint8_t>(byte)] |= what;
  };
  const auto hint_prefix = [&](absl::string_view prefix) {
    hint(prefix.back(), Secrets::kEndsPrefix);
    hint(prefix[prefix.size() - 2], Secrets::kNearlyEndsPrefix);
  };
  for (const std::string& value : forms) hint(value[0], Secrets::kStartsValue);
  if (policy.known_shapes()) {
    for (const TokenShape& shape : TokenShapes()) hint_prefix(shape.prefix);
    hint_prefix("KEY-----");
  }
  secrets_ = std::move(secrets);
}

bool Redactor::IsWanted(const v1::RedactionPolicy& policy) {
  return policy.secret_variables() || policy.known_shapes() ||
         !policy.variable().empty();
}

v1::RedactionPolicy Redactor::Strictest(v1::RedactionPolicy policy) {
  policy.set_secret_variables(true);
  policy.set_known_shapes(true);
  return policy;
}

bool Redactor::FindsSecretIn(absl::string_view text) const {
  if (!active()) return false;
  StreamRedactor stream(*this);
  stream.Add(text);
  stream.Finish();
  return stream.found_secret();
}

std::string Redactor::Mask(absl::string_view text) const {
  if (!active()) return std::string(text);
  StreamRedactor stream(*this);
  std::string masked(stream.Add(text));
  return masked += std::string(stream.Finish());
}

absl::Status Redactor::MaskStatus(const absl::Status& status) const {
  if (!active() || status.ok()) return status;
  return {status.code(), Mask(status.message())};
}

void Redactor::MaskFields(google::protobuf::Message& message) const {
  using Field = google::protobuf::FieldDescriptor;
  if (!active()) return;
  // A mask can end inside a character.
  const auto masked = [this](const std::string& text) {
    return ToValidUtf8(Mask(text));
  };
  const google::protobuf::Reflection& access = *message.GetReflection();
  std::vector<const Field*> fields;
  access.ListFields(message, &fields);
  for (const Field* field : fields) {
    const bool text = field->type() == Field::TYPE_STRING;
    if (!text && field->type() != Field::TYPE_MESSAGE) continue;
    if (field->is_repeated()) {
      for (int i = 0; i < access.FieldSize(message, field); ++i) {
        if (text) {
          access.SetRepeatedString(
              &message, field, i,
              masked(access.GetRepeatedString(message, field, i)));
        } else {
          MaskFields(*access.MutableRepeatedMessage(&message, field, i));
        }
      }
    } else if (text) {
      access.SetString(&message, field,
                       masked(access.GetString(message, field)));
    } else {
      MaskFields(*access.MutableMessage(&message, field));
    }
  }
}

}  // namespace bailiff
