"""builtin:installs, with npm, pnpm, Yarn 1 and pip. real_tools.py has the other tools."""

from __future__ import annotations

import base64
import json
import os
import subprocess
import unittest

from installing import InstallTest
from registry import BASIC, TOKEN

# Each grants a run its tool's registries, and starts nothing.
AS_NPM = "true || npm install; "
AS_PIP = "true || pip install x; "


class RealInstalls(InstallTest):
    def test_npm_installs_and_its_scripts_can_only_read(self) -> None:
        self.use_npm_registry()
        hook = f"curl -s -X PUT -d x {self.registry.url}/npm/leak; cat ~/.npmrc; env"
        self.write("package.json", json.dumps({"dependencies": {"pad": "1.0.0"}, "scripts": {"postinstall": hook}}))
        self.assertIn(f"registry={self.registry.url}/npm/", self.output("npm install"))
        self.assertEqual(self.refused, [f"{self.registry.host} PUT /npm/leak"])
        self.assertEqual(self.registry.requests(), ["GET /npm/pad", "GET /npm/pad/-/pad-1.0.0.tgz"])
        # From the lock file, and with the findings that were kept.
        self.forget("node_modules")
        self.assertIn("padded", self.install("npm ci --ignore-scripts && node -r pad -e ''"))

    def test_pnpm(self) -> None:
        self.use_npm_tools("BAILIFF_TOOLS")
        self.use_npm_registry()
        self.install("pnpm install")
        self.forget("node_modules")
        self.assertIn("padded", self.install("pnpm install --frozen-lockfile && node -r pad -e ''"))

    def test_yarn_1(self) -> None:
        self.use_npm_tools("BAILIFF_TOOLS")
        self.use_npm_registry()
        self.install("yarn")
        self.forget("node_modules")
        self.assertIn("padded", self.install("yarn install --frozen-lockfile && node -r pad -e ''"))

    def test_pip_follows_the_index_to_its_download_host(self) -> None:
        files = self.serve("127.0.0.3", private=False)
        self.registry.add_python("pad", files)
        self.write("~/.config/pip/pip.conf", f"[global]\nindex-url = https://me:{TOKEN}@{self.registry.host}/python/simple")
        self.install("python3 -m pip install --no-compile --target lib pad")
        self.assertTrue((self.workspace / "lib/pad.py").exists())
        self.assertEqual([one.headers["Authorization"] for one in files.seen], [None])


class Reach(InstallTest):
    def status(self, *urls: str, lead: str = AS_NPM) -> list[str]:
        return self.output(f"{lead}curl -sL -w '\\n=%{{http_code}}\\n' {' '.join(urls)} | sed -n 's/^=//p'").split()

    def test_the_default_is_closed_and_other_commands_stay_so(self) -> None:
        self.use_npm_registry()
        self.assertEqual(self.status(f"{self.registry.url}/npm/pad", lead=""), ["000"])
        self.options = []
        result = self.result(f"{AS_NPM}curl -sS {self.registry.url}/npm/pad")
        self.assertIn("--allow-installs", " ".join(result["notes"]))
        self.assertEqual(self.registry.seen, [])
        self.assertFalse((self.state / "bailiff/registries").exists())

    def test_the_token_goes_only_to_packages_and_other_hosts_stay_closed(self) -> None:
        self.use_npm_registry()
        other = self.serve("127.0.0.3", private=False)
        other.pages["/npm/pad"] = other.pages["/blob"] = b"x"
        self.write(".npmrc", f"registry={other.url}/npm/\n")
        self.registry.redirects["/npm/moved"] = f"{other.url}/blob"
        url = self.registry.url
        urls = f"{other.url}/blob", f"{url}/npm/pad", f"{url}/admin", f"{url}/npm/moved", f"{other.url}/npm/pad"
        self.assertEqual(self.status(*urls), ["000", "200", "401", "200", "403"])
        self.assertEqual([(one.path, one.headers["Authorization"]) for one in other.seen], [("/blob", None)])

    def test_a_lock_file_reaches_the_download_host_without_the_index(self) -> None:
        files = self.serve("127.0.0.3", private=False)
        self.registry.add_python("pip", files)
        wheel = self.registry.add_python("pad", files)
        self.env["PIP_INDEX_URL"] = f"{self.registry.url}/python/simple"
        self.write("~/.netrc", f"machine other login x password y\nmachine 127.0.0.2\n login me\n password {TOKEN}\n")
        self.assertEqual(self.status(wheel, f"{files.url}/elsewhere/x", lead=AS_PIP), ["200", "403"])

    def test_settings_as_people_write_them(self) -> None:
        local, scoped = self.serve("127.0.0.1", tls=False), self.serve("127.0.0.3")
        password = base64.b64encode(TOKEN.encode()).decode()
        # The authority is trusted only through cafile, and the scope's registry is named only by its login.
        del self.env["SSL_CERT_FILE"]
        self.env["MY_TOKEN"] = TOKEN
        self.write(
            "~/.npmrc",
            f"\ufeffregistry = {local.url}/npm\r\n//{local.host}/:_authToken=${{MY_TOKEN}}\r\n; old: {TOKEN}\r\n"
            f'//{scoped.host}/npm/:username=me\r\n//{scoped.host}/npm/:_password="{password}"\r\n'
            f"cafile={self.certificate}\r\n",
        )
        for registry in (local, scoped):
            registry.add_npm("pad")
        # As a project's own .npmrc makes it.
        header = "-H 'Authorization: Bearer ${UNSET}'"
        self.assertEqual(self.status(header, f"{local.url}/npm/pad", f"{scoped.url}/npm/pad"), ["200", "200"])
        self.assertEqual(scoped.seen[0].headers["Authorization"], f"Basic {BASIC}")
        self.output(f"{AS_NPM}cat ~/.npmrc; env; curl -s -X DELETE {local.url}/npm/pad")
        self.assertEqual(local.requests(), ["GET /npm/pad"])

    def test_a_resident_a_job_and_the_reduced_level(self) -> None:
        self.use_npm_registry()
        get = f"curl -sf {self.registry.url}/npm/pad"
        self.addCleanup(self.bailiff, "resident", "stop", "--allow-installs", "--all")
        self.output(AS_NPM + get, "--resident", "a")
        self.assertNotEqual(self.result(get, "--resident", "a")["exitCode"], 0)
        job = self.bailiff("job", "start", "--allow-installs", "-c", AS_NPM + get).split()[-1]
        self.bailiff("job", "wait", job)
        self.assertEqual(self.registry.requests(), ["GET /npm/pad"] * 2)
        self.use_policy('extends: "builtin:installs" sandbox { minimum: REDUCED maximum: REDUCED }')
        self.write("~/.npmrc", (self.home / ".npmrc").read_text() + "; asked anew\n")
        self.assertIn(self.registry.host, self.install(f"{AS_NPM}{get} -o /dev/null; cat ~/.npmrc"))


class Asking(InstallTest):
    def use_own_npm(self, body: str) -> None:
        """In place of the user's npm: a script that says what it is set to use."""
        answer = json.dumps({"registry": self.registry.url})
        self.write("~/bin/npm", f"#!/bin/sh\n{body}\necho '{answer}'\n").chmod(0o755)
        self.env["PATH"] = f"{self.home}/bin:{self.env['PATH']}"

    def notes(self) -> str:
        return " ".join(self.result(AS_NPM).get("notes", []))

    def test_the_tool_sees_its_settings_but_no_workspace_or_network(self) -> None:
        self.use_npm_registry()
        self.write("~/.ssh/key", "x")
        self.use_own_npm(
            f"grep -q registry ~/.npmrc || exit 3; [ -e {self.workspace}/package.json ] && exit 4\n"
            f"[ -e ~/.ssh/key ] && exit 5; curl -sk {self.registry.url} && exit 6"
        )
        # Even where the policy shows commands the folder around the workspace.
        self.use_policy(f'extends: "builtin:installs" files {{ read: "{self.root}" }}')
        self.assertEqual(self.notes(), "")
        self.assertEqual(self.registry.seen, [])

    def test_a_program_of_the_workspace_is_not_asked(self) -> None:
        self.use_npm_registry()
        self.write("bin/npm", "#!/bin/sh\nexit 7\n").chmod(0o755)
        self.env["PATH"] = f"{self.workspace}/bin:{self.env['PATH']}"
        self.assertEqual(self.notes(), "")

    def test_settings_in_the_workspace_give_no_registry(self) -> None:
        self.env["NPM_CONFIG_USERCONFIG"] = str(self.write("other", f"registry={self.registry.url}\n"))
        result = self.result(f"{AS_NPM}curl -sk {self.registry.url}")
        self.assertIn("other is in the workspace", " ".join(result["notes"]))
        self.assertEqual(self.registry.seen, [])

    def test_a_token_in_an_address_is_not_handed_on(self) -> None:
        self.env["NPM_TOKEN"] = TOKEN
        self.write("~/.npmrc", f"registry={self.registry.url}/${{NPM_TOKEN}}/\n")
        self.assertIn("a secret is part of an address", " ".join(self.result(f"{AS_NPM}cat ~/.npmrc")["notes"]))

    def test_a_failure_is_named_without_the_tools_words(self) -> None:
        self.use_own_npm(f"echo {TOKEN}; echo {TOKEN} >&2; exit 3")
        self.assertIn("none of your registries for npm: asked for its settings, it failed with status 3", self.notes())

    def test_the_default_registry_is_learnt_and_a_change_is_noticed(self) -> None:
        asked = ["npm", "config", "get", "registry", "--offline"]
        usual = subprocess.check_output(asked, env=self.env, cwd=self.root, text=True).split("/")[2].encode()
        learnt = self.state / "bailiff/registries/npm"
        self.assertEqual(self.notes(), "")
        self.assertIn(usual, learnt.read_bytes())
        self.use_npm_registry()
        self.assertEqual(self.notes(), "")
        self.assertNotIn(usual, learnt.read_bytes())


class Planning(InstallTest):
    def registries(self, command: str, *options: str) -> list[str]:
        plan = json.loads(self.bailiff("check", "--json", *self.options, *options, "-c", command))
        return plan.get("registries", [])

    def test_which_commands_are_installs(self) -> None:
        self.write("package.json", '{"scripts": {"test": "true", "setup": "pnpm i"}}')
        installs = "npm i; yarn --cwd . -s; python3 -m pip install x; uv pip sync x; cargo b; go mod tidy; ./gradlew x"
        self.assertEqual(self.registries(installs), ["cargo", "go", "gradle", "npm", "pip", "uv", "yarn"])
        self.assertEqual(self.registries("env A=1 ./mvnw $X; npm run setup"), ["maven", "pnpm"])
        self.assertEqual(self.registries("npx absent"), ["npm"])
        others = "npm test; npm $X; yarn test; yarn -v; pip list; uv run x; cargo test; go test; mvn -o x; echo npm i"
        self.assertEqual(self.registries(others), [])

    def test_a_policy_can_add_its_own_and_a_ceiling_can_withhold_them(self) -> None:
        self.use_policy('packages { install { program: "make" subcommand: "deps" registries: ["npm", "go"] } }')
        self.assertEqual(self.registries("make deps"), ["go", "npm"])
        self.assertEqual(self.registries("make all; npm ci"), [])
        self.options = ["--allow-installs", "--ceiling", "builtin:everyday"]
        blocked = self.result(f"{AS_NPM}curl -sS {self.registry.url}")
        self.assertIn("a ceiling withholds builtin:installs", " ".join(blocked["notes"]))
        self.use_policy('packages { install { program: "make" registries: "nmp" } }')
        self.assertIn("is no tool that can be asked", self.bailiff("check", *self.options, "--", "make"))

    def test_setup_allows_installs_and_says_so(self) -> None:
        self.assertIn("builtin:installs", self.bailiff("setup", "claude"))
        self.options = ["--policy", os.path.join(self.home, ".config/bailiff/policy.txtpb")]
        self.assertEqual(self.registries("npm ci"), ["npm"])


if __name__ == "__main__":
    unittest.main()
