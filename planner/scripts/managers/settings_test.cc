// Which settings of package managers pass, and what is said of the others.

#include <string>

#include "planner/scripts/expander_test.h"

namespace bailiff {
namespace {

class ManagerSettings : public ExpanderTest {
 protected:
  ManagerSettings() { WritePackage(".", "", "test"); }

  std::string Unprotected(const std::string& command) {
    std::vector<std::string> notes = Expand(command).notes;
    std::erase_if(notes, [](const std::string& note) {
      return !absl::StartsWith(note, kUnprotected);
    });
    return absl::StrJoin(notes, "\n");
  }
};

TEST_F(ManagerSettings, HarmlessOnesAndCommentsPass) {
  WritePackage(".", "", "test",
               R"("pnpm":{"//":"why","overrides":{"//":"why"},"// a: b":""})");
  Write(".npmrc",
        "patches-dir=p\nplaywright_skip_browser_download=1\n// a remark\n"
        "PUPPETEER_SKIP_CHROME_DOWNLOAD=true\n");
  Write("pnpm-workspace.yaml",
        "dedupePeers: true\ntrustPolicy: no-downgrade\npmOnFail: ignore\n"
        "overrides: {\n  '//': why,\n}\nfetchMinSpeedKiBps: 1\n");
  Write(".yarnrc.yml", "pnpMode: loose\nenableConstraintsChecks: false\n");
  ExpectAll({{"npm test", "test"}, {"pn test", "test"}, {"yarn test", "test"}});
}

TEST_F(ManagerSettings, TheirNeighboursThatRunCodeDoNot) {
  for (const std::string line :
       {"//r.test/:tokenHelper=/x", "//${A}=x", "pm-on-fail=download",
        "extension-file=x.mjs", "enable-constraints-checks=true",
        "sass_binary_path=x"}) {
    Write(".npmrc", line);
    EXPECT_EQ(RefusalOf("pnpm test").reason(), v1::SETTING_NOT_ALLOWED) << line;
  }
}

TEST_F(ManagerSettings, KnowsWhatLaterReleasesAdd) {
  WritePackage(".", "", "dependencies");
  ExpectAll({{"npm patch add a --edit-dir commit", ""},
             {"npm patch --patches-dir p commit d", "dependencies"},
             {"pnpm peers check", ""},
             {"pnpm outdated --format json", ""}});
  Write(".npm-extension.mjs", "");
  ExpectAll({{"npm ci", "dependencies; SETTING_NOT_ALLOWED"},
             {"npm ci --ignore-extension", "dependencies"}});
}

TEST_F(ManagerSettings, AnAllowedOneThatCanRunInstallScriptsIsNamed) {
  UsePolicy("packages { allow_setting: '*' }");
  Write(".yarnrc.yml", "ofNextYear: 1\n");
  EXPECT_EQ(Unprotected("yarn install"), "");
  EXPECT_THAT(Unprotected("yarn --modules-folder vendor"),
              testing::HasSubstr("modules-folder (a flag)"));
  Write(".yarnrc.yml", "ofNextYear: 1\nyarnPath: y.cjs\n");
  EXPECT_THAT(Unprotected("yarn install"),
              testing::HasSubstr("yarnPath (.yarnrc.yml:2)"));
  EXPECT_EQ(Unprotected("yarn test"), "");
  WritePackage(".", "", "", R"("dependenciesMeta":{"a":{"built":true}})");
  EXPECT_THAT(Unprotected("yarn"), testing::HasSubstr("dependenciesMeta of a"));
  Write(".npmrc", "Modules_Dir=vendor");
  EXPECT_THAT(Unprotected("pnpm i"), testing::HasSubstr("Modules_Dir"));
  Write(".pnpmfile.cjs", "");
  EXPECT_THAT(Unprotected("pnpm i"), testing::HasSubstr(".pnpmfile.cjs"));

  UsePolicy("packages { allow_setting: '*' install_scripts: '*' }");
  EXPECT_EQ(Unprotected("yarn"), "");
}

TEST_F(ManagerSettings, PnpmsOwnShellRunsNoInstallScriptUnsaid) {
  Write("pnpm-workspace.yaml", "shellEmulator: true\n");
  Variables set = Expand("pnpm i").environment;
  EXPECT_EQ(set["npm_config_ignore_dep_scripts"], "true");
  EXPECT_EQ(set["pnpm_config_shell_emulator"], "false");
  EXPECT_EQ(Unprotected("pnpm i"), "");
  EXPECT_THAT(Expand("pnpm test").environment, testing::IsEmpty());

  UsePolicy("packages { install_scripts: 'a' }");
  EXPECT_EQ(Expand("pnpm i").environment["npm_config_ignore_dep_scripts"], "");
  EXPECT_THAT(Unprotected("pnpm i"), testing::HasSubstr("shellEmulator"));
}

TEST_F(ManagerSettings, AFetchWithNoNetworkIsNotRetried) {
  UsePolicy("packages { fetch: '*' }");
  EXPECT_EQ(Expand("npx a").environment["npm_config_fetch_retries"], "0");
  EXPECT_EQ(Expand("pnpm i").environment["npm_config_fetch_retries"], "0");
  UsePolicy("packages { fetch: '*' } network { allow_host: 'r.test' }");
  EXPECT_EQ(Expand("npx a").environment["npm_config_fetch_retries"], "");
}

}  // namespace
}  // namespace bailiff
