/* A sum with its rounding error, since a GPU may lack doubles. */
#ifndef PLX_KERNELS_GPU_EXACT_SUM_H
#define PLX_KERNELS_GPU_EXACT_SUM_H

typedef struct plx_gpu_sum {
    float sum, error;
} plx_gpu_sum;

#ifdef PLX_ON_GPU
/* Knuth's two-sum. */
PLX_INLINE plx_gpu_sum add_exactly(plx_gpu_sum total, float x) {
    float sum = total.sum + x, added = sum - total.sum;
    plx_gpu_sum next = {sum, total.error + ((total.sum - (sum - added)) + (x - added))};
    return next;
}
#endif

#endif
