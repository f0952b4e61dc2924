"""The options, and the text, JSON and SARIF that a run writes."""

import json
import os
import pty
import subprocess

import jsonschema
from support import BUILD, FAILING, HERE, TOOL, InFolder


class Text(InFolder):
    def test_a_report_has_its_stack_and_source_line_without_debug_flags(self):
        result = self.call(FAILING)
        self.assertEqual(result.returncode, 1)
        self.assertRegex(
            result.stderr, r"at choose_badly\(\) in \S*failing.cu:9:\d+\n.*called from main in \S*failing.cu:14\n"
        )
        source, caret = (line for line in result.stderr.splitlines() if " | " in line)
        self.assertEqual(source.index("cudaSetDevice"), caret.index("^"))

    def test_a_clean_run_and_an_expected_failure_are_silent(self):
        for mode in ("clean", "expected"):
            result = self.call(FAILING, mode)
            self.assertEqual((result.returncode, result.stdout, result.stderr), (0, "", ""))

    def test_a_summary_shows_that_a_clean_run_was_checked(self):
        self.assertRegex(self.call(FAILING, "clean", options="summary=1").stderr, "0 proven.*\n.*SUMMARY: 0 errors")

    def test_colour_is_for_terminals_that_want_it(self):
        self.assertNotIn("\033", self.call(FAILING).stderr)
        for refusal in ("", "1"):
            reader, terminal = pty.openpty()
            subprocess.run([FAILING], stderr=terminal, env={**os.environ, "NO_COLOR": refusal})
            self.assertEqual(b"\033[" in os.read(reader, 4096), not refusal)
            os.close(reader)
            os.close(terminal)

    def test_a_forked_child_repeats_nothing(self):
        result = self.call(FAILING, "fork", options="json=out.json")
        self.assertEqual((result.returncode, result.stderr.count("ERROR SUMMARY")), (1, 1))
        self.assertEqual(len(json.loads(self.read("out.json"))["errors"]), 1)


class Options(InFolder):
    def test_they_take_effect(self):
        self.assertEqual(self.call(FAILING, options="exitcode=7").returncode, 7)
        self.assertEqual(self.call(FAILING, options="report_api_errors=no").returncode, 0)
        self.assertEqual(self.call(FAILING, "killed", options="halt_on_error=1").returncode, 1)
        self.assertEqual(self.call(FAILING, options="log_path='a b:%q{TAG}%%'", TAG="c").stderr, "")
        self.assertIn("[api-error]", self.read("a b:c%"))

    def test_help_and_the_manual_list_the_same(self):
        lines = self.call(FAILING, "clean", options="help=1").stderr.splitlines()
        listed = [line.split("=")[0].strip() for line in lines if line.startswith("  ") and line[2] != " "]
        self.assertGreater(len(listed), 10)
        for name in listed:
            self.assertIn(f"| `{name}`", (HERE.parent.parent / "docs/options.md").read_text())

    def test_a_mistake_stops_the_run_and_names_the_nearest(self):
        for options, advice in [
            ("supressions=x", "Did you mean 'suppressions'"),
            ("detect_leaks=flase", "Did you mean detect_leaks=0"),
            ("exitcode=300", "Did you mean exitcode=255"),
            ("json", "expected json=PATH"),
            ("json=absent/out.json", "cannot write"),
            ("suppressions=absent", "cannot read"),
        ]:
            result = self.call(FAILING, options=options)
            self.assertEqual(result.returncode, 78)
            self.assertIn(advice, result.stderr)
            self.assertNotIn("api-error", result.stderr)


class Documents(InFolder):
    def validate_sarif(self, text):
        schema = json.loads((BUILD / "tests/reports/sarif-schema.json").read_text())
        jsonschema.validate(json.loads(text), schema)
        return json.loads(text)["runs"][0]["results"]

    def test_all_three_tell_the_same(self):
        result = self.call(FAILING, options="json=out.json:sarif=out.sarif")
        self.assertEqual(self.call(TOOL, "report", "out.json").stdout, result.stderr)
        (finding,) = self.validate_sarif(self.read("out.sarif"))
        self.assertEqual(finding["ruleId"], "api-error")
        self.assertEqual(finding["locations"][0]["physicalLocation"]["region"]["startLine"], 9)
        self.assertEqual(sorted(os.listdir(self.folder)), ["out.json", "out.sarif"])

    def test_a_run_that_is_cut_off_leaves_a_whole_file(self):
        self.call(FAILING, "killed", options="json=out.json")
        document = json.loads(self.read("out.json"))
        self.assertEqual((document["complete"], len(document["errors"])), (False, 1))

    def test_version_1_still_opens(self):
        result = self.call(TOOL, "report", HERE / "version1.json")
        self.assertEqual(result.stdout, (HERE / "version1.txt").read_text())

    def test_any_name_stays_text(self):
        document = json.loads((HERE / "version1.json").read_text())
        document["errors"][0]["stack"][0].update(file='/a b/"é"\n\033[31m#{0}.cu', symbol="x\n========= y")
        self.write("odd.json", json.dumps(document))
        text = self.call(TOOL, "report", "odd.json").stdout
        self.assertTrue("\033" not in text and "\n========= y" not in text)
        place = self.validate_sarif(self.call(TOOL, "report", "--format=sarif", "odd.json").stdout)[0]["locations"][0]
        self.assertEqual(
            place["physicalLocation"]["artifactLocation"]["uri"], "file:///a%20b/%22%C3%A9%22%0A%1B%5B31m%23%7B0%7D.cu"
        )
