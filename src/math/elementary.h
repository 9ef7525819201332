/* exp, tanh, sin, cos and log of a vf. The scalar build calls the C library, and so serves as the
 * reference; the vector forms are within a few units in the last place of it. */
#ifndef PLX_MATH_ELEMENTARY_H
#define PLX_MATH_ELEMENTARY_H

#include "math/vec.h"

/* Like SNNS's, this exp saturates at the largest float. */
#define PLX_EXP_LARGEST 88.72f

#ifndef VF_LANES
PLX_INLINE vf vf_exp(vf x) { return x > PLX_EXP_LARGEST ? FLT_MAX : expf(x); }
PLX_INLINE vf vf_logistic(vf x) { return 1.0f / (1.0f + expf(-x)); }
PLX_INLINE vf vf_tanh(vf x) { return tanhf(x); }
PLX_INLINE vf vf_sin(vf x) { return sinf(x); }
PLX_INLINE vf vf_cos(vf x) { return cosf(x); }
PLX_INLINE vf vf_log(vf x) { return logf(x); }
PLX_INLINE vf vf_expm1(vf x) { return expm1f(x); }
PLX_INLINE vf vf_log1p(vf x) { return log1pf(x); }
PLX_INLINE vf vf_normal_cdf(vf x) { return 0.5f * erfcf(-0.707106781f * x); }
#else

/* Adding 1.5 * 2^23 rounds to an integer, and leaves that integer in the low bits. */
#define VF_ROUNDER 12582912.0f

/* e^x = power (1 + rest), for |x| <= 88. With x = n ln 2 + r, power is 2^n and rest is e^r - 1, a
 * polynomial fitted for least relative error on |r| <= ln 2 / 2. */
PLX_INLINE vf vf_exp_parts(vf x, vf *power) {
    vf shifted = vf_fma(x, vf_set(1.44269504f), vf_set(VF_ROUNDER + 127.0f));
    vf n = shifted - (VF_ROUNDER + 127.0f);
    vf r = vf_fma(n, vf_set(2.12194440e-4f), vf_fma(n, vf_set(-0.693359375f), x));
    vf p = vf_fma(r, vf_set(0.00831247769f), vf_set(0.0418905501f));
    p = vf_fma(vf_fma(p, r, vf_set(0.166671163f)), r, vf_set(0.499992288f));
    *power = (vf)((vbits)shifted << 23);
    return vf_fma(p, r, vf_set(1.0f)) * r;
}

PLX_INLINE vf vf_exp(vf x) {
    vmask high = x > 88.0f; /* 2^128 is no float, so one factor e comes last */
    vf power, rest = vf_exp_parts(vf_clip(x - vf_choose(high, 1.0f, 0.0f), -88.0f, 88.0f), &power);
    vf y = vf_fma(rest, power, power) * vf_choose(high, 2.71828183f, 1.0f);
    return vf_select(x > PLX_EXP_LARGEST, vf_set(FLT_MAX), y);
}

#ifdef VF_HAS_SCALING
/* e^-x = 2^t = 2^floor(t) 2^r, with a polynomial fitted for least relative error on 0 <= r <= 1. */
PLX_INLINE vf vf_logistic(vf x) {
    vf t = x * -1.44269504f, r = vf_fraction(t);
    vf p =
        vf_fma(vf_fma(r, vf_set(0.00186713052f), vf_set(0.00901702978f)), r, vf_set(0.0557999127f));
    p = vf_fma(vf_fma(vf_fma(p, r, vf_set(0.240164444f)), r, vf_set(0.693151295f)), r,
               vf_set(1.0f));
    return 1.0f / (vf_scale(p, t) + 1.0f);
}
#else
/* e^-x = 2^n 2^r with |r| <= 1/2. The polynomial is that of vf_exp_parts, in r ln 2. */
PLX_INLINE vf vf_logistic(vf x) {
    vf held = vf_clip(x, -88.0f, 87.0f), base = vf_set(-1.44269504f);
    vf shifted = vf_fma(held, base, vf_set(VF_ROUNDER + 127.0f));
    vf r = vf_fma(held, base, VF_ROUNDER + 127.0f - shifted), one = vf_set(1.0f);
    vf p =
        vf_fma(vf_fma(r, vf_set(0.00133001886f), vf_set(0.00966980926f)), r, vf_set(0.0555056061f));
    p = vf_fma(vf_fma(vf_fma(p, r, vf_set(0.240222802f)), r, vf_set(0.693147181f)), r, one);
    return 1.0f / vf_fma(p, (vf)((vbits)shifted << 23), one);
}
#endif

/* tanh x = q / (q + 2) with q = e^2x - 1, which keeps its relative accuracy near 0. */
PLX_INLINE vf vf_tanh(vf x) {
    vf power, rest = vf_exp_parts(vf_clip(x + x, -20.0f, 20.0f), &power);
    vf q = vf_fma(rest, power, power - 1.0f);
    return q / (q + 2.0f);
}

/* For x <= 0. */
PLX_INLINE vf vf_expm1(vf x) {
    vf power, rest = vf_exp_parts(vf_at_least(x, vf_set(-20.0f)), &power);
    return vf_fma(rest, power, power - 1.0f);
}

/* For 0 <= x <= 1: the series of 2 atanh z, with z = x / (2 + x). */
PLX_INLINE vf vf_log1p(vf x) {
    vf z = x / (2.0f + x), z2 = z * z, p = vf_set(2.0f / 13);
    PLX_UNROLL for (int n = 11; n > 0; n -= 2) p = vf_fma(p, z2, vf_set(2.0f / (float)n));
    return z * p;
}

/* Within 1e-7 (Abramowitz and Stegun, 1964, formula 26.2.17). */
PLX_INLINE vf vf_normal_cdf(vf x) {
    vf t = 1.0f / vf_fma(vf_abs(x), vf_set(0.2316419f), vf_set(1.0f));
    vf p = vf_fma(vf_fma(t, vf_set(1.330274429f), vf_set(-1.821255978f)), t, vf_set(1.781477937f));
    p = vf_fma(vf_fma(p, t, vf_set(-0.356563782f)), t, vf_set(0.319381530f)) * t;
    vf tail = 0.398942280f * vf_exp(-0.5f * x * x) * p;
    return vf_select(x < 0.0f, tail, 1.0f - tail);
}

/* With r = x - n pi in [-pi/2, pi/2], sin x = (-1)^n sin r and cos x = (-1)^n cos r, so a unit and
 * its derivative share this part. Pi is taken in three parts, whose products with n are exact while
 * |x| <= VF_SINE_RANGE. */
#define VF_SINE_RANGE 4096.0f
PLX_INLINE vf vf_reduce_angle(vf x, vbits *sign) {
    vf shifted = vf_fma(x, vf_set(0.318309886f), vf_set(VF_ROUNDER)), n = shifted - VF_ROUNDER;
    vf r = vf_fma(n, vf_set(-9.67502593994e-4f), vf_fma(n, vf_set(-3.140625f), x));
    *sign = (vbits)shifted << 31;
    return vf_fma(n, vf_set(-1.50995799098e-7f), r);
}

static __attribute__((noinline, unused)) vf vf_by_lane(float (*f)(float), vmask which, vf x, vf y) {
    for (int i = 0; i < VF_LANES; i++)
        if (which[i]) y[i] = f(x[i]);
    return y;
}

PLX_INLINE vf vf_sin(vf x) {
    vbits sign;
    vf r = vf_reduce_angle(x, &sign), r2 = r * r;
    vf p = vf_fma(r2, vf_set(2.60563093e-6f), vf_set(-1.98095382e-4f));
    p = vf_fma(vf_fma(p, r2, vf_set(8.33306555e-3f)), r2, vf_set(-0.166666597f));
    vf y = (vf)((vbits)vf_fma(p, r2 * r, r) ^ sign);
    vmask far = vf_abs(x) > VF_SINE_RANGE;
    return __builtin_expect(vf_bits(far), 0) ? vf_by_lane(sinf, far, x, y) : y;
}

/* Within 2e-7, also near its zeros. */
PLX_INLINE vf vf_cos(vf x) {
    vbits sign;
    vf r = vf_reduce_angle(x, &sign), r2 = r * r;
    vf p = vf_fma(r2, vf_set(2.31928261e-5f), vf_set(-1.38558622e-3f));
    p = vf_fma(vf_fma(p, r2, vf_set(0.041663982f)), r2, vf_set(-0.499999315f));
    vf y = (vf)((vbits)vf_fma(p, r2, vf_set(1.0f)) ^ sign);
    vmask far = vf_abs(x) > VF_SINE_RANGE;
    return __builtin_expect(vf_bits(far), 0) ? vf_by_lane(cosf, far, x, y) : y;
}

PLX_INLINE vf vf_log(vf x) { return vf_by_lane(logf, vf_mask(0xffff), x, x); }
#endif

#endif
