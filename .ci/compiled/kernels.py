"""Compiles some Triton kernels for AMD GPUs into TRITON_CACHE_DIR. It needs no GPU."""

import sys

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource


@triton.jit
def matmul(a, b, c, n, k, M: tl.constexpr, N: tl.constexpr, K: tl.constexpr):
    rows = tl.program_id(0) * M + tl.arange(0, M)
    columns = tl.program_id(1) * N + tl.arange(0, N)
    depth = tl.arange(0, K)
    total = tl.zeros((M, N), tl.float32)
    for at in range(0, k, K):
        left = tl.load(a + rows[:, None] * k + (at + depth)[None, :])
        right = tl.load(b + (at + depth)[:, None] * n + columns[None, :])
        total += tl.dot(left, right)
    tl.store(c + rows[:, None] * n + columns[None, :], total.to(tl.float16))


def build(gpu, tile, stages):
    signature = dict(
        a="*fp16",
        b="*fp16",
        c="*fp16",
        n="i32",
        k="i32",
        M="constexpr",
        N="constexpr",
        K="constexpr",
    )
    aligned = {(at,): [["tt.divisibility", 16]] for at in range(5)}
    source = ASTSource(matmul, signature, dict(M=tile, N=tile, K=64), aligned)
    target = GPUTarget("hip", gpu, 64 if gpu.startswith("gfx9") else 32)
    triton.compile(source, target=target, options=dict(num_warps=4, num_stages=stages))


for gpu in sys.argv[1:]:
    build(gpu, 64, 2)
    build(gpu, 128, 3)
