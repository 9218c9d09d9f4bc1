"""The heavier tools install with a token, and then again from a lock file. ./dev installs runs this."""

from __future__ import annotations

import os
import re
import subprocess
import unittest

from installing import InstallTest
from registry import TOKEN


class RealTools(InstallTest):
    def use_conda_tools(self) -> None:
        self.env["PATH"] = f"{os.environ['BAILIFF_CONDA']}:{self.env['PATH']}"

    def test_npx(self) -> None:
        self.use_npm_registry()
        manifest = '{"name": "tool", "version": "1.0.0", "bin": "run.js"}'
        self.registry.add_npm("tool", {"package.json": manifest, "run.js": "#!/usr/bin/env node\nconsole.log('ran')"})
        self.assertIn("ran", self.install("npx -y tool"))

    def use_yarn_4(self) -> None:
        self.use_npm_tools("BAILIFF_YARN_4")
        self.registry.add_npm("pad")
        self.write("package.json", '{"dependencies": {"pad": "1.0.0"}}')
        self.write("yarn.lock", "")

    def test_yarn_4(self) -> None:
        self.use_yarn_4()
        scoped = self.serve("127.0.0.3")
        scoped.add_npm("@corp/pad")
        self.env["MY_TOKEN"] = TOKEN
        self.write(
            "~/.yarnrc.yml",
            f'npmRegistryServer: "{self.registry.url}/npm" # ours\nnpmAuthToken: ${{MY_TOKEN}}\nnpmScopes:\n  corp:\n'
            f"    npmRegistryServer: {scoped.url}/npm\nnpmRegistries:\n"
            f"  //{scoped.host}/npm: {{npmAlwaysAuth: true, npmAuthIdent: 'me:{TOKEN}'}}\n",
        )
        self.install("yarn add @corp/pad")
        self.forget()
        self.install("yarn install --immutable")
        self.assertEqual(self.output("yarn node -r pad -r @corp/pad -e ''"), "padded\npadded\n")

    def test_yarn_4_of_the_project_beside_yarn_1(self) -> None:
        self.use_yarn_4()
        self.use_npm_tools("BAILIFF_TOOLS")
        with open(os.path.join(os.environ["BAILIFF_YARN_4"], "yarn"), encoding="utf-8") as release:
            self.write(".yarn/releases/yarn.cjs", release.read())
        self.write(".yarnrc.yml", "yarnPath: .yarn/releases/yarn.cjs\n")
        self.write("~/.yarnrc.yml", f"npmRegistryServer: {self.registry.url}/npm\nnpmAuthToken: {TOKEN}\n")
        self.install("yarn install")
        self.assertTrue((self.workspace / ".pnp.cjs").exists())

    def test_pip_in_an_environment(self) -> None:
        self.registry.add_python("pad", self.registry)
        self.env["PIP_INDEX_URL"] = f"https://me:{TOKEN}@{self.registry.host}/python/simple"
        self.write("requirements.txt", "pad==1.0\n")
        self.install("python3 -m venv .venv && . .venv/bin/activate && pip install -r requirements.txt && env")
        self.assertEqual(self.output(".venv/bin/python -c 'import pad'"), "padded\n")

    def test_uv(self) -> None:
        self.use_conda_tools()
        files = self.serve("127.0.0.3", private=False)
        for name in ("pad", "pip"):
            self.registry.add_python(name, files)
        self.env.update(UV_INDEX_OUR_OWN_USERNAME="me", UV_INDEX_OUR_OWN_PASSWORD=TOKEN)
        self.write(
            "~/.config/uv/uv.toml",
            f'# was {TOKEN}\n[[index]]\nname = "our-own"\nurl = "{self.registry.url}/python/simple"\n'
            'default = true\nauthenticate = "always"\n',
        )
        self.write("pyproject.toml", '[project]\nname = "app"\nversion = "1"\ndependencies = ["pad"]\n')
        self.install("uv sync")
        self.forget(".venv")
        self.install("uv sync --frozen")
        self.assertEqual(self.output("uv run python -c 'import pad'"), "padded\n")

    def use_cargo(self, dependency: str) -> None:
        self.use_conda_tools()
        self.write("Cargo.toml", f'[package]\nname = "app"\nedition = "2021"\n[dependencies]\npad = {dependency}\n')
        self.write("src/main.rs", 'fn main() { println!("{}", pad::TEXT) }')
        # The user's own downloads are in sight, and must stay as they are.
        self.write("~/.cargo/registry/CACHEDIR.TAG", "")
        self.write(
            "~/.cargo/config.toml",
            f'[registries.our-own]\nindex = "sparse+{self.registry.url}/cargo/index/"\n'
            '[source.crates-io]\nreplace-with = "our-own"\n',
        )
        self.write("~/.cargo/credentials.toml", f'[registries.our-own]\ntoken = "{TOKEN}"\n')

    def check_cargo(self) -> None:
        self.install("cargo fetch")
        self.forget()
        self.install("cargo build --locked")
        self.options = []
        self.assertEqual(self.output("cargo run -q"), "padded\n")
        self.assertEqual(os.listdir(self.home / ".cargo/registry"), ["CACHEDIR.TAG"])

    def test_cargo_with_a_named_registry(self) -> None:
        self.use_cargo('{ version = "1", registry = "our-own" }')
        self.registry.add_crate(self.registry)
        self.check_cargo()

    def test_cargo_with_a_mirror_and_a_download_host(self) -> None:
        self.use_cargo('"1"')
        self.registry.add_crate(self.serve("127.0.0.3", private=False))
        self.check_cargo()

    def test_go(self) -> None:
        self.use_conda_tools()
        # Go asks no proxy for 127.*, and only a registry has a door there.
        self.registry = self.serve("10.0.0.3")
        self.registry.add_go_module(self.serve("10.0.0.3", private=False))
        self.write("~/.config/go/env", f"GOPROXY={self.registry.url}/go\nGOSUMDB=off\n")
        self.write("~/.netrc", f"machine {self.registry.host} login me password {TOKEN}\n")
        self.write("~/go/pkg/mod/cache/lock", "")
        self.write("go.mod", "module app\ngo 1.21\n")
        self.write("main.go", 'package main\nimport ("os"; "pad.test/pad")\nfunc main() { os.Stdout.WriteString(pad.Text) }')
        self.install("go mod tidy")
        self.forget()
        self.install("go mod download")
        self.assertEqual(self.output("go run ."), "padded")

    def use_maven(self, server: str) -> None:
        self.registry.add_maven("parent", "pom")
        mirror = f"<mirror><id>own</id><mirrorOf>*</mirrorOf><url>{self.registry.url}/maven</url></mirror>"
        self.write("~/.m2/settings.xml", f"<settings><servers>{server}</servers><mirrors>{mirror}</mirrors></settings>")
        self.write(
            "pom.xml",
            "<project><modelVersion>4.0.0</modelVersion><artifactId>app</artifactId><parent><groupId>test</groupId>"
            "<artifactId>parent</artifactId><version>1</version></parent></project>",
        )

    def test_maven(self) -> None:
        self.env["MY_TOKEN"] = TOKEN
        self.use_maven("<server><id>own</id><username>me</username><password>${env.MY_TOKEN}</password></server>")
        self.install("mvn -B validate")
        self.output("mvn -B -o validate")

    def test_maven_with_an_encrypted_password(self) -> None:
        def encrypted(flag: str, text: str) -> str:
            env = {**self.env, "MAVEN_OPTS": f"-Duser.home={self.home}"}
            return re.findall(r"{.*}", subprocess.check_output(["mvn", "-B", flag, text], env=env, text=True))[0]

        master = encrypted("-emp", "master")
        self.write("~/.m2/settings-security.xml", f"<settingsSecurity><master>{master}</master></settingsSecurity>")
        self.use_maven(f"<server><id>own</id><username>me</username><password>{encrypted('-ep', TOKEN)}</password></server>")
        self.install("mvn -B validate")

    def use_gradle(self, repositories: str) -> None:
        self.use_conda_tools()
        self.registry.add_maven("pad", "jar")
        self.write("settings.gradle", "")
        self.write(
            "build.gradle",
            f"repositories {{ {repositories} }}\nconfigurations {{ used {{ resolutionStrategy.activateDependencyLocking() }} }}\n"
            "dependencies { used 'test:pad:1' }\ntasks.register('fetch', Copy) { from configurations.used; into 'lib' }\n",
        )

    def test_gradle(self) -> None:
        self.use_gradle("")
        # The user's script leaves a build no repository but their own.
        check = "repositories.mavenCentral()\nassert repositories.size() == 1\n"
        self.write("build.gradle", (self.workspace / "build.gradle").read_text() + check)
        self.write("~/.gradle/gradle.properties", f"ownUsername=me\nownPassword={TOKEN}\n")
        self.write(
            "~/.gradle/init.d/own.gradle",
            f"allprojects {{ repositories {{ maven {{ name = 'own'; url = '{self.registry.url}/maven'\n"
            "  credentials(PasswordCredentials) }\n  all { if (it.name != 'own') remove it } } }\n",
        )
        self.install("gradle fetch --write-locks")
        self.forget("lib")
        self.install("gradle fetch")
        self.assertTrue((self.workspace / "lib/pad-1.jar").exists())

    def allow_plain_host(self) -> None:
        self.registry = self.serve(private=False, tls=False)
        self.use_policy(f'network {{ allow_host: "{self.registry.host}" }}')

    def test_yarn_4_uses_the_proxy_without_the_profile(self) -> None:
        self.allow_plain_host()
        self.use_yarn_4()
        self.write(".yarnrc.yml", f"npmRegistryServer: {self.registry.url}/npm\nunsafeHttpWhitelist: [127.0.0.2]\n")
        self.install("yarn install")

    def test_maven_uses_the_proxy_without_the_profile(self) -> None:
        self.allow_plain_host()
        self.use_maven("")
        self.write("settings.xml", (self.home / ".m2/settings.xml").read_text())
        self.install("mvn -B -s settings.xml -Dmaven.repo.local=lib validate")

    def test_gradle_uses_the_proxy_without_the_profile(self) -> None:
        self.allow_plain_host()
        self.use_gradle(f"maven {{ url = '{self.registry.url}/maven'; allowInsecureProtocol = true }}")
        self.install("gradle -g home fetch")

    def test_gradle_cannot_publish(self) -> None:
        self.use_conda_tools()
        repository = f"repositories {{ maven {{ url = '{self.registry.url}/maven' }} }}"
        self.write("~/.gradle/init.gradle", f"allprojects {{ {repository} }}")
        self.write("settings.gradle", "")
        publishing = f"publishing {{ publications {{ own(MavenPublication) }}; {repository} }}"
        # By a name that no rule knows.
        task = "tasks.register('up') { dependsOn 'publish' }"
        self.write("build.gradle", f"plugins {{ id 'maven-publish' }}\ngroup = 'test'\nversion = '1'\n{publishing}\n{task}\n")
        self.assertIn(" PUT /maven/test/", " ".join(self.refused_in(self.result("gradle up"))))
        self.assertNotIn("PUT", [one.method for one in self.registry.seen])

    def test_each_default_is_learnt(self) -> None:
        """No tool is started but to be asked."""
        self.use_npm_tools("BAILIFF_TOOLS")
        self.use_conda_tools()
        commands = {"pnpm": "pnpm i", "yarn": "yarn", "pip": "pip install", "uv": "uv sync", "cargo": "cargo fetch"}
        commands |= {"go": "go get", "maven": "mvn", "gradle": "gradle"}
        self.assertNotIn("notes", self.result(f"true || {{ {'; '.join(commands.values())}; }}"))
        for tool in commands:
            self.assertRegex((self.state / "bailiff/registries" / tool).read_bytes(), rb"https://[\w.]+:443/", tool)


if __name__ == "__main__":
    unittest.main()
