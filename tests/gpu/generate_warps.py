#!/usr/bin/env python3
"""Writes seeded random kernels whose threads part in data-dependent loops and then work together again.

Each kernel is written twice, once exempt from checks. support/warps.h compares the results in every form.
"""

import argparse
import random
from pathlib import Path

# Each adds to `sum`, and takes a different time in each thread.
LOOPS = [
    "for (const Node *q = heads[bucket[g]]; q; q = q->next) sum += q->value;",
    "for (const Node *q = heads[bucket[g]]; q && q->value != {n}; q = q->next) out[g] = sum += q->value;",
    "for (int at = bucket[g]; at > shift; at = links[at]) sum += at - shift;",
    "for (int at = bucket[g]; at > shift + {n}; at = links[at]) out[g] = ++sum;",
    "for (int j = shift; j < bucket[g]; ++j) sum += values[j];",
    "for (int j = shift; j < bucket[g]; j += {n}) sum += values[links[j]];",
    "for (int low = shift, high = bucket[g]; low < high; ++sum)\n"
    "    if (const int middle = (low + high) / 2; values[middle] < {n}) low = middle + 1; else high = middle;",
    "for (int j = 0; j < (g * 7 + {n}) % 5; ++j)\n"
    "    for (int at = bucket[g]; at > shift; at = links[at]) if (values[at] == j) break; else ++sum;",
    "if (g % {n} == 0) for (const Node *q = heads[bucket[g]]; q; q = q->next) sum += values[q->value + shift];",
    "{{ int stack[4] = {{}}; for (int at = bucket[g]; at > shift; at = links[at]) stack[values[at] % 4] += {n};\n"
    "    sum += stack[g % 4]; }}",
    "sum += walk{suffix}(heads[bucket[g]]);",
]
# CUDA does not promise that the last three work, but much code relies on it.
COLLECTIVES = [
    "for (int d = 16; d; d /= 2) sum += __shfl_xor_sync(~0U, sum, d);",
    "sum += __popc(__ballot_sync(~0U, sum % {n}));",
    "sum += __popc(__match_any_sync(~0U, sum % {n})) + __syncthreads_count(sum & 1);",
    "tile[t] = sum; __syncthreads(); sum += tile[(t + {n} * 32 + 1) % BLOCK]; __syncthreads();",
    "if (t < 32 * {n}) {{ tile[t] = sum; __syncwarp(); sum -= tile[t ^ 5]; __syncwarp(); }}",
    "tile[t] = sum; for (int d = 16; d; d /= 2) {{ LOCKSTEP; if (t % 32 < d) tile[t] += tile[t + d]; }}\n"
    "  LOCKSTEP; sum += tile[t & ~31]; LOCKSTEP;",
    "tile[t] = sum; LOCKSTEP; sum += tile[t ^ {n}]; LOCKSTEP;",
    "LOCKSTEP; sum += __popc(__activemask());",
]


def kernel_pair(number: int, dice: random.Random) -> str:
    steps = []
    for _ in range(dice.randint(1, 3)):
        steps += [(text, dice.randint(2, 4)) for text in dice.choices(LOOPS, k=dice.randint(1, 2))]
        steps.append((dice.choice(COLLECTIVES), dice.randint(2, 4)))
    pair = ""
    for suffix, attribute in (("", ""), ("_unchecked", "GPUBOUNDS_UNCHECKED ")):
        body = "".join(f"  {text.format(n=n, suffix=suffix)}\n" for text, n in steps)
        pair += f"__global__ {attribute}void kernel{number}{suffix}(PARAMETERS) {{\n  BEGIN;\n{body}  END;\n}}\n"
    return pair


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--kernels", type=int, default=40)
    given = parser.parse_args()
    dice = random.Random(given.seed)
    numbers = range(given.kernels)
    kernels = "".join(kernel_pair(number, dice) for number in numbers)
    calls = "".join(f"  equal &= compare_forms({n}, kernel{n}, kernel{n}_unchecked);\n" for n in numbers)
    scenario = f"SCENARIO(forms_agree) {{\n  bool equal = true;\n{calls}  REQUIRE(equal);\n}}\n"
    given.output.write_text(f'#include "warps.h"\n{kernels}{scenario}')


if __name__ == "__main__":
    main()
