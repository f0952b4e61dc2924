"""Writes random kernels out of the shapes that the analysis has rules for."""

import random

TYPES = ["int", "int", "int", "unsigned", "long", "unsigned long"]
UNIFORMS = ["n", "m", "n", "m", "u", "w", "s.k", "REGISTER(ntid_x)"]
BUFFERS = [("OBJECT_A", "a"), ("OBJECT_A", "a"), ("OBJECT_B", "b"), ("OBJECT_P", "s.p"), ("OBJECT_DYNAMIC", "dynamic")]


class Kernel:
    def __init__(self, rng: random.Random) -> None:
        self.rng = rng
        self.lines: list[str] = []
        self.values = ["i", "t"]
        self.count = 0

    def fresh(self) -> str:
        self.count += 1
        return f"v{self.count}"

    def small(self) -> str:
        return str(self.rng.choice([0, 1, 1, 2, 3, 4, 5, 8, 16, 17, 32]))

    def uniform(self) -> str:
        name = self.rng.choice(UNIFORMS)
        return self.rng.choice([name, name, name, self.small(), f"({name} - 1)", f"({name} / 2)", f"(n * {name})"])

    def value(self) -> str:
        return self.rng.choice(self.values[-3:] + self.values)

    def divisor(self) -> str:
        return self.rng.choice(["m", "m", "2", "3", "8", "REGISTER(ntid_x)"])

    def expression(self, depth: int = 1) -> str:
        x, y = (self.expression(depth - 1) if depth and self.rng.random() < 0.4 else self.value() for _ in range(2))
        size, small, divisor = self.uniform(), self.small(), self.divisor()
        linear = [x, f"{x} + {small}", f"{x} - {small}", f"{x} + {y}", f"{x} - {y}", f"{x} * {size} + {y}"]
        linear += [f"{size} - {x}", f"{x} * {small}", f"{x} + {size}"]
        others = [f"{x} / {divisor}", f"{x} % {divisor}", f"{x} / {divisor} * {divisor} + {y} % {divisor}"]
        others += [f"{x} - {x} / {divisor} * {divisor}", f"{x} >> 2", f"{x} << ({y} & 3)", f"{x} & {size}", f"{x} & 7"]
        others += [f"{x} & ~3", f"{x} ^ {y}", f"{x} | {small}", f"~{x}", f"{x} * {y}", f"MIN({x}, {size})"]
        others += [f"MAX({x}, {y})", f"MIN(MAX({x}, 0), {size})", f"(unsigned char){x}", f"(short)({x} * 4096)"]
        others += [f"(int){x}", f"(unsigned){x}", f"{x} * 2654435761U % {divisor}", f"{x} < {size} ? {y} : {small}"]
        others += [f"__builtin_popcount({x} * 2654435761U)", f"{x} + machine_lane()"]
        others += [f"2 * {x} - ({x} & ({size} - 1))", f"3 * {x} - 2 * ({x} % {divisor})", f"{x} - ({x} & {size})"]
        others += [f"({x} * 4 + {small}) % {self.rng.choice([6, 12, 32])}", f"({x} * 8 + {y} * {small}) & 31"]
        others += [f"({x} + {y} + n - m) * (s.k - n + 1) * (m + n - u + {small})"]
        others += [f"machine_field({x} * 2654435761U, {small}, {size})"]
        return "(" + self.rng.choice(linear * 4 + others) + ")"

    def condition(self, depth: int = 1) -> str:
        if depth and self.rng.random() < 0.3:
            return f"({self.condition(0)} {self.rng.choice(['&&', '&&', '||', '&'])} {self.condition(0)})"
        x = self.rng.choice([self.value(), self.value(), self.expression(0), self.uniform()])
        y = self.rng.choice([self.uniform(), self.uniform(), self.value()])
        cast = self.rng.choice(["", "", "", "(unsigned)"])
        return f"({cast}{x} {self.rng.choice(['<', '<', '<', '<=', '>', '>=', '==', '!='])} {y})"

    def integer_access(self) -> str:
        """An access whose address goes through an integer, or that reads the word around a short."""
        name, start = self.rng.choice(BUFFERS)
        index, other = f"(int){self.expression()}", f"(int){self.value()}"
        base, size = f"(unsigned long){start}", self.rng.choice(["8", "16", "64", "(8L << (m & 3))"])
        at = self.rng.choice([f"({base} + {index} * 4L)", f"({index} * 2L + {base})", f"({base} - {index} * 4L)"])
        addresses = [at, at, f"{at} & ~({size} - 1)", f"({at} + {size} - 1) & -{size}", f"{at} >> 3 << 3"]
        addresses += [f"({at} + {size} - 1) / {size} * {size}", f"{at} + (-{at} & 15)", f"{at} | 4", f"{at} ^ 8"]
        addresses += [f"{at} ^ ({other} & 12)", f"{self.condition(0)} ? {at} : {base} + 8"]
        pointer = f"(int *)({self.rng.choice(addresses)})"
        forms = [f"total += READ({name}, {pointer}, {self.small()});", f"WRITE({name}, {pointer}, 0);"] * 2
        walk = f"for (int k = 0; k < 3; ++k, at += {self.rng.choice(['4', 'w', 'n * 4L', f'{other} * 4L'])})"
        forms += [f"unsigned long at = {at}; {walk} WRITE({name}, (int *)at, 0);"]
        high = "((unsigned long)at & 2)"
        words = [f"(char *)at - {high}", "(unsigned long)at & ~2", f"at - !!{high}", f"{high} ? at - 1 : at"]
        word = self.rng.choice([*words, f"at - ({high} ? 1 : 0)", f"at - {high} / 2"])
        forms += [f"short *at = (short *){start} + {index}; total += READ_WORD({name}, at, {word});"] * 2
        return self.rng.choice(forms)

    def access(self) -> None:
        index = self.expression()
        buffer = "{}, {}".format(*self.rng.choice(BUFFERS))
        forms = [f"total += READ({buffer}, {index});", f"WRITE({buffer}, {index});"] * 6
        forms += [f"total += READ_BY_CALL({buffer}, {index});", f"total ^= READ_WIDE(OBJECT_A, a, {index});"]
        forms += [f"total ^= READ_WIDE(OBJECT_A, a, 2 * {index});", f"TOUCH(tile, TILE, {index});"]
        forms += [f"TOUCH(own, OWN, {index});", f"TOUCH(s.member, 4, {index});"]
        forms += [f"int *row = READ(OBJECT_ROWS, rows, t % 2); if (row) total += READ(OBJECT_ROW, row, {index});"]
        forms += [f"int side = {self.condition(0)}; WRITE(side ? OBJECT_A : OBJECT_P, side ? a : s.p, {index});"]
        side, shift = self.condition(0), self.expression(0)
        merge = f"int side = {side}, *start = s.p + {shift}; if (side) {{ start = a + {self.value()}; result[0] = 1; }}"
        walk = "for (int k = 0; k < 3; ++k, start += 2)"
        forms += [f"{merge} {self.rng.choice(['', walk])} WRITE(side ? OBJECT_A : OBJECT_P, start, {index});"]
        wide = f"total ^= READ_WIDE(OBJECT_A, a, {self.value()} * n);"
        forms += [f"if ((unsigned long)(a + {self.value()} * n) % 8 == 0) {wide}"]
        forms += [f"WRITE({buffer}, READ(OBJECT_PICKS, picks, t & 7) * 2654435761U >> 28);"]
        forms += [f"WRITE({buffer}, (unsigned)READ(OBJECT_PICKS, picks, i & 7) >> 27);"]
        chosen = f"READ(side ? OBJECT_A : OBJECT_P, side ? a + 1 : s.p, {index})"
        forms += [f"int side = {self.condition(0)}; total += {chosen};"]
        read = f"total += READ({buffer}, {index});"
        forms += [f"{read} {self.rng.choice(['', f'WRITE({buffer}, {self.expression()});'])} {read}"] * 2
        fields = " ".join(f"total += READ(OBJECT_ROW, at, {self.rng.randint(-1, 3)});" for _ in range(3))
        forms += [f"int *at = READ(OBJECT_ROWS, rows, 0); at += {index}; {fields}"]
        forms += [self.integer_access() for _ in range(4)]
        self.lines.append("{ " + self.rng.choice(forms) + " }")
        if self.rng.random() < 0.3:
            self.access()

    def define(self) -> None:
        name, kind = self.fresh(), self.rng.choice(TYPES)
        roll = self.rng.random()
        if roll < 0.2:
            self.lines.append(f"{kind} {name} = READ(OBJECT_PICKS, picks, {self.value()} & 7);")
        elif roll < 0.35:
            self.lines.append(f"{kind} {name} = {self.expression()};")
            self.lines.append(f"if {self.condition()} {{ {name} = {self.expression()}; result[0] = 1; }}")
        else:
            self.lines.append(f"{kind} {name} = {self.expression()};")
        self.values.append(name)

    def loop(self) -> str:
        name, kind = self.fresh(), self.rng.choice(TYPES + ["short"])
        first = self.rng.choice(["0", "0", "1", self.value(), self.uniform()])
        limit = self.rng.choice([self.uniform(), self.uniform(), self.expression(0)])
        step = self.rng.choice(["1", "1", "3", "m", "n", "REGISTER(ntid_x) * REGISTER(nctaid_x)"])
        if self.rng.random() < 0.2:
            step = self.rng.choice(["(t + 1)", self.value(), f"{self.value()} * (1 << 29)"])
        heads = [f"{first}; {name} < {limit}; {name} += {step}"] * 4 + [f"{first}; {name} <= {limit}; ++{name}"]
        heads += [f"{limit}; {name} > {first}; {name} -= {step}", f"{first}; {name} != {limit}; {name} += {step}"]
        heads += [f"{limit}; {name} > 0; {name} >>= 1", f"{limit}; {name}; {name} /= 3"]
        heads += [f"{first}; {name} < {limit}; {name} *= 2", f"1; {name} <= {limit}; {name} <<= 1"]
        heads += [f"{first}; {name} < {limit} && {self.condition(0)}; ++{name}"]
        heads += [f"{first} & 7; {name} != 3; {name} = ({name} + 1) & 7"]
        follower = self.fresh()
        self.values += [follower, name]
        return f"int {follower} = {first}; for ({kind} {name} = {self.rng.choice(heads)}, {follower} += {step}) {{ STEP"

    def pointer_loop(self) -> None:
        test = self.rng.choice(["<", "!="])
        start, end = self.rng.choice(["0", self.value()]), self.uniform()
        self.lines.append(f"for (int *q = a + {start}; q {test} a + {end}; q += {self.rng.choice('112')}) {{ STEP")
        self.lines.append(f"total += READ(OBJECT_A, q, {self.rng.choice(['0', '1', '-1'])}); }}")

    def loaded_loop(self) -> None:
        """A loop whose ends are read from memory, with accesses that follow its counter."""
        name, kind = self.fresh(), self.rng.choice(TYPES)
        first, limit = (f"READ(OBJECT_PICKS, picks, ({self.value()} + {side}) & 7)" for side in (0, 1))
        first = self.rng.choice([first, first, self.uniform()])
        limit = self.rng.choice([limit, limit, f"(long){limit}", f"{limit} + {self.uniform()}"])
        step = self.rng.choice(["1", "1", "3", "4", "m"])
        row = self.fresh()
        self.lines.append(f"int *{row} = READ(OBJECT_ROWS, rows, 0);")
        self.lines.append(f"for ({kind} {name} = {first};")
        self.lines.append(f"{name} {self.rng.choice(['<', '<', '<='])} {limit}; {name} += {step}) {{ STEP")
        for _ in range(self.rng.choice([1, 1, 3])):
            other, factor = self.value(), self.rng.choice([self.uniform(), "2", "65536", "(1 << 30)"])
            indices = [name, name, f"{name} + {other}", f"{other} - {name}", f"{name} * {factor} + {other}"]
            indices += [f"(int){name} << 2", f"(unsigned)({name} - 2)", f"(signed char)({name} * 20)", other]
            indices += [f"(unsigned char)({name} * 50)", f"(int){name} * (1 << 28)"]
            index = self.rng.choice(indices)
            forms = [f"total += READ(OBJECT_A, a, {index});", f"WRITE(OBJECT_B, b, {index});"]
            forms += [f"total += READ(OBJECT_ROW, {row}, {index});", f"total ^= READ_WIDE(OBJECT_A, a, {index});"]
            forms += [f"total += READ(OBJECT_DYNAMIC, dynamic, {index});"]
            self.lines.append(self.rng.choice(forms))
        self.lines.append("}")

    def reading_loop(self) -> None:
        """A search, a walk along links, or a loop that reads a pointer. Speculation on it may fail."""
        name, limit = self.fresh(), self.uniform()
        pick = f"READ(OBJECT_PICKS, picks, {self.rng.choice([name, self.value()])} & 7)"
        slot = self.rng.choice([f"{name} % 2", f"{name} / 64", f"{name} / 3", "t % 2", "0", "4 - m"])
        index = self.rng.choice([name, self.expression(0), pick])
        search = [f"for (int {name} = 0, high = {limit}; {name} < high;) {{ STEP int middle = ({name} + high) / 2;"]
        search += [f"if (READ(OBJECT_A, a, middle + {self.small()}) < t) {name} = middle + 1; else high = middle;"]
        search += ["total += middle; }"]
        walk = [f"for (int *const *{name} = rows + 2 + t % 2; {name};) {{ STEP"]
        walk += [f"total += READ(OBJECT_ROWS, (const int *){name}, {self.rng.randint(-3, 3)});"]
        walk += [f"{name} = (int *const *)READ(OBJECT_ROWS, {name}, 0); }}"]
        # The second link is in another block, and reaches back into the first.
        hop = [f"int *const *{name} = rows; for (int k = 0; k < 2; ++k) {{ const int *at = (const int *){name};"]
        hop += ["total += READ(k ? OBJECT_ROW : OBJECT_ROWS, at, k && t ? (const int *)rows - at : 2);"]
        hop += [f"if (!k) {name} = (int *const *)READ(OBJECT_ROWS, {name}, 0); }}"]
        pool = [f"for (int {name} = 0; {name} < {limit}; ++{name}) {{ STEP"]
        pool += [f"const int *at = (const int *)READ(OBJECT_ROWS, rows, 2 + ({name} + t) % 2);"]
        pool += [f"total += READ(OBJECT_ROWS, at, {self.rng.choice(['1', '-3', f'{name} / 3'])}); }}"]
        end = self.rng.choice([limit, "READ(OBJECT_PICKS, picks, t & 7)"])
        through = [f"for (int {name} = 0; {name} < {end}; ++{name}) {{ STEP"]
        through += [f"int *row = READ(OBJECT_ROWS, rows, {slot} == 4 ? 4 : ({slot}) != 0);"]
        through += [self.rng.choice(["if (row) ", f"if (!row || {self.condition(0)}) break; "])]
        through += [f"total += READ(OBJECT_ROW, row, {index});"]
        through += [self.rng.choice(["", "", "own[0] = 1;", f"WRITE(OBJECT_B, b, {name});"]), "}"]
        self.lines += self.rng.choice([search, walk, hop, pool, through, through])

    def butterfly_loop(self) -> None:
        """The strides and indices of a sorting network."""
        name, kind = self.fresh(), self.rng.choice(TYPES)
        size = self.rng.choice(["n", "m", "16", "12", "(1 << (m & 7))", "REGISTER(ntid_x)"])
        heads = [f"{size}; {name} > 0; {name} {shrink}" for shrink in (">>= 1", ">>= 2", "/= 2", "/= 3")]
        heads += [f"{first}; {name} < {size}; {name} *= {factor}" for first, factor in ("12", "12", "32", "13")]
        stride, x = self.rng.choice([name, name, f"({name} / 2)"]), self.value()
        head = self.rng.choice(heads)
        takes_remainder = "> 0" in head and self.rng.random() < 0.3
        low = f"({x} % {name})" if takes_remainder else f"({x} & ({stride} - 1))"
        index = self.rng.choice([f"2 * {x} - {low}", f"(({x} - {low}) << 2) + {low}"])
        self.lines.append(f"for ({kind} {name} = {head}) {{ STEP")
        self.lines.append(f"WRITE(OBJECT_A, a, {index} + {self.rng.choice('013')} * {stride}); }}")

    def ring_loop(self) -> None:
        """The stage of a pipeline, and an offset and a pointer that move with it. Some of them drift."""
        name, count, step = self.fresh(), self.rng.choice([2, 3, 5]), self.rng.choice([1, 2, 4, 6])
        back = step * count + self.rng.choice([0, 0, 0, 0, 1, -2])
        restart, effect = self.rng.choice("00001"), self.rng.choice(["", "result[0] = 1;"])
        rewind = f"{{ stage = {restart}; at -= {back}; q -= {back}; {effect} }}"
        turns = [f"if (++stage {test} {count}) {rewind}" for test in ("==", "==", ">=", ">")]
        turns += [f"if (stage == {count - 1}) {rewind} else ++stage;", f"stage = (stage + 1) % {count};"]
        turns += [f"if ({self.condition(0)} && ++stage == {count}) {rewind}", "stage ^= 1;"]
        first = self.rng.choice(["0", "0", "0", "1", "t % 2", "(m & 7)"])
        self.lines.append(f"{{ {self.rng.choice(TYPES)} stage = {first};")
        self.lines.append(f"int at = {self.rng.choice(['0', 't'])}, *q = a + t, *tile_at = q;")
        self.lines.append(f"for (int {name} = 0; {name} < {self.rng.choice(['n', '12', '4 * m'])}; ++{name}) {{ STEP")
        forms = ["WRITE(OBJECT_A, q, 0);", "WRITE(OBJECT_DYNAMIC, dynamic, at);", "TOUCH(tile, TILE, at);"]
        forms += [f"TOUCH(own, OWN, stage + {self.small()});", f"WRITE(OBJECT_B, b, stage * {self.uniform()} + t);"]
        forms += ["total ^= READ_WIDE(OBJECT_A, a, at);", "total ^= READ_WIDE(OBJECT_A, q, 0);"]
        is_chosen, drift = self.condition(0), self.rng.choice(["0", name])
        choice = f"if {is_chosen} {{ tile_at = a + t + stage * {step} + {drift}; result[0] = 1; }}"
        forms += [f"WRITE(OBJECT_A, tile_at, 0); {choice}", f"total ^= READ_WIDE(OBJECT_A, tile_at, 0); {choice}"]
        self.lines += [self.rng.choice(forms), f"at += {step}; q += {step};", self.rng.choice(turns), "} }"]

    def tight_access(self) -> None:
        """One access whose proof rests on a swizzle, on low zero bits, or on the test of an optional pointer."""
        low, even, odd = self.rng.choice("137"), self.rng.choice("248"), self.rng.choice("1223")
        lane = self.rng.choice(["t % 4", "t % 8", "t"])
        swizzle = f"({lane} * {self.rng.choice('124')} ^ {self.rng.choice([f't & {low}', f't >> 1 & {low}', low])})"
        index = f"{swizzle} {self.rng.choice(['', f'+ ({swizzle} & 2 ? -2 : 2)', '- 1', '+ 1'])}"
        forms = [f"TOUCH(own, OWN, {index});", f"WRITE(OBJECT_DYNAMIC, dynamic, {index});"]
        forms += [f"WRITE(OBJECT_A, a, {index});"] * 2
        sides = self.rng.sample([f"(t * {even})", f"(i * {odd})"], 2)
        mixtures = ["{} ^ {}", "{} | {}", "MIN({}, {})", "({} ^ {} * 2) >> 1", "({} ^ {}) & 14", "{} * {}"]
        mixed = self.rng.choice(mixtures)
        forms += [f"total ^= READ_WIDE(OBJECT_A, a, {mixed.format(*sides)});"] * 2
        walk = f"at = t & k ? at + {even} : at + {self.rng.choice([odd, 'n', '2 * m'])}"
        forms += [f"for (int k = 0, at = 0; k < 3; ++k, {walk}) total ^= READ_WIDE(OBJECT_A, a, at);"]
        given, side = self.rng.choice(["s.p", "n > m", self.condition(0)]), self.condition(0)
        made = [f"{given} ? s.p + t : 0;", f"0; if ({given}) {{ at = s.p + 1; result[0] = 1; }}"]
        tests = ["at", given, f"!({given})", side, f"at && {side}", f"at || {side}", f"!(!at || {side})"]
        test = self.rng.choice(tests)
        forms += [f"int *at = {self.rng.choice(made)} if ({test}) WRITE(OBJECT_P, at, {self.small()});"] * 2
        forms += [f"if ({self.value()} * {self.uniform()} + {self.uniform()}) WRITE(OBJECT_A, a, i);"]
        self.lines.append(self.rng.choice(forms))

    def exchange(self) -> None:
        """Takes an index from another thread. What was known of its place before the barrier no longer holds."""
        name, other = self.fresh(), self.rng.choice(["0", "(t + 1) % REGISTER(ntid_x)", "REGISTER(ntid_x) - 1 - t"])
        mail = self.rng.choice(["mail", "result + 2"])
        place, writer = f"({mail})[{other}]", self.rng.choice(["", "", "if (t % 2) "])
        self.lines.append(f"({mail})[t] = t; BARRIER; int {name} = {place} < 16;")
        self.lines.append(f"if ({name}) total += READ(OBJECT_A, a, {place});")
        self.lines.append(f"BARRIER; {writer}({mail})[t] = {self.expression()}; BARRIER;")
        self.lines.append(f"if ({name}) {{ {name} = {place}; total += READ(OBJECT_A, a, {name}); }} BARRIER;")
        self.values.append(name)

    def phases(self) -> None:
        """Blocks between barriers, which every thread reaches unless it has ended."""
        loops = [f"for (int round = 0; round < {count}; ++round)" for count in ("2", "(m & 3)")]
        self.lines.append("SHARED long mail[THREADS];")
        self.lines.append("for (int k = t; k < THREADS; k += REGISTER(ntid_x)) mail[k] = 0;")
        self.lines.append(self.rng.choice(["", *loops]) + " {")
        for _ in range(self.rng.randint(1, 3)):
            self.block(self.rng.randint(0, 2))
            self.lines.append("BARRIER;")
            if self.rng.random() < 0.5:
                self.exchange()
        self.access()
        self.lines.append("}")

    def block(self, depth: int) -> None:
        for _ in range(self.rng.randint(0, 2)):
            self.define()
        outer = list(self.values)
        roll = self.rng.random() if depth else 1
        if roll < 0.45:
            flag = self.fresh()
            tests = [f"if {self.condition()} {{"] * 3 + [f"if {self.condition()} goto done; {{"]
            tests += [f"_Bool {flag} = {self.condition()}; if ({flag}) {{"]
            selector, label = self.value(), self.rng.choice(["case 2", "default"])
            tests += [f"switch ({selector}) {{ case 1: result[0] = 1; break; {label}: ;"]
            self.lines.append(self.rng.choice(tests))
        elif roll < 0.8:
            self.lines.append(self.loop())
            if self.rng.random() < 0.2:
                self.lines.append(f"if {self.condition(0)} {self.rng.choice(['break', 'continue'])};")
        elif roll < 0.85:
            self.pointer_loop()
        elif self.rng.random() < 0.4:
            self.rng.choice([self.loaded_loop, self.reading_loop])()
        if roll < 0.8:
            self.block(depth - 1)
            self.lines.append("}")
        self.values = outer
        if roll >= 0.8 or self.rng.random() < 0.15:
            self.access()


def generate(seed: int, count: int) -> str:
    rng = random.Random(seed)
    lines = ['#include "kernel.h"', "#ifdef __CUDA__", "#define _Bool bool", "#endif"]
    for number in range(count):
        kernel = Kernel(rng)
        if number % 8 == 1:
            kernel.phases()
        elif number % 8 == 2:
            rng.choice([kernel.tight_access, kernel.tight_access, kernel.ring_loop])()
        elif number % 4:
            kernel.block(rng.randint(1, 4))
        else:
            for _ in range(rng.choice([1, 1, 2])):
                loops = [kernel.loaded_loop, kernel.butterfly_loop, kernel.reading_loop, kernel.ring_loop]
                rng.choice([kernel.loaded_loop, *loops])()
        lines += [f"KERNEL(kernel{number}) {{", "SHARED int tile[TILE]; int own[OWN]; unsigned long total = 0;"]
        lines += ["int t = REGISTER(tid_x), i = REGISTER(ctaid_x) * REGISTER(ntid_x) + t;", "{", *kernel.lines, "}"]
        lines += ["done: result[1] += total; }"]
    return "\n".join(lines) + "\n"
