"""The command line itself, and the small commands."""

import os
import re
import sys

from program import SOURCE, ProgramTest


class CommandLine(ProgramTest):
    def test_every_help_page_has_examples(self):
        for command in ("", "run", "simulate", "compare"):
            self.assertRegex(self.gputpc(f"{command} --help").stdout, rf"Examples:\n  gputpc {command}")

    def test_the_manual_lists_todays_settings(self):
        page = self.gputpc("settings").stdout
        self.assertEqual(page, (SOURCE / "docs/settings.md").read_text(), "renew it: gputpc settings > docs/settings.md")

    def test_help_is_short_and_its_flags_are_in_the_manual(self):
        page = self.gputpc("run --help").stdout
        flags = set(re.findall(r"^  (?:-\w,)?--(\w+)", page, re.MULTILINE))
        documented = set(re.findall(r"--(\w+)", (SOURCE / "docs/program.md").read_text()))
        self.assertIn("resume", flags)
        self.assertEqual(flags - documented, set())
        self.assertLess(len(page.splitlines()), 60)

    def test_every_setting_is_a_flag_that_takes_its_listed_default(self):
        defaults = dict(re.findall(r"^\| `(\w+)` \| (\S+)", self.gputpc("settings").stdout, re.MULTILINE))
        self.assertIn("dEdx", defaults)
        self.frame("a")
        self.run_on_cpu(f"a --output out --report report.json {' '.join(f'--{name}={value}' for name, value in defaults.items())}")
        expected = {name: value if value == "auto" else float(value) for name, value in defaults.items()}
        self.assertEqual(self.json("out/a/result.json")["settings"], expected)
        self.assertEqual(self.json("report.json")["settings"], expected)

    def test_mistakes_get_one_line_that_names_them(self):
        mistakes = {
            "run": "no frame",
            "runn": "runn",
            "run a --dedx 0": "--dedx",
            "run a --dEdx 2": "dEdx",
            "run a --mass nan": "mass",
            "run a --dEdx auto": "--dEdx",
            "run a --runs 0": "--runs",
            "run a -n -3": "--nEvents",
            "run a --gpuType VULKAN": "VULKAN",
            "run a -c --gpuType CUDA": "contradicts",
            "run a -g --gpuType CPU": "contradicts",
            "run a --memSize 2parsec": "--memSize",
            "run a --memSize=-1GB": "--memSize",
            "run a --refit twice": "--refit",
            "run a --refitOutward": "--refit",
            "run a --resume": "--output",
            "run a --settings absent.json": "absent.json",
            "run a a": "twice",
            "compare a b --dEdx 0": "--gpuType",
        }
        for arguments, named in mistakes.items():
            with self.subTest(arguments):
                self.assertIn(named, self.refusal(arguments))


class Devices(ProgramTest):
    def test_every_backend_has_a_device_or_a_reason(self):
        printed = self.gputpc("devices").stdout
        self.assertRegex(printed, r"(?m)^CPU \(.+\), [\d.]+ GB")
        for backend in ("CUDA", "HIP", "OCL"):
            self.assertRegex(printed, rf"(?m)^{backend} (.*device \d+ \(|is unavailable: \w)")

    def test_a_named_backend_never_falls_back(self):
        self.frame("a")
        self.assertIn("HIP is unavailable", self.refusal("run a --gpuType HIP --gpuDevice 99"))
        self.assertIn("CUDA is unavailable", self.refusal("run a -g --gpuDevice 99"))


class HandOver(ProgramTest):
    def install_package(self, folder, main):
        package = self.folder / folder / "gputpc"
        package.mkdir(parents=True)
        (package / "__init__.py").touch()
        (package / "__main__.py").write_text(f"import sys\n{main}\n")
        return os.environ | {"GPUTPC_PYTHON": sys.executable, "PYTHONPATH": str(self.folder / "site")}

    def test_python_gets_the_arguments_and_gives_the_exit_code(self):
        self.install_package(".", "sys.exit('the current folder was imported')")
        environment = self.install_package("site", "def main():\n    print(sys.argv[1:])\n    sys.exit(7)")
        self.assertEqual(self.gputpc("qa a b --help", code=7, env=environment).stdout, "['qa', 'a', 'b', '--help']\n")
        self.assertEqual(self.gputpc("display a", code=7, env=environment).stdout, "['display', 'a']\n")

    def test_a_missing_package_or_python_comes_with_the_remedy(self):
        environment = self.install_package("site", "import a_library_that_is_not_there")
        self.assertIn("pip install", self.gputpc("qa", code=2, env=environment).stderr)
        self.assertIn("no-python", self.gputpc("qa", code=2, env=environment | {"GPUTPC_PYTHON": "./no-python"}).stderr)
