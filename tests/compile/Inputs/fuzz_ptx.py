"""Prints kernels whose inline PTX is well-formed statements with seeded damage."""

import random

PARTS = """{ } ; , : @ ! [ ] ( ) + - * | // /* */ \\n \\" %% %= $
0x10 99999999999999999999 1.5 %0 %1 %2 %3 p a L _ .reg .pred .v4 .b64 bra""".split()
STATEMENTS = [
    "{ .reg .pred p, q; .reg .b64 a<2>;",
    "}",
    "L:",
    "@p bra L;",
    "bra.uni L;",
    "setp.ne.b32 p, %3, 0;",
    "not.pred q, p;",
    "selp.b64 a0, %2, 0, q;",
    "mad.wide.s32 a1, %3, 4, %2;",
    "cvta.to.shared.u64 a0, %2; cvt.u32.u64 %1, a0;",
    "mapa.shared::cluster.u32 %1, %3, 1;",
    "@!q ld.global.v2.u32 {%0, %1}, [%2 + 8 * (1 + %3)];",
    "st.shared.v4.f16x2 [%1], {%0, %0, %0, %0};",
    "atom.add.u32 %0, [a1], 1;",
    "ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%0, %1}, [%3];",
    "cp.async.ca.shared.global [%3], [a0], 16, p;",
    "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%3], [%2], %3, [%1];",
    "cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%2, {%3, %0}], [%3];",
    "cp.async.bulk.tensor.1d.shared::cluster.global.mbarrier::complete_tx::bytes [%3], [%2, {%0}], [%1];",
    "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0, %1}, %4, a0, p, 1, 1, 1, 0;",
    "wgmma.mma_async.sp.sync.aligned.m64n16k64.s32.u8.u8 {%0, %1}, {%3, %3}, %4, %3, 0, p;",
    "sust.b.2d.b32.trap [%2, {%3, %0}], {%1};",
    "tex.1d.v4.s32.s32 {%0, %1, %0, %1}, [%2, {%3}];",
]

rng = random.Random(1)
for number in range(400):
    words = " ".join(rng.choices(STATEMENTS, k=rng.randint(1, 8))).split()
    for _ in range(rng.choice([0, 1, 2, 8])):
        at = rng.randrange(len(words) + 1)
        end = at + rng.randint(0, 1)
        words[at:end] = [rng.choice(PARTS)] * rng.choice([0, 1, 1, 1, 50])
    print(f"__global__ void k{number}(int *p, int i) {{ int x = i, y;")
    print("__shared__ int tile[64]; long matrix = (long)(__attribute__((address_space(3))) int *)tile >> 4;")
    print(f'asm volatile("{" ".join(words)}" : "+r"(x), "=r"(y) : "l"(p + i), "r"(p[i]), "l"(matrix) : "memory");')
    print("*p = x + y; }")
