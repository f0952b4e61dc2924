"""`gpubounds check`."""

import json
import os
import pty
import subprocess

import jsonschema
from support import BUILD, TOOL, InFolder

HEADER = """\
__device__ inline void spill() { int own[2]; for (int i = 0; i <= 2; ++i) own[i] = 0; }
"""

PROGRAM = """\
#include "shared.cuh"
__global__ void fill(float *x) {
  spill();
  x[threadIdx.x] = 0;
}
void start() {
  float *x;

  cudaMalloc(&x, COUNT * sizeof(float));

  fill<<<1, 32>>>(x);
}
"""


class Check(InFolder):
    def setUp(self):
        super().setUp()
        (self.folder / "build").mkdir()
        self.write("shared.cuh", HEADER)
        self.write("a b.cu", PROGRAM)

    def check(self, *arguments):
        return self.call(TOOL, "check", *arguments)

    def places(self, result):
        self.assertEqual(result.returncode, 1, result.stderr)
        errors = json.loads(result.stdout)["errors"]
        return [(error["stack"][0]["file"], error["stack"][0]["line"]) for error in errors]

    def database(self, *entries):
        entries = [{"directory": str(self.folder / "build"), **entry} for entry in entries]
        self.write("build/compile_commands.json", "\ufeff" + json.dumps(entries, indent=1).replace("\n", "\r\n"))

    def test_text_names_the_thread_the_allocation_and_the_launch(self):
        result = self.check("a b.cu", "--", "-arch=sm_90", "-DCOUNT=31", "-Wall")
        self.assertEqual(result.returncode, 1, result.stderr)
        self.assertIn("by thread (31,0,0) in block (0,0,0) [out-of-bounds]", result.stdout)
        self.assertIn("4 | x[threadIdx.x] = 0;", result.stdout)
        self.assertIn("Allocated at start() in a b.cu:9:3", result.stdout)
        self.assertIn("Launched at start() in a b.cu:11:", result.stdout)
        self.assertIn("ERROR SUMMARY: 2 errors", result.stdout)

    def test_a_database_with_clang_and_nvcc_gives_a_header_once_and_writes_nothing(self):
        self.write("second.cpp", PROGRAM)
        clang = "ccache clang++ -x cuda --offload-arch=sm_80,sm_90 -DCOUNT=8 -Werror -MD -MFa.d -o a.o -c ../second.cpp"
        self.database(
            {"file": "../a b.cu", "arguments": ["nvcc", "-arch=sm_80", "-DCOUNT=32", "-c", "../a b.cu", "-o", "a.o"]},
            {"file": str(self.folder / "second.cpp"), "command": clang},
            {"file": "host.cpp", "command": "g++ -c host.cpp"},
        )
        before = sorted(self.folder.rglob("*"))
        result = self.check("-p", "build", "--format=json")
        self.assertEqual(self.places(result), [("shared.cuh", 1), ("second.cpp", 4)])
        self.assertEqual(sorted(self.folder.rglob("*")), before)

    def test_a_clean_run_exits_0_and_shows_progress_on_a_terminal(self):
        self.write("known.supp", "{\n known\n gpubounds:out-of-bounds\n fun:_Z5spillv\n}\n")
        ours, theirs = pty.openpty()
        command = [TOOL, "check", "--suppressions", "known.supp", "--", "-DCOUNT=32", "a b.cu"]
        result = subprocess.run(command, cwd=self.folder, stdout=subprocess.PIPE, stderr=theirs)
        self.assertEqual(result.returncode, 0)
        self.assertIn(b"Checked 0 of 1 files", os.read(ours, 1000))
        os.close(ours)
        os.close(theirs)

    def test_a_file_that_does_not_compile_is_never_a_pass(self):
        self.write("broken.cu", "int x = ;\n")
        result = self.check("--format=sarif", "broken.cu", "absent.cu", "a b.cu", "--", "-DCOUNT=31")
        self.assertEqual(result.returncode, 2)
        self.assertIn("broken.cu:1:9: error:", result.stderr)
        self.assertIn("cannot check absent.cu: No such file", result.stderr)
        document = json.loads(result.stdout)
        jsonschema.validate(document, json.loads((BUILD / "tests/reports/sarif-schema.json").read_text()))
        self.assertFalse(document["runs"][0]["invocations"][0]["executionSuccessful"])
        self.assertEqual(len(document["runs"][0]["results"]), 2)

    def test_a_file_that_fails_only_for_the_host_is_no_pass_either(self):
        sources = {
            "hidden.cu": "#ifndef __CUDA_ARCH__\nint x = ;\n#endif\n",
            "missing.cu": "#if __CUDA_ARCH__ >= 700\n__global__ void k() {}\n#endif\nvoid f() { k<<<1, 1>>>(); }\n",
            "call.cu": "__device__ int own();\n__host__ __device__ int both() { return own(); }\n",
            "barrier.cu": "__host__ __device__ void both() { __syncthreads(); }\n",
            "assembly.cu": 'void f(long x) { asm("" : : "l"(x), "h"((short)x)); }\n',
        }
        for name, text in sources.items():
            self.write(name, text)
        for flag in ("-arch=sm_90", "--cuda-gpu-arch=sm_90"):
            result = self.check(*sources, "--", flag)
            self.assertEqual((result.returncode, result.stdout), (2, ""))
            self.assertEqual(result.stderr.count("when compiling for host"), len(sources), result.stderr)
        for flag in ("-ptx", "--cuda-device-only"):
            self.assertEqual(self.check("hidden.cu", "--", flag).returncode, 0, flag)
        self.write("a b.cu", "#ifndef __CUDA_ARCH__\nint x;\n#endif\n" + PROGRAM)
        self.assertEqual(len(self.places(self.check("--format=json", "a b.cu", "--", "-DCOUNT=31"))), 2)

    def test_what_it_cannot_check_is_refused(self):
        for arguments in ([], ["-p", "build"], ["-DX", "a b.cu"], ["-j0", "a b.cu"], ["--diff", "HEAD", "a b.cu"]):
            self.assertEqual(self.check(*arguments).returncode, 2, arguments)
        self.database({"file": "host.cpp", "command": "g++ -c host.cpp"})
        self.assertIn("lists no CUDA compile", self.check("-p", "build").stderr)
        self.assertIn("has no CUDA compile of it", self.check("-p", "build", "a b.cu").stderr)
        self.database({"file": "../a b.cu", "command": "nvcc --no-such-flag -c '../a b.cu'"})
        self.assertIn("cannot check a b.cu: unknown option", self.check("-p", "build").stderr)

    def test_diff_keeps_what_touches_the_access_the_allocation_or_the_launch(self):
        self.call("git", "init")
        self.call("git", "add", "shared.cuh", "a b.cu")
        self.call("git", "-c", "user.name=a", "-c", "user.email=a@example.org", "commit", "-m", "Start")
        arguments = ["--diff", "HEAD", "--format", "json", "a b.cu", "--", "-DCOUNT=31"]
        self.write("a b.cu", "// A title.\n" + PROGRAM)
        self.assertEqual(self.check(*arguments).returncode, 0)
        for old, new in (("] = 0", "] = 1"), ("COUNT *", "30 *"), ("1, 32", "1, 33")):
            self.write("a b.cu", PROGRAM.replace(old, new))
            self.assertEqual(self.places(self.check(*arguments)), [("a b.cu", 4)], new)
        self.assertEqual(self.check("--diff", "no-such-branch", "a b.cu").returncode, 2)

    def test_github_annotations_escape_names(self):
        self.write("50%,a.cu", PROGRAM)
        result = self.check("--format", "github", "50%,a.cu", "--", "--cuda-gpu-arch=sm_90", "-DCOUNT=1")
        lines = result.stdout.split("\n")
        self.assertRegex(lines[1], r"^::error title=gpubounds-out-of-bounds,file=50%25%2Ca.cu,line=4,col=18::Write of")
        self.assertIn("%0A    Launched at start() in 50%25,a.cu:11", lines[1])
