"""`gpubounds run` and `gpubounds report`."""

import json
import os

from support import FAILING, TOOL, InFolder


class Run(InFolder):
    def test_it_takes_compute_sanitizers_flags(self):
        flags = ["--tool", "memcheck", "--leak-check=full", "--error-exitcode", "9", "--force-blocking-launches", "yes"]
        self.assertEqual(self.call(TOOL, "run", *flags, "--log-file", "log", FAILING).returncode, 9)
        self.assertIn("ERROR SUMMARY: 1 error", self.read("log"))
        result = self.call(TOOL, "run", "--report-api-errors", "no", FAILING)
        self.assertEqual(result.returncode, 0)
        self.assertIn("ERROR SUMMARY: 0 errors", result.stdout)

    def test_it_fails_when_nothing_was_checked(self):
        result = self.call(TOOL, "run", "true")
        self.assertEqual(result.returncode, 2)
        self.assertIn("nothing in true was checked", result.stderr)
        self.assertEqual(self.call(TOOL, "run", "sh", "-c", f"{FAILING} clean").returncode, 0)

    def test_it_refuses_what_it_cannot_do(self):
        for flags in (["--tool", "racecheck"], ["--xml"], ["--error-exitcode", "x"]):
            self.assertEqual(self.call(TOOL, "run", *flags, FAILING, "clean").returncode, 2)

    def test_ctest_counts_its_defects(self):
        self.write(
            "CMakeLists.txt",
            f"""cmake_minimum_required(VERSION 3.20)
            project(user NONE)
            set(MEMORYCHECK_TYPE CudaSanitizer)
            set(MEMORYCHECK_COMMAND {TOOL})
            set(CUDA_SANITIZER_COMMAND {TOOL})
            include(CTest)
            add_test(NAME clean COMMAND {FAILING} clean)
            add_test(NAME failing COMMAND {FAILING})""",
        )
        self.assertEqual(self.call("cmake", ".").returncode, 0)
        output = self.call("ctest", "-T", "memcheck").stdout
        self.assertRegex(output, r"clean \.+ +Passed")
        self.assertRegex(output, r"Memory checking results:\ncudaError\w+ - 1\n$")


class Report(InFolder):
    def test_ranks_write_their_own_files_which_merge(self):
        as_root = ["--allow-run-as-root"] * (os.geteuid() == 0)
        mpirun = ["mpirun", *as_root, "--oversubscribe", "--mca", "orte_abort_on_non_zero_status", "0", "-n", "3"]
        self.call(*mpirun, FAILING, options="json=rank%r.json:log_path=log")
        self.assertIn("on rank 2\n", self.read("log.2"))
        result = self.call(TOOL, "report", "rank2.json", "rank0.json", "rank1.json")
        self.assertEqual(result.returncode, 1)
        self.assertIn("on ranks 0, 1, 2\n=========\n========= ERROR SUMMARY: 1 error\n", result.stdout)

    def test_a_thousand_files(self):
        self.call(FAILING, options="json=first.json")
        document = json.loads(self.read("first.json"))
        for rank in range(1000):
            document["errors"][0].update(ranks=[rank], id=str(rank % 4))
            self.write(f"{rank}.json", json.dumps(document))
        self.call(TOOL, "report", "--format", "json", "-o", "all.json", *(f"{rank}.json" for rank in range(1000)))
        self.assertEqual([len(error["ranks"]) for error in json.loads(self.read("all.json"))["errors"]], [250] * 4)

    def test_clean_damaged_and_unfinished_files(self):
        self.call(FAILING, "clean", options="json=clean.json")
        clean = self.read("clean.json")
        for text, status, message in [
            ("\ufeff" + clean.replace("\n", "\r\n"), 0, ""),
            (clean[:-5], 2, "is not JSON"),
            (clean + clean, 2, "is not JSON"),
            ("[]", 2, "was not written by"),
            (clean.replace('"version": 1', '"version": 99'), 2, "needs a later gpubounds"),
            (clean.replace('"unrecorded_errors": 0', '"unrecorded_errors": NaN'), 2, "has no count"),
            (clean.replace("true", "false"), 2, "did not end"),
        ]:
            result = self.call(TOOL, "report", self.write("other.json", text))
            self.assertEqual(result.returncode, status)
            self.assertIn(message, result.stderr)
