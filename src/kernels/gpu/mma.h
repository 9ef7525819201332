/* The one primitive of tensor cores: C += A B for a warp of 32 items, 16 x 8 x 8 in TF32.
 *
 * With g = lane / 4 and t = lane % 4, a lane holds (PTX ISA, fragments for mma.m16n8k8)
 *
 *     a = A[g][t], A[g + 8][t], A[g][t + 4], A[g + 8][t + 4]
 *     b = B[t][g], B[t + 4][g]
 *     c = C[g][2t], C[g][2t + 1], C[g + 8][2t], C[g + 8][2t + 1]
 *
 * Rows, columns and depth may each be numbered in any order, which lets a lane move whole vectors.
 *
 * OpenCL has no such instruction. Its stand-in serves to test the indices around it: the lanes meet
 * in MMA_FLOATS of local memory, so the whole group must come, and a warp that sits out says so. */
#ifndef PLX_KERNELS_GPU_MMA_H
#define PLX_KERNELS_GPU_MMA_H

#ifdef __CUDACC__
enum { MMA_FLOATS = 4 };
#define MMA_LOOP UNROLL
#define MMA_IF(takes_part) if (takes_part)

PLX_INLINE vec4 mma(vec4 c, vec4 a, float b0, float b1, bool takes_part, LOCAL float *lanes) {
#define BITS(x) "r"(__float_as_uint(x))
    asm("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 "
        "{%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
        : "+f"(c.at[0]), "+f"(c.at[1]), "+f"(c.at[2]), "+f"(c.at[3])
        : BITS(a.at[0]), BITS(a.at[1]), BITS(a.at[2]), BITS(a.at[3]), BITS(b0), BITS(b1));
#undef BITS
    return c;
}
#else
enum { MMA_FLOATS = 6 * PLX_GROUP };
#define MMA_LOOP ROLLED
#define MMA_IF(takes_part)

/* The cores read the first 10 bits of a mantissa. */
PLX_INLINE float as_tf32(float x) { return as_float(as_uint(x) & 0xffffe000u); }

PLX_INLINE vec4 mma(vec4 c, vec4 a, float b0, float b1, bool takes_part, LOCAL float *lanes) {
    LOCAL float *own = lanes + 6 * ITEM, *warp = lanes + 6 * (ITEM / 32 * 32);
    uint32_t g = ITEM % 32 / 4, t = ITEM % 4;
    UNROLL for (int i = 0; i < 4; i++) own[i] = as_tf32(a.at[i]);
    own[4] = as_tf32(b0);
    own[5] = as_tf32(b1);
    BARRIER();
    for (int k = 0; takes_part && k < 8; k++) {
        UNROLL for (int i = 0; i < 4; i++) c.at[i] +=
            warp[6 * (4 * g + k % 4) + k / 4 * 2 + i / 2] *
            warp[6 * (4 * (2 * t + i % 2) + k % 4) + 4 + k / 4];
    }
    BARRIER();
    return c;
}
#endif

#endif
