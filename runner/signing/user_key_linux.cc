#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "base/words/words.h"
#include "policy/files/git/git_config.h"
#include "runner/signing/user_key.h"

namespace bailiff::signing {
namespace {

using Finished = HostPrograms::Finished;

constexpr absl::string_view kUsersScopes = "system global command";

bool IsSpeltOut(absl::string_view ssh_key) {
  return absl::StartsWith(ssh_key, "key::") ||
         absl::StartsWith(ssh_key, "ssh-");
}

// As git splits a command that it gives to no shell.
std::vector<std::string> SplitGitCommand(absl::string_view text) {
  std::vector<std::string> words(1);
  char quote = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (quote == 0 && absl::ascii_isspace(c)) {
      if (i + 1 < text.size() && !absl::ascii_isspace(text[i + 1])) {
        words.emplace_back();
      }
    } else if (quote == 0 ? c == '\'' || c == '"' : c == quote) {
      quote = quote == 0 ? c : '\0';
    } else {
      if (c == '\\' && quote != '\'' && i + 1 < text.size()) ++i;
      words.back() += text[i];
    }
  }
  return words;
}

}  // namespace

absl::StatusOr<UserKey> UserKey::Read(const HostPrograms& programs) {
  ASSIGN_OR_RETURN(
      const Finished git,
      programs.Run({"git", "--no-pager", "-C",
                    programs.scope().files.workspace(), "config", "--list",
                    "--null", "--show-scope", "--show-origin"}));
  if (git.exit_code != 0) {
    // Its words could quote a file that the repository includes.
    return absl::FailedPreconditionError(
        "`git config --list` fails in the workspace");
  }
  UserKey key(programs);
  const std::vector<std::string> fields = absl::StrSplit(git.output, '\0');
  for (size_t i = 0; i + 2 < fields.size(); i += 3) {
    if (!HasWord(kUsersScopes, fields[i])) continue;
    // Any such file could include another, or name the program.
    if (absl::string_view file = fields[i + 1];
        absl::ConsumePrefix(&file, "file:")) {
      RETURN_IF_ERROR(programs.CheckOutOfReach(std::string(file)));
    }
    std::pair<std::string, std::string> setting =
        absl::StrSplit(fields[i + 2], absl::MaxSplits('\n', 1));
    if (setting.first == "gpg.openpgp.program") setting.first = "gpg.program";
    key.settings_[setting.first] = setting.second;
  }
  return key;
}

std::string UserKey::Setting(absl::string_view key,
                             const std::string& otherwise) const {
  const auto found = settings_.find(std::string(key));
  return found == settings_.end() || found->second.empty() ? otherwise
                                                           : found->second;
}

std::string UserKey::Committer(const std::string& part) const {
  const Host& host = programs_.scope().host;
  const std::string given =
      host.Variable("GIT_COMMITTER_" + absl::AsciiStrToUpper(part));
  if (!given.empty()) return given;
  return Setting(
      "committer." + part,
      Setting("user." + part, part == "email" ? host.Variable("EMAIL") : ""));
}

absl::StatusOr<std::string> UserKey::DefaultSshKey() const {
  const std::string command = Setting("gpg.ssh.defaultkeycommand");
  if (command.empty()) return "";
  const std::vector<std::string> argv = SplitGitCommand(command);
  for (const std::string& word : argv) {
    if (IsAbsolute(word)) RETURN_IF_ERROR(programs_.CheckOutOfReach(word));
  }
  ASSIGN_OR_RETURN(const Finished keys, programs_.Run(argv));
  std::string first = keys.output.substr(0, keys.output.find('\n'));
  if (keys.exit_code == 0 && IsSpeltOut(first)) return first;
  return absl::FailedPreconditionError("gpg.ssh.defaultKeyCommand gave no key");
}

absl::StatusOr<std::string> UserKey::Name() const {
  std::string key = Setting("user.signingkey");
  if (is_ssh()) {
    if (key.empty()) return DefaultSshKey();
    if (!key.starts_with('~')) return key;
    return ExpandGitPath(key, "/", programs_.scope().host.home);
  }
  if (!key.empty() || Committer("email").empty()) return key;
  return std::string(absl::StripLeadingAsciiWhitespace(
      absl::StrCat(Committer("name"), " <", Committer("email"), ">")));
}

bool UserKey::IsAskedFor(const std::string& name,
                         const internal::SigningRequest& request) const {
  absl::string_view asked = absl::StripAsciiWhitespace(request.key());
  if (name.empty()) return false;
  if (request.kind() == internal::SigningRequest::SIGN_GPG) {
    const bool by_address = Setting("user.signingkey").empty();
    return Setting("gpg.format", "openpgp") == "openpgp" &&
           (by_address ? absl::EndsWith(asked, "<" + Committer("email") + ">")
                       : asked == name);
  }
  if (!is_ssh()) return false;
  if (asked == absl::StripAsciiWhitespace(absl::StripPrefix(name, "key::"))) {
    return true;
  }
  return absl::ConsumePrefix(&asked, request.home()) &&
         absl::StrCat(programs_.scope().host.home, asked) == name;
}

absl::StatusOr<Finished> UserKey::RunGpg(std::vector<std::string> arguments,
                                         absl::string_view input) const {
  // Its settings there can name programs.
  const Host& host = programs_.scope().host;
  const std::string named = host.Variable("GNUPGHOME");
  const std::string folder =
      named.empty() ? JoinPath(host.home, ".gnupg") : named;
  for (const char* file : {"gpg.conf", "gpg-agent.conf", "common.conf"}) {
    RETURN_IF_ERROR(programs_.CheckOutOfReach(JoinPath(folder, file)));
  }
  arguments.insert(arguments.begin(), Setting("gpg.program", "gpg"));
  return programs_.Run(std::move(arguments), input);
}

absl::StatusOr<Finished> UserKey::Sign(const std::string& name,
                                       absl::string_view object) const {
  if (!is_ssh()) return RunGpg({"--status-fd=2", "-bsau", name}, object);
  const TemporaryFolder& folder = programs_.folder();
  const std::string file = JoinPath(folder.path(), "object");
  RETURN_IF_ERROR(folder.Write("object", object));
  RETURN_IF_ERROR(
      IsSpeltOut(name)
          ? folder.Write("key", absl::StripPrefix(name, "key::"), 0600)
          : programs_.CheckOutOfReach(name));
  ASSIGN_OR_RETURN(
      Finished made,
      programs_.Run({Setting("gpg.ssh.program", "ssh-keygen"), "-Y", "sign",
                     "-n", "git", "-f",
                     IsSpeltOut(name) ? JoinPath(folder.path(), "key") : name,
                     file}));
  made.output = ReadFile(file + ".sig", 1 << 20).value_or("");
  return made;
}

absl::StatusOr<Finished> UserKey::VerifyWithGpg(
    absl::string_view signature, absl::string_view object) const {
  RETURN_IF_ERROR(programs_.folder().Write("signature", signature));
  // A signature must neither make gpg use the network nor add a key.
  return RunGpg({"--batch", "--no-auto-key-retrieve", "--no-auto-key-import",
                 "--keyid-format=long", "--status-fd=1", "--verify",
                 JoinPath(programs_.folder().path(), "signature"), "-"},
                object);
}

}  // namespace bailiff::signing
