#include "policy/environment/code_variables.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "base/words/words.h"
#include "policy/glob/glob.h"
#include "re2/re2.h"

namespace bailiff {
namespace {

struct VariableFamily {
  // Separated by spaces. "*" stands for any text. A pattern in lower case
  // matches in any case, since package managers read their settings so.
  absl::string_view names;
  // Empty for harmless names that a later, wider pattern would catch.
  absl::string_view effect;
  // RE2, for the whole of a value that changes nothing. Null if none does.
  const char* harmless = nullptr;
};

constexpr absl::string_view kLoads = "makes programs load other code";
constexpr absl::string_view kStarts = "names a program for others to start";
constexpr absl::string_view kOptions =
    "adds options that no rule sees, and that can load or start other code";
constexpr absl::string_view kSettings =
    "chooses settings that can load or start other code";
constexpr absl::string_view kShell = "changes how the shell runs commands";
constexpr const char* kEmpty = "";

// An exact name is found first, and then the first pattern that fits.
constexpr VariableFamily kFamilies[] = {
    // The system.
    {"PATH", "chooses which file a program's name stands for"},
    {"HOME XDG_CONFIG_HOME XDG_CONFIG_DIRS XDG_DATA_HOME XDG_DATA_DIRS",
     kSettings},
    {"LD_* DYLD_* GCONV_PATH GLIBC_TUNABLES LOCPATH NLSPATH OPENSSL_CONF "
     "OPENSSL_CONF_INCLUDE OPENSSL_ENGINES OPENSSL_MODULES SASL_PATH "
     "KRB5_CONFIG GTK_MODULES GTK_PATH GIO_MODULE_DIR GIO_EXTRA_MODULES "
     "QT_PLUGIN_PATH LIBGL_DRIVERS_PATH",
     kLoads, kEmpty},

    // Shells.
    {"BASH_ENV BASH_FUNC_* BASH_ALIASES BASH_CMDS BASH_LOADABLES_PATH "
     "BASH_COMPAT BASH_XTRACEFD BASH_ARGV0 BASHOPTS SHELLOPTS POSIXLY_CORRECT "
     "PROMPT_COMMAND EXECIGNORE GLOBIGNORE MAILPATH FPATH ZDOTDIR INPUTRC "
     "NULLCMD READNULLCMD TEXTDOMAINDIR",
     kShell},
    {"CDPATH", kShell, kEmpty},
    // A file for interactive shells, and also many projects' name for a stage.
    {"ENV", kShell,
     "(dev|development|test|testing|ci|qa|local|stage|staging|prod|production)"
     "?"},
    // Prompts are expanded, substitutions and octal escapes included.
    {"PS0 PS1 PS2 PS4", kShell, R"([^$`\\]*\$? ?)"},
    // A letter, dash or slash here would cut names and flags apart.
    {"IFS", kShell, R"([\s,:;|=.@#&+]*)"},
    // Bash evaluates these as arithmetic, where a subscript runs commands.
    {"OPTIND RANDOM SRANDOM SECONDS HISTCMD MAILCHECK", kShell, "[0-9]*"},

    // Programs that other programs start.
    {"PAGER MANPAGER GIT_PAGER GH_PAGER SYSTEMD_PAGER PSQL_PAGER AWS_PAGER "
     "BAT_PAGER",
     kStarts, "(cat|less( -[FRSX]+)*|more)?"},
    {"EDITOR VISUAL FCEDIT GIT_EDITOR GIT_SEQUENCE_EDITOR HGEDITOR SVN_EDITOR "
     "GIT_ASKPASS SSH_ASKPASS SUDO_ASKPASS BROWSER",
     kStarts, "((/usr)?/bin/)?(true|false|cat|echo)|:|none|"},
    {"SHELL CONFIG_SHELL MAKESHELL", kStarts, "(/usr)?/bin/(ba|da)?sh"},
    {"LESSOPEN LESSCLOSE LESSEDIT LESSKEY LESSKEYIN RSYNC_RSH "
     "RSYNC_CONNECT_PROG CVS_RSH SVN_SSH SSH_SK_HELPER SSH_PKCS11_HELPER "
     "DIFF GREP EGREP FGREP",
     kStarts, kEmpty},
    {"LESS", kOptions, "(-?[FRSXKiMNr]+ ?)*"},
    {"TAR_OPTIONS GREP_OPTIONS ZIPOPT UNZIP UNZIPOPT MANOPT MANROFFOPT "
     "VIMINIT EXINIT PARALLEL",
     kOptions, kEmpty},
    {"RIPGREP_CONFIG_PATH CURL_HOME WGETRC GNUPGHOME HGRCPATH ACKRC AWKPATH "
     "AWKLIBPATH VIMRUNTIME BAT_CONFIG_PATH PSQLRC DOCKER_CONFIG KUBECONFIG",
     kSettings, "(/dev/null)?"},

    // Git has many, and adds more, so the harmless ones are listed.
    {"GIT_AUTHOR_* GIT_COMMITTER_* GIT_TERMINAL_PROMPT GIT_OPTIONAL_LOCKS "
     "GIT_MERGE_AUTOEDIT GIT_MERGE_VERBOSITY GIT_*_PATHSPECS GIT_ADVICE "
     "GIT_LFS_SKIP_SMUDGE GIT_FLUSH GIT_PROGRESS_DELAY GIT_REFLOG_ACTION "
     "GIT_NO_REPLACE_OBJECTS GIT_NO_LAZY_FETCH GIT_CEILING_DIRECTORIES "
     "GIT_DEFAULT_HASH GIT_DIFF_OPTS GIT_NOTES_REF GIT_CURL_VERBOSE "
     "GIT_HTTP_LOW_SPEED_* "
     // Not git's own: builds use these to stamp what they make.
     "GIT_SHA GIT_HASH GIT_COMMIT GIT_COMMIT_* GIT_BRANCH GIT_TAG GIT_REF "
     "GIT_REV GIT_REVISION GIT_VERSION GIT_ROOT",
     ""},
    {"GIT_CONFIG_NOSYSTEM GIT_ATTR_NOSYSTEM", kSettings, "1|true"},
    {"GIT_CONFIG_GLOBAL GIT_CONFIG_SYSTEM", kSettings, "/dev/null"},
    {"GIT_TRACE*", "names a file for git to write", "0|1|2|true|false|"},
    {"GIT_*", "can make git start other programs or read other settings"},

    // Node and its package managers.
    {"NODE_OPTIONS", kOptions,
     R"((\s*--(max[-_](old|semi)[-_]space[-_]size=\d+|max-http-header-size=\d+|)"
     R"(stack-trace-limit=\d+|enable-source-maps|expose[-_]gc|no-warnings|)"
     R"((no|throw|trace|pending)-deprecation|trace-(warnings|uncaught|exit)|)"
     R"(disable-warning=\w+|unhandled-rejections=[a-z-]+|)"
     R"(dns-result-order=\w+|openssl-legacy-provider|use-(openssl|system)-ca|)"
     R"((no-)?experimental-(vm-modules|strip-types|transform-types|fetch|)"
     R"(json-modules|sqlite|require-module|detect-module))(\s+|$))*)"},
    {"NODE_PATH NODE_REPL_EXTERNAL_MODULE NODE_COMPILE_CACHE "
     "ESBUILD_BINARY_PATH TS_NODE_COMPILER",
     kLoads, kEmpty},
    {"npm_config_loglevel npm_config_color npm_config_progress npm_config_fund "
     "npm_config_audit npm_config_update_notifier npm_config_unicode "
     "npm_config_timing yarn_enable_colors yarn_enable_progress_bars "
     "yarn_enable_telemetry yarn_enable_immutable_installs",
     ""},
    {"npm_config_* pnpm_config_* yarn_* corepack_* npm_execpath "
     "npm_node_execpath npm_lifecycle_* npm_package_json PNPM_HOME BUN_OPTIONS "
     "BUN_CONFIG_*",
     kSettings},

    // Python.
    {"PYTHONPATH PYTHONHOME PYTHONSTARTUP PYTHONUSERBASE PYTHONPLATLIBDIR "
     "PYTHONPYCACHEPREFIX PYTHONEXECUTABLE PYTHONINSPECT PYTHON_PRESITE "
     "PYTEST_PLUGINS __PYVENV_LAUNCHER__",
     kLoads, kEmpty},
    {"PYTHONBREAKPOINT", kLoads, "0?"},
    // A category with a dot in it is imported.
    {"PYTHONWARNINGS", kLoads, R"([\w:, -]*)"},
    {"PYTEST_ADDOPTS", kOptions, R"((-[qvxs]+(\s+|$))*)"},
    {"PIP_CONFIG_FILE PIP_PYTHON PIP_*INDEX_URL PIP_FIND_LINKS PIP_REQUIREMENT "
     "PIP_CONSTRAINT PIP_EDITABLE UV_CONFIG_FILE UV_*INDEX* UV_FIND_LINKS "
     "PYENV_ROOT PYENV_HOOK_PATH",
     kSettings, kEmpty},

    // Other interpreters.
    {"PERL5OPT PERL5LIB PERLLIB PERL5DB PERL5SHELL PERLIO PERL_USE_UNSAFE_INC "
     "RUBYLIB RUBYPATH RUBYGEMS_GEMDEPS GEM_HOME GEM_PATH BUNDLE_GEMFILE "
     "LUA_INIT* LUA_PATH* LUA_CPATH* PHPRC PHP_INI_SCAN_DIR TCLLIBPATH "
     "TCL_LIBRARY R_PROFILE R_PROFILE_USER R_LIBS* JULIA_LOAD_PATH ERL_*FLAGS "
     "ERL_LIBS DOTNET_STARTUP_HOOKS DOTNET_ADDITIONAL_DEPS CORECLR_PROFILER*",
     kLoads, kEmpty},
    {"RUBYOPT", kOptions, "(-w|-W[012]?)?"},

    // Java.
    {"JAVA_TOOL_OPTIONS _JAVA_OPTIONS JDK_JAVA_OPTIONS JDK_JAVAC_OPTIONS "
     "JAVA_OPTS JAVA_OPTIONS MAVEN_OPTS GRADLE_OPTS ANT_OPTS SBT_OPTS",
     kOptions,
     R"((\s*(-X(mx|ms|ss)\d+[kKmMgG]?|-ea|-XX:MaxMetaspaceSize=\d+[kKmMgG]?|)"
     R"(-D(file\.encoding|user\.(language|country|timezone)|)"
     R"(java\.awt\.headless|org\.gradle\.daemon)=[\w/+-]+)(\s+|$))*)"},
    {"CLASSPATH JAVA_HOME JAVACMD MAVEN_ARGS GRADLE_USER_HOME", kLoads, kEmpty},

    // Rust and Go.
    {"RUSTC RUSTC_WRAPPER RUSTC_WORKSPACE_WRAPPER RUSTDOC RUSTFMT CARGO "
     "CARGO_BUILD_RUSTC* CARGO_BUILD_RUSTDOC* CARGO_TARGET_*_RUNNER "
     "CARGO_TARGET_*_LINKER CARGO_*CREDENTIAL_PROVIDER* GOCACHEPROG GOAUTH "
     "GCCGO",
     kStarts, kEmpty},
    {"RUSTFLAGS RUSTDOCFLAGS CARGO_*_RUSTFLAGS CARGO_*_RUSTDOCFLAGS", kOptions,
     R"((\s*(-[ADWF] ?[\w:-]+|--cfg[ =]\w+|-C ?(opt-level|debuginfo|)"
     R"(target-cpu|codegen-units)=[\w-]+)(\s+|$))*)"},
    {"RUSTUP_TOOLCHAIN", kStarts, R"(\w[\w.-]*)"},
    {"CARGO_HOME RUSTUP_HOME CARGO_ALIAS_* GOROOT GOENV GOTOOLDIR", kSettings},
    {"GOTOOLCHAIN", kStarts, "local"},
    {"GOFLAGS", kOptions,
     R"((\s*-(mod=\w+|count=\d+|tags=[\w,]+|buildvcs=\w+|race|trimpath|v))"
     R"((\s+|$))*)"},

    // C, C++ and make.
    {"CC CXX CPP LD AR AS RANLIB STRIP FC MAKE PKG_CONFIG", kStarts,
     R"((cc|gcc|clang|c\+\+|g\+\+|clang\+\+|ld|lld|ar|ranlib|make)(-\d+)?)"},
    {"CFLAGS CXXFLAGS CPPFLAGS LDFLAGS CGO_*FLAGS", kOptions,
     R"((\s*-(O\w?|g\w*|W[\w=+-]*|std=[\w+]+|[DU]\w+(=\w*)?|[IL][\w./-]+|)"
     R"(l\w+|m[\w=.-]+|pthread|pedantic|static|fPI[CE]|fsanitize=[\w,]+|)"
     R"(fno-[\w-]+)(\s+|$))*)"},
    {"MAKEFLAGS GNUMAKEFLAGS MFLAGS", kOptions,
     R"((\s*(-j ?\d*|-[ks]|--no-print-directory)(\s+|$))*)"},
    {"MAKEFILES GCC_EXEC_PREFIX COMPILER_PATH CCC_OVERRIDE_OPTIONS "
     "CCACHE_PREFIX CMAKE_*_LAUNCHER CMAKE_TOOLCHAIN_FILE CONFIG_SITE "
     "CGO_*FLAGS_ALLOW",
     kLoads, kEmpty},
    // These can name a symbolizer to start.
    {"ASAN_OPTIONS UBSAN_OPTIONS TSAN_OPTIONS MSAN_OPTIONS LSAN_OPTIONS",
     kOptions, R"((\w+=(\d+|true|false)([:, ]|$))*)"},
    {"ASAN_SYMBOLIZER_PATH LLVM_SYMBOLIZER_PATH", kStarts, kEmpty},
};

// No value of these is harmless.
constexpr VariableFamily kWindowsFamilies[] = {
    {"PATHEXT NODEFAULTCURRENTDIRECTORYINEXEPATH DPATH",
     "chooses which file a program's name stands for"},
    {"COMSPEC", kStarts},
    {"SYSTEMROOT WINDIR SYSTEMDRIVE PROGRAMFILES* PROGRAMW6432 "
     "COMMONPROGRAM* PSMODULEPATH COR_* COMPLUS_* APPDOMAIN_MANAGER_* DEVPATH "
     "__COMPAT_LAYER",
     kLoads},
    {"USERPROFILE HOMEDRIVE HOMEPATH APPDATA LOCALAPPDATA PROGRAMDATA "
     "ALLUSERSPROFILE",
     kSettings},
    // The first three change how Git Bash splits a command line.
    {"MSYS MSYS2_* CYGWIN CL _CL_ _LINK_", kOptions},
};

// The table, arranged so that an ordinary name is dismissed quickly.
class FamilyIndex {
 public:
  FamilyIndex() {
    for (const VariableFamily& family : kFamilies) {
      for (const absl::string_view name : absl::StrSplit(family.names, ' ')) {
        if (absl::StrContains(name, '*') || absl::ascii_islower(name[0])) {
          patterns_.emplace_back(name, &family);
        } else {
          exact_.emplace(name, &family);
        }
      }
    }
  }

  const VariableFamily* Find(absl::string_view name) const {
    if (const auto it = exact_.find(name); it != exact_.end()) {
      return it->second;
    }
    if (name.empty()) return nullptr;
    std::string lower = absl::AsciiStrToLower(name);
    std::ranges::replace(lower, '-', '_');
    for (const auto& [pattern, family] : patterns_) {
      const absl::string_view spelled =
          absl::ascii_islower(pattern[0]) ? lower : name;
      if (pattern[0] == spelled[0] && StarMatches(pattern, spelled)) {
        return family;
      }
    }
    return nullptr;
  }

 private:
  absl::flat_hash_map<absl::string_view, const VariableFamily*> exact_;
  std::vector<std::pair<absl::string_view, const VariableFamily*>> patterns_;
};

const VariableFamily* FamilyOf(absl::string_view name) {
  static const FamilyIndex* const kIndex = new FamilyIndex;
  return kIndex->Find(name);
}

}  // namespace

std::optional<absl::string_view> EffectOnCode(
    absl::string_view name, std::optional<absl::string_view> value) {
  const VariableFamily* family = FamilyOf(name);
  if (family == nullptr || family->effect.empty()) return std::nullopt;
  if (value && family->harmless != nullptr &&
      RE2::FullMatch(re2::StringPiece(value->data(), value->size()),
                     RE2(family->harmless, RE2::Latin1))) {
    return std::nullopt;
  }
  return family->effect;
}

bool IsOnlyForPrograms(absl::string_view name) {
  const VariableFamily* family = FamilyOf(name);
  return family != nullptr && family->effect != kShell &&
         family->effect != kLoads && !HasWord("PATH HOME SHELL FCEDIT", name);
}

std::optional<absl::string_view> EffectOnWindowsCode(absl::string_view name) {
  for (const VariableFamily& family : kWindowsFamilies) {
    for (const absl::string_view pattern : absl::StrSplit(family.names, ' ')) {
      if (StarMatches(pattern, name)) return family.effect;
    }
  }
  return std::nullopt;
}

}  // namespace bailiff
