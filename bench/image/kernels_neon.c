#include "image/kernels.h"

#if defined(__aarch64__) && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__

#include <arm_neon.h>
#include <string.h>
#include <sys/auxv.h>

#define VECTOR_NAME "neon"
#define KERNEL static
#define HELPER static inline __attribute__((always_inline))

enum { LANES = 4 };
typedef float32x4_t Floats;
typedef int32x4_t Ints;

HELPER void gather_pairs(const uint8_t *source, const int32_t *offsets, Ints pairs[3])
{
#pragma GCC unroll 3
    for (size_t v = 0; v < 3; v++)
        pairs[v] = vreinterpretq_s32_u8(
            vcombine_u8(vld1_u8(source + offsets[v]), vld1_u8(source + offsets[v + 1])));
}

HELPER Ints pick_bytes(Ints bytes, Ints indexes)
{
    return vreinterpretq_s32_u8(
        vqtbl1q_u8(vreinterpretq_u8_s32(bytes), vreinterpretq_u8_s32(indexes)));
}

HELPER Ints ints_min(Ints values, int32_t greatest)
{
    return vminq_s32(values, vdupq_n_s32(greatest));
}

HELPER Floats floats_clamp(Floats values, float least, float greatest)
{
    return vminq_f32(vmaxq_f32(values, vdupq_n_f32(least)), vdupq_n_f32(greatest));
}

/* Arm cores notice a run of whole-line writes and stream it by themselves. */
HELPER void put_values(Dtype dtype, bool stream, Floats values, void *out)
{
    (void)stream;
    if (dtype == DTYPE_UINT8) {
        uint16x4_t words = vqmovun_s32(vcvtnq_s32_f32(values));
        uint8x8_t bytes = vqmovn_u16(vcombine_u16(words, words));
        memcpy(out, &bytes, LANES);
    } else if (dtype == DTYPE_FLOAT16) {
        float16x4_t halves = vcvt_f16_f32(values);
        memcpy(out, &halves, sizeof halves);
    } else {
        memcpy(out, &values, sizeof values);
    }
}

static void fence(void)
{
}

#include "image/kernels_vector.h"

const Kernels *kernels_neon(void)
{
    return getauxval(AT_HWCAP) & HWCAP_ASIMD ? &vector_kernels : NULL;
}

#else

const Kernels *kernels_neon(void)
{
    return NULL;
}

#endif
