"""Suppressions in a run, and the matcher against Valgrind's."""

import random
import re

from support import BUILD, FAILING, InFolder

NAMES = ["a", "ab", "abc", "b", "ba", "cab"]
GLOBS = [*NAMES, "*", "a*", "*b", "?", "??", "*a*", "?b*", "[ab]", "\\a", "main", "A"]


class InARun(InFolder):
    def test_a_printed_entry_suppresses_its_error(self):
        entry = re.search(r"^\{.*^\}\n", self.call(FAILING, options="gen_suppressions=1").stderr, re.M | re.S)[0]
        self.write("rules", "Copied from a page\n1\n2\n" + entry.replace("<insert_a_suppression_name_here>", "known"))
        result = self.call(FAILING, options="suppressions=rules:print_suppressions=1")
        self.assertEqual((result.returncode, result.stderr), (0, "========= Suppressed 1 by known (rules:4)\n"))

    def test_a_malformed_file_stops_the_run(self):
        result = self.call(FAILING, options="suppressions=" + self.write("rules", "{\nname\nMemcheck:Leak\nfnu:x\n}\n"))
        self.assertEqual(result.returncode, 78)
        self.assertRegex(result.stderr, r"^gpubounds: rules:4: expected 'fun:'.*\n$")


class AgainstValgrind(InFolder):
    def build_program(self, stacks):
        """Each stack is a chain of calls that ends in a bad read."""
        lines = ["#include <stdlib.h>", "typedef void Step(void *);", "volatile int *block, sink;"]
        for name in NAMES:
            body = "Step **next = rest; if (*next) (*next)(next + 1); else sink = block[1];"
            lines.append(f"void {name}(void *rest) {{ {body} }}")
        lines.append("int main(void) { block = malloc(4);")
        lines += [f"{stack[-1]}((Step *[]){{{', '.join([*reversed(stack[:-1]), '0'])}}});" for stack in stacks]
        self.write("stacks.c", "\n".join([*lines, "}"]))
        self.assertEqual(self.call("gcc", "-gdwarf-4", "-O0", "stacks.c", "-o", "stacks").returncode, 0)

    def test_the_same_stacks_are_suppressed(self):
        rng = random.Random(1)
        # Valgrind merges errors whose top four frames agree, so no stack has more, main included.
        stacks = sorted({tuple(rng.choices(NAMES, k=rng.randint(1, 3))) for _ in range(150)})
        self.build_program(stacks)
        lines = "".join(" ".join([*stack, "main"]) + "\n" for stack in stacks)
        others = ["...", "...", "...", "obj:*/stacks", "obj:stacks", "src:stacks.c", "src:*/stacks.c"]
        counts = set()
        for _ in range(12):
            rules = ""
            for _ in range(3):
                frames = rng.choices([f"fun:{glob}" for glob in GLOBS] + others * 2, k=rng.randint(1, 3))
                unfit_kinds = ["Memcheck:Addr8", "Helgrind:Race", "Helgrind,Memcheck:Addr4"]
                kind = rng.choice(["Memcheck:Addr4"] * 4 + unfit_kinds)
                rules += "\n".join(["{", "rule", kind, *frames, "fun:" + rng.choice(GLOBS), "}", ""])
            self.write("rules", rules)
            report = self.call("valgrind", "-q", "--suppressions=rules", "./stacks").stderr
            errors = re.findall(r"(?s)Invalid read.*?Address", report)
            theirs = [" ".join(re.findall(r": (\w+) \(stacks", error)) for error in errors]
            ours = self.call(BUILD / "tests/reports/match", "rules", stdin=lines).stdout.splitlines()
            self.assertEqual(sorted(ours), sorted(theirs), rules)
            counts.add(len(ours))
        self.assertGreater(len(counts), 4)
