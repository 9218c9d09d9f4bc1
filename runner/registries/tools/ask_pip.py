"""Prints what `pip install` is set to do, as the Findings of findings.proto."""

import configparser
import glob
import importlib.util
import io
import json
import os
import sys
import sysconfig

# A system's Python may have pip only as the wheel that it puts in new environments.
if importlib.util.find_spec("pip") is None:
    bundled = os.path.join(sysconfig.get_path("stdlib"), "ensurepip", "_bundled")
    for folder in (sysconfig.get_config_var("WHEEL_PKG_DIR"), bundled):
        sys.path += glob.glob(os.path.join(folder or bundled, "pip-*.whl"))

HANDED_ON = (
    "index-url extra-index-url find-links no-index trusted-host require-hashes only-binary no-binary "
    "prefer-binary pre timeout retries require-virtualenv uploaded-prior-to"
).split()

command = importlib.import_module("pip._internal.commands").create_command("install")
options, _ = command.parse_args([])

indexes = [] if options.no_index else [options.index_url, *options.extra_index_urls]
registries = [{"kind": "PYTHON_INDEX", "url": url} for url in indexes]
registries += [{"url": url} for url in options.find_links]

written = configparser.RawConfigParser()
written["global"] = {"disable-pip-version-check": "true"}
for name, value in command.parser.config.items():
    # Newer releases group the settings by file.
    for key, text in value.items() if isinstance(value, dict) else [(name, value)]:
        section, _, option = key.partition(".")
        if option in HANDED_ON and section != ":env:":
            written.read_dict({section: {option: text}})
file = io.StringIO()
written.write(file)

authorities = [options.cert, os.environ.get("REQUESTS_CA_BUNDLE"), os.environ.get("CURL_CA_BUNDLE")]
findings = {
    "registries": registries,
    "files": {".pip/pip.conf": file.getvalue()},
    "authority_files": [path for path in authorities if path],
}
print("\f" + json.dumps(findings))
