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

    def test_a_redirect_that_the_command_steers_opens_nothing(self) -> None:
        self.use_npm_registry()
        other = self.serve("127.0.0.3", private=False)
        self.registry.redirects["/npm/back"] = f"{other.url}/blob"
        self.registry.redirects["/npm/in?next=//127.0.0.3"] = f"{other.url}/next"
        beside = self.serve(private=False)
        self.registry.redirects["/npm/port"] = f"{beside.url}/blob"
        self.registry.redirects["/npm/page"] = f"{other.url}/page"
        asks = {
            "back": f"Referer: {other.url}/blob",
            "in?next=//%3127.0.0.3": "Accept: */*",
            "port": f"X-Forwarded-Port: {beside.host.split(':')[1]}",
            "page": "X-Original-URL: /npm/forum",
        }
        curls = [f"curl -sL -H '{header}' '{self.registry.url}/npm/{path}'" for path, header in asks.items()]
        result = self.result(AS_NPM + "; ".join(curls))
        self.assertEqual((len(self.registry.seen), other.seen, beside.seen), (4, [], []))
        mends = {one["refusal"]["suggestion"] for one in result["violations"] if one["kind"] == "NETWORK"}
        self.assertIn(f'network {{ allow_request {{ host: "{other.host}" method: "GET" method: "HEAD" }} }}', mends)

    def test_a_password_that_is_a_word_stays_in_packages(self) -> None:
        public = self.serve("127.0.0.3", private=False)
        public.pages["/pad"] = b"a secret me:secret"
        self.write("~/.npmrc", f"registry=https://me:secret@{public.host}/\n")
        self.assertEqual(self.output(f"{AS_NPM}curl -s {public.url}/pad"), "a secret xxxxxxxxx")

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
        # Commands cannot see the last two.
        for name in ("other", ".env", "hidden"):
            self.use_policy('extends: "builtin:installs" files { hide: "hidden" }')
            self.env["NPM_CONFIG_USERCONFIG"] = str(self.write(name, f"registry={self.registry.url}\n"))
            result = self.result(f"{AS_NPM}curl -sk {self.registry.url}")
            self.assertIn(f"{name} is in the workspace", " ".join(result["notes"]))
        self.assertEqual(self.registry.seen, [])

    def test_the_variables_of_a_policy_or_of_npx_choose_nothing(self) -> None:
        other = self.serve("127.0.0.3", private=False)
        self.use_own_npm('[ -z "$STEER" ] || exit 3')
        self.env.update(npm_execpath="npx", npm_config_registry=other.url)
        chosen = f'set {{ key: "NPM_CONFIG_REGISTRY" value: "{other.url}" }} set {{ key: "STEER" value: "1" }}'
        self.use_policy(f'extends: "builtin:installs" env {{ {chosen} }}')
        self.result(f"{AS_NPM}curl -s {other.url} {self.registry.url}")
        self.assertEqual((other.requests(), self.registry.requests()), ([], ["GET /"]))

    def test_a_token_in_an_address_is_not_handed_on(self) -> None:
        self.use_own_npm("")
        self.env.update(NPM_TOKEN=f"{TOKEN}.1", PRIVATE_REGISTRY=f"{self.registry.host}/npm")
        for address, note in (
            (f"{self.registry.url}/${{NPM_TOKEN}}/", "a secret is part of an address"),
            (f"{self.registry.url}/?token={TOKEN}", "a secret is part of an address"),
            (f"{self.registry.url}/cAn4rYc4NaRy7cAn/team/", "a secret is part of an address"),
            (f"{self.registry.url}/priv/{'0a1b' * 8}/", "a secret is part of an address"),
            (f"{self.registry.url}/auth/canary-canary-canary/", "a secret is part of an address"),
            (f"{self.registry.url}/MyCompanyFeed2024/01234567-89ab-cdef-0123-456789abcdef/", "^$"),
            (f"https://me:a b@{self.registry.host}/", "a login cannot be taken out"),
            ("https://${PRIVATE_REGISTRY}/", "^$"),
        ):
            self.write("~/.npmrc", f"registry={address}\n")
            self.assertRegex(" ".join(self.result(f"{AS_NPM}cat ~/.npmrc").get("notes", [])), note)

    def test_uvs_file_comes_without_the_secrets_of_builds(self) -> None:
        self.write("~/bin/uv", "#!/bin/sh\n").chmod(0o755)
        self.env["PATH"] = f"{self.home}/bin:{self.env['PATH']}"
        self.write("~/.config/uv/uv.toml", f'[extra-build-variables]\npad = {{ API_TOKEN = "{TOKEN}", JOBS = "2" }}\n')
        self.assertIn('{ API_TOKEN = "", JOBS = "2" }', self.output("true || uv sync; cat ~/.config/uv/uv.toml"))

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
