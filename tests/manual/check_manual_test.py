"""Shows that the manual's checker can fail."""
import tempfile
import unittest
from pathlib import Path

import check_manual


def faults_in(text: str) -> str:
    with tempfile.TemporaryDirectory() as folder:
        page = Path(folder, "page.md")
        page.write_text(text)
        return "".join(check_manual.broken_links(page) + check_manual.run_page(page, Path("/bin/true")))


class Checker(unittest.TestCase):
    def test_accepts_a_true_page(self):
        self.assertEqual(faults_in(
            "# A `page`\n[up](#a-page)\n<!-- file: a/f -->\n```\n$x y\nz\n```\n```sh\ncd a\n```\n"
            "<!-- not run: why -->\n```sh\nfalse\n```\n"
            "```console\n$ cat f\n$x ...\n...\n$ (exit 3)\n$ echo $?\n3\n```\n"), "")

    def test_finds_each_fault(self):
        for text, fault in {
            "```console\n$ echo a\nb\n```\n": "page.md:2: it printed something else",
            "```console\n$ echo a\n```\n": "it printed something else",
            "```console\n$ false\n```\n": "it exited with 1",
            "```sh\nfalse\ntrue\n```\n": "it failed",
            "```\n$ true\n```\n": "mark this block",
            "[a](other.md)\n": "there is no other.md",
            "# A\n[a](page.md#b)\n": "there is no heading",
        }.items():
            with self.subTest(text):
                self.assertIn(fault, faults_in(text))


if __name__ == "__main__":
    unittest.main()
