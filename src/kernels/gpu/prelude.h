/* Makes one text build as OpenCL C 1.2 and as CUDA C. Every .cl file includes it first; the headers
 * of src/math then build too, with vf as one float.
 *
 *   KERNEL(name, type)   starts a kernel, which has `arena` (floats) and `job` (of that type)
 *   GLOBAL, LOCAL        qualify pointers; LOCAL_ARRAY declares an array, at a kernel's top only
 *   ITEM, GROUP          the item's number in its group, and the group's number
 *   BARRIER()            for all items of a group; it orders both local and global memory
 *   AT(type, offset)     a pointer into the arena
 *   vec4                 four floats, moved as one vector from and to multiples of four. CUDA has
 *                        no arithmetic on vectors, so its elements are at[0] to at[3]
 *
 * A kernel uses at most 32 KiB of local memory, or asks plx_gpu_describe first. */
#ifndef PLX_KERNELS_GPU_PRELUDE_H
#define PLX_KERNELS_GPU_PRELUDE_H

#define PLX_ON_GPU

#ifdef __CUDACC__
#include <float.h>
#include <stdint.h>
#define KERNEL(name, type)                                                                         \
    extern "C" __global__ void __launch_bounds__(PLX_GROUP, 1) name(float *arena, const type job)
#define GLOBAL
#define LOCAL
#define LOCAL_ARRAY __shared__ __align__(16)
#define ITEM threadIdx.x
#define GROUP blockIdx.x
#define BARRIER() __syncthreads()
#define PLX_INLINE static __device__ __forceinline__
#define PLX_FUNCTION static __device__ inline
#else
typedef uchar uint8_t;
typedef ushort uint16_t;
typedef int int32_t;
typedef uint uint32_t;
typedef ulong uint64_t;
#define KERNEL(name, type)                                                                         \
    __kernel __attribute__((reqd_work_group_size(256, 1, 1))) void name(__global float *arena,     \
                                                                        const type job)
#define GLOBAL __global
#define LOCAL __local
#define LOCAL_ARRAY __local __attribute__((aligned(16)))
#define ITEM ((uint32_t)get_local_id(0))
#define GROUP ((uint32_t)get_group_id(0))
#define BARRIER() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define PLX_INLINE static inline __attribute__((always_inline))
#define PLX_FUNCTION static inline
#define expf exp
#define logf log
#define log1pf log1p
#define expm1f expm1
#define erfcf erfc
#define tanhf tanh
#define sinf sin
#define cosf cos
#define sqrtf sqrt
#define fabsf fabs
#define floorf floor
#define fmaxf fmax
#define fminf fmin
#define fmaf fma
#endif

#include "kernels/gpu/shared.h"

#define PLX_GLOBAL GLOBAL
#define UNROLL _Pragma("unroll")
#define ROLLED _Pragma("unroll 1")
#define AT(type, offset) ((GLOBAL type *)(arena + (offset)))

typedef struct vec4 {
    float at[4];
} vec4;

PLX_INLINE vec4 vec4_of(float4 v) {
    vec4 q = {{v.x, v.y, v.z, v.w}};
    return q;
}

PLX_INLINE float4 vector_of(vec4 q) {
    float4 v;
    v.x = q.at[0], v.y = q.at[1], v.z = q.at[2], v.w = q.at[3];
    return v;
}

PLX_INLINE vec4 vec4_zero(void) {
    vec4 q = {{0, 0, 0, 0}};
    return q;
}

PLX_INLINE vec4 vec4_sum(vec4 a, vec4 b) {
    UNROLL for (int j = 0; j < 4; j++) a.at[j] += b.at[j];
    return a;
}

/* A loop that always takes at[0], and pushes its result, keeps a vec4 in registers without being
 * unrolled. That matters where its body is the switch over all functions. */
PLX_INLINE vec4 pushed(vec4 q, float last) {
    vec4 next = {{q.at[1], q.at[2], q.at[3], last}};
    return next;
}

#define load_vec4(from) vec4_of(*(const GLOBAL float4 *)(from))
#define store_vec4(to, q) (*(GLOBAL float4 *)(to) = vector_of(q))
#define load_local_vec4(from) vec4_of(*(const LOCAL float4 *)(from))
#define store_local_vec4(to, q) (*(LOCAL float4 *)(to) = vector_of(q))

#endif
