// Git does what it would outside, or fails.

#include "tests/home/day.h"

namespace bailiff {
namespace {

class UsersGit : public Day {
 protected:
  UsersGit() { Output("git init -q"); }
};

TEST_F(UsersGit, HasTheirSettingsAndNoCredential) {
  EXPECT_THAT(Do(R"(set_to() { git config --global "$@"; }
      set_to merge.conflictStyle diff3; set_to alias.last 'log -1'
      set_to http.extraHeader 'Authorization: CANARY'
      set_to http.https://a.test/.proxy http://me:CANARY@proxy.test
      set_to url.https://me:CANARY@a.test/.insteadOf https://a.test/
      set_to credential.helper '!echo password=CANARY'; set_to github.token CANARY
      set_to sendemail.smtpPass CANARY; set_to alias.up '!curl --password CANARY'
      set_to filter.a.clean 'openssl enc -k CANARY'; set_to filter.b.clean 'openssl enc -pass pass:CANARY'
      set_to alias.get '!curl -u me:CANARY'; set_to core.sshCommand 'sshpass -p CANARY ssh'
      set_to hooks.chat https://a.test/services/CANARY
      b 'git config --list; grep -rs ANARY ~ || :')"),
              Says("conflictstyle=diff3", "alias.last=log -1"));
}

TEST_F(UsersGit, ReadsAConfigAsEditorsSaveIt) {
  scratch_.Write("home/.gitconfig",
                 "\xEF\xBB\xBF[USER]\r\n\tName = \"A B\"\r\n");
  EXPECT_EQ(Do("b 'git config --get user.name'"), "A B\n");
}

TEST_F(UsersGit, DecidesEachConditionItself) {
  Do(R"(git remote add origin https://me@a.test/work/app.git
      include() { git config -f ~/.git-$1 user.$1 yes; git config --global "includeIf.$2.path" .git-$1; }
      include remote 'hasconfig:remote.*.url:https://me@a.test/work/**'
      include other 'hasconfig:remote.*.url:https://you@a.test/**'
      include login 'hasconfig:remote.*.url:https://he:CANARY@a.test/**'
      include folder "gitdir:$PWD/"; include elsewhere 'gitdir:~/none/'
      include branch onbranch:topic)");
  Do("b 'git config --list'");
  const std::string ask = "git switch -qC topic; git config --get-regexp ^user";
  const std::string inside = Do("b '" + ask + "'");
  EXPECT_EQ(inside, Do(ask));
  EXPECT_THAT(inside, Says("user.remote", "user.folder", "user.branch"));
}

TEST_F(UsersGit, HasTheirAttributesIgnoreFileAndHooks) {
  EXPECT_THAT(
      Do(R"(mkdir -p ~/.config/git ~/hooks; echo '*.log' > ~/.config/git/ignore
      echo '* text' > ~/.config/git/attributes; touch a.log; printf 'a\r\n' > f
      printf '#!/bin/sh\necho hooked\n' > ~/hooks/pre-commit; chmod +x ~/hooks/*
      git config --global core.hooksPath '~/hooks'
      b 'git add . && git commit -qm one'; git ls-tree -l HEAD)"),
      testing::AllOf(Says("hooked", " 2\tf\n"), testing::Not(Says("a.log"))));
}

TEST_F(UsersGit, StoresAPointerForLfs) {
  EXPECT_THAT(
      Do(R"(git lfs install --skip-repo; echo '*.bin filter=lfs' > .gitattributes; seq 9999 > big.bin
      b 'git add . && git commit -qm one'; git cat-file -p HEAD:big.bin)"),
      Says("oid sha256:", "git lfs update"));
  EXPECT_EQ(Do(R"(git lfs update > /dev/null; touch -d '1 hour ago' big.bin
      bailiff run --policy builtin:read-only -- git diff --quiet
      mkdir sub; cd sub; b 'git status -s')"),
            "");
}

TEST_F(UsersGit, FailsWhereAFilterIsOutOfSight) {
  Do(R"(echo 'f filter=upper' > .gitattributes
      printf '#!/bin/sh\ntr a-z A-Z\n' > $OUT/upper; chmod +x $OUT/upper
      git config --global filter.upper.clean $OUT/upper)");
  EXPECT_THAT(Do("no b 'git add f'; no git cat-file -e :f"),
              Says("a git filter failed"));
  ExtendDev("files { read: '" + scratch_ / "out/upper" + "' }");
  EXPECT_THAT(Do("bp 'git add f'; git cat-file -p :f"), Says("RED"));
}

TEST_F(UsersGit, FailsWhereARequiredFilterHasNoCommand) {
  Do(R"(echo 'f filter=must' > .gitattributes; git config --global filter.must.required true
      no b 'git add f')");
}

TEST_F(UsersGit, SaysThatAChangedHiddenFileIsLeftOutOfACommit) {
  EXPECT_THAT(
      Do(R"(echo A=1 > test.env; touch -d '1 hour ago' test.env; git add .; git commit -qm one
      echo A=22 > test.env; echo more >> f; b 'git commit -qam two')"),
      Says("test.env is hidden", "unchanged"));
}

TEST_F(UsersGit, ShowsNoCredentialOrOtherRepositoryInTheEnclosingOne) {
  Do(R"(mkdir -p nvim ssh/.ssh npm; ln -s $PWD/ssh/.ssh $PWD/npm/.npmrc ~; git init -q other
      echo CANARY | tee ssh/.ssh/key npm/.npmrc > other/notes
      cd nvim; b 'git status -s; grep -q blue ../f'; no b 'grep -rs ANARY ..')");
}

TEST_F(UsersGit, MakesNoUnsignedCommitWhereOneShouldBeSigned) {
  EXPECT_THAT(Do(R"(git add f; git config --global commit.gpgSign true
      no b 'git commit -qm one'; no git rev-parse -q --verify HEAD)"),
              Says("ask for a signature"));
}

TEST_F(UsersGit, MakesNoCommitThatWouldSkipAHook) {
  EXPECT_THAT(
      Do(R"(git add f; mkdir $OUT/hooks; git config core.hooksPath $OUT/hooks
      no b 'git commit -qm one'; no git rev-parse -q --verify HEAD)"),
      Says("git makes no commit", "read: \"" + scratch_ / "out/hooks"));
}

TEST_F(UsersGit, MakesNoCommitThatWouldSkipALinkedHook) {
  scratch_.Write("out/check", "#!/bin/sh\necho hooked", 0755);
  const std::string grant = "read: \"" + scratch_ / "out/check\"";
  EXPECT_THAT(Do("git add f; ln -s $OUT/check .git/hooks/pre-commit; no b 'git "
                 "commit -qm one'"),
              Says("git makes no commit", grant));
  ExtendDev("files { " + grant + " }");
  EXPECT_EQ(Do("bp 'git commit -qm one'"), "hooked\n");
}

TEST_F(UsersGit, ReadsARepositoryFromASubfolder) {
  Do(R"(mkdir -p apps/web; echo 1 > apps/web/a; git add .; git commit -qm one; git tag v1
      echo CANARY | tee .env > apps/prod.env; echo 2 > apps/web/a)");
  for (const std::string profile : {"dev", "read-only"}) {
    EXPECT_THAT(Do("cd apps/web; bailiff run --policy builtin:" + profile +
                   " -c 'git status -s; git log --oneline; git diff; "
                   "git describe --tags; cat ../../.env ../prod.env'"),
                Says(" M a\n", " one\n", "+2\n", "v1\n"));
  }
  EXPECT_THAT(Do("cd apps/web; no b 'git add a'; no b 'touch ../x'"),
              Says("--workspace " + scratch_ / "ws"));
}

TEST_F(UsersGit, ShowsNoEnclosingRepositoryWhereNothingCanBeHidden) {
  ExtendDev("sandbox { minimum: REDUCED maximum: REDUCED }");
  Do("mkdir web; echo CANARY > .env; cd web; bp 'echo began'; no bp 'cat "
     "../.env'");
}

TEST_F(UsersGit, NeverOpensARepositoryOfTheWholeHome) {
  Do(R"(cd; git init -q; echo CANARY > notes; git add notes; git commit -qm one
      mkdir app; cd app; no b 'git show HEAD:notes'; no b 'cat ../notes')");
}

TEST_F(UsersGit, WorksWithASplitIndex) {
  EXPECT_EQ(
      Do(R"(echo PUBLIC=1 > .env.test; echo old > .env; touch -d '1 hour ago' .env
      git add .; git commit -qm one; echo CANARY > .env; git update-index --split-index
      b 'cat .env.test; touch g; git add -A; git commit -qm two; cat .env.test' 2> /dev/null)"),
      "PUBLIC=1\nPUBLIC=1\n");
}

TEST_F(UsersGit, SaysWhatToGrantForBorrowedObjects) {
  Do(R"(git init -q $OUT/base; git -C $OUT/base commit -q --allow-empty -m borrowed
      git clone -q --shared $OUT/base app)");
  const std::string grant = "read: \"" + scratch_ / "out/base/.git/objects\"";
  EXPECT_THAT(Do("cd app; no b 'git log'"), Says(grant));
  ExtendDev("files { " + grant + " }");
  EXPECT_THAT(Do("cd app; bp 'git log'"), Says("borrowed"));
}

TEST_F(UsersGit, SaysWhatToGrantForALinkedGitFolder) {
  Do("mv .git $OUT/store; ln -s $OUT/store .git");
  const std::string grant = "write: \"" + scratch_ / "out/store\"";
  EXPECT_THAT(Do("no b 'git status'"), Says(grant));
  ExtendDev("files { " + grant + " }");
  Do("bp 'git add f && git commit -qm one'; git log; bp 'touch "
     ".git/hooks/x'; "
     "test ! -e .git/hooks/x");
}

TEST_F(UsersGit, ProtectsHooksHoweverTheirPathIsSpelled) {
  scratch_.Write("ws/plant.sh", "touch hooks/pre-commit");
  Do(R"(mkdir hooks; up=$(getent passwd root | cut -d: -f6 | sed 's|/[^/]*|/..|g')
      for path in ':(optional)hooks' "~root$up$PWD/hooks"; do
        git config core.hooksPath "$path"; b 'sh plant.sh'; test ! -e hooks/pre-commit
      done)");
}

}  // namespace
}  // namespace bailiff
