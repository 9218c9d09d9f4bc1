#include "policy/rules/program_syntax.h"

#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "base/words/words.h"
#include "policy/rules/flags.h"

namespace bailiff::matching {
namespace {

// An option that is missing here only makes rules more careful. One that is
// wrong about its value would hide the subcommand, so those whose value is
// optional are listed with it attached, or not at all.
// clang-format off
constexpr absl::string_view kGitOptions[] = {
    "-C=", "-c=", "-P", "-p", "--no-pager", "--paginate", "--git-dir=",
    "--work-tree=", "--namespace=", "--config-env=", "--attr-source=",
    "--exec-path=*", "--bare", "--no-replace-objects", "--no-lazy-fetch",
    "--no-optional-locks", "--no-advice", "--literal-pathspecs",
    "--glob-pathspecs", "--noglob-pathspecs", "--icase-pathspecs"};
constexpr absl::string_view kNpmOptions[] = {
    "-C=", "--prefix=", "-w=", "--workspace=", "-ws", "--workspaces",
    "--include-workspace-root", "-g", "--global", "-s", "--silent", "-q",
    "--quiet", "-d", "--verbose", "--loglevel=", "--json", "--offline",
    "--prefer-offline", "--if-present", "--ignore-scripts",
    "--foreground-scripts", "--legacy-peer-deps", "--no-audit", "--no-fund",
    "--no-color", "--no-progress", "--no-update-notifier", "--registry=",
    "--cache="};
constexpr absl::string_view kNpmSynonyms[] = {
    "install add i in ins inst insta instal isnt isnta isntal isntall",
    "ci clean-install ic install-clean isntall-clean", "install-test it",
    "install-ci-test cit clean-install-test sit",
    "uninstall unlink remove rm r un", "update u up upgrade udpate",
    "run run-script rum urn", "test t tst", "exec x", "init create innit",
    "ls list", "ll la", "view info show v", "explain why", "config c",
    "link ln", "rebuild rb", "dedupe ddp", "search find s se", "owner author",
    "dist-tag dist-tags", "adduser add-user", "docs home", "bugs issues",
    "help hlep", "version verison", "org ogr"};
constexpr absl::string_view kPnpmOptions[] = {
    "-C=", "--dir=", "-F=", "--filter=", "--filter-prod=", "-r", "--recursive",
    "-w", "--workspace-root", "-g", "--global", "-s", "--silent", "--parallel",
    "--stream", "--if-present", "--offline", "--reporter=", "--loglevel=",
    "--workspace-concurrency="};
constexpr absl::string_view kPnpmSynonyms[] = {
    "install i", "install-test it", "remove rm uninstall un uni",
    "update up upgrade", "run run-script", "test t tst", "list ls", "link ln",
    "rebuild rb"};
constexpr absl::string_view kYarnOptions[] = {
    "--cwd=", "-s", "--silent", "--verbose", "--json", "--offline",
    "--prefer-offline", "--frozen-lockfile", "--ignore-scripts",
    "--non-interactive", "--no-progress"};
constexpr absl::string_view kCargoOptions[] = {
    "+*", "-C=", "-Z=", "--config=", "--color=", "-q", "--quiet", "-v", "-vv",
    "--verbose", "--locked", "--offline", "--frozen"};
constexpr absl::string_view kCargoSynonyms[] = {
    "build b", "check c", "doc d", "run r", "test t", "remove rm"};
constexpr absl::string_view kRustupOptions[] = {
    "+*", "-q", "--quiet", "-v", "--verbose"};
constexpr absl::string_view kGoOptions[] = {
    "-C="};
constexpr absl::string_view kPythonOptions[] = {
    "-B", "-E", "-I", "-O", "-OO", "-P", "-S", "-b", "-bb", "-q", "-s", "-u",
    "-W=", "-X="};
constexpr absl::string_view kPipOptions[] = {
    "-q", "-qq", "--quiet", "-v", "-vv", "--verbose", "--isolated",
    "--require-virtualenv", "--no-input", "--no-color", "--no-cache-dir",
    "--disable-pip-version-check", "--python=", "--cache-dir=", "--log=",
    "--proxy=", "--retries=", "--timeout=", "--cert=", "--trusted-host="};
constexpr absl::string_view kUvOptions[] = {
    "-q", "--quiet", "-v", "--verbose", "-n", "--no-cache", "--offline",
    "--no-progress", "--no-config", "--color=", "--directory=", "--project=",
    "--cache-dir=", "--config-file="};
constexpr absl::string_view kPoetryOptions[] = {
    "-q", "--quiet", "-v", "-vv", "-vvv", "--verbose", "-n", "--no-interaction",
    "--ansi", "--no-ansi", "--no-cache", "--no-plugins", "-C=", "--directory=",
    "-P=", "--project="};
constexpr absl::string_view kMakeOptions[] = {
    "-C=", "--directory=", "-f=", "--file=", "-j*", "--jobs=*", "-B", "-k",
    "-n", "-s", "--silent", "--keep-going", "--no-print-directory"};
constexpr absl::string_view kDockerOptions[] = {
    "-D", "--debug", "-H=", "--host=", "-c=", "--context=", "--config=", "-l=",
    "--log-level=", "--tls", "--tlsverify", "--tlscacert=", "--tlscert=",
    "--tlskey="};
constexpr absl::string_view kKubectlOptions[] = {
    "-n=", "--namespace=", "--context=", "--cluster=", "--kubeconfig=",
    "--user=", "-s=", "--server=", "--as=", "--request-timeout=", "-v="};
constexpr absl::string_view kTerraformOptions[] = {
    "-chdir=*"};
constexpr absl::string_view kBazelOptions[] = {
    "--batch", "--bazelrc=", "--output_base=", "--output_user_root=",
    "--host_jvm_args=", "--nohome_rc", "--nosystem_rc", "--noworkspace_rc",
    "--ignore_all_rc_files"};
// clang-format on

struct KnownProgram {
  absl::string_view name;
  ProgramSyntax syntax;
};

constexpr KnownProgram kKnownPrograms[] = {
    {"git", {kGitOptions}},
    {"npm", {kNpmOptions, kNpmSynonyms, true}},
    {"npm-cli.js", {kNpmOptions, kNpmSynonyms, true}},
    {"pnpm", {kPnpmOptions, kPnpmSynonyms}},
    {"pn", {kPnpmOptions, kPnpmSynonyms}},
    {"yarn", {kYarnOptions}},
    {"yarnpkg", {kYarnOptions}},
    {"cargo", {kCargoOptions, kCargoSynonyms}},
    {"rustup", {kRustupOptions}},
    {"go", {kGoOptions}},
    {"python", {kPythonOptions}},
    {"pip", {kPipOptions}},
    {"uv", {kUvOptions}},
    {"poetry", {kPoetryOptions}},
    {"make", {kMakeOptions}},
    {"docker", {kDockerOptions}},
    {"kubectl", {kKubectlOptions}},
    {"terraform", {kTerraformOptions}},
    {"bazel", {kBazelOptions}},
    {"bazelisk", {kBazelOptions}},
};

}  // namespace

absl::string_view WithoutVersion(absl::string_view name) {
  return name.substr(0, name.find_last_not_of("0123456789.") + 1);
}

ProgramSyntax SyntaxOf(const Invocation& invocation) {
  for (const absl::string_view name : {WithoutVersion(invocation.name),
                                       WithoutVersion(invocation.real_name)}) {
    for (const KnownProgram& program : kKnownPrograms) {
      if (program.name == name) return program.syntax;
    }
  }
  return {};
}

size_t OptionLength(absl::string_view option, std::span<const Argument> words) {
  absl::string_view word = words[0].text;
  if (absl::ConsumeSuffix(&option, "*")) {
    return word.size() > option.size() && absl::StartsWith(word, option) ? 1
                                                                         : 0;
  }
  const bool takes_value = absl::ConsumeSuffix(&option, "=");
  if (!absl::ConsumePrefix(&word, option)) return 0;
  const Argument next = words.size() > 1 ? words[1] : Argument{};
  if (!takes_value) {
    // npm lets any switch take such a word as its value.
    return word.empty() && !HasWord("true false null", next.text) ? 1 : 0;
  }
  if (!word.empty()) return word[0] == '=' && word.size() > 1 ? 1 : 0;
  // A dynamic value is left for the caller to find.
  if (words.size() == 1 || next.dynamic) return 1;
  // Programs disagree on whether an option can be another's value.
  return IsOption(next.text) ? 0 : 2;
}

absl::string_view SynonymsOf(const ProgramSyntax& syntax,
                             absl::string_view word) {
  for (const absl::string_view names : syntax.synonyms) {
    if (HasWord(names, word)) return names;
  }
  return {};
}

}  // namespace bailiff::matching
