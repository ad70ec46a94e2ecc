#include "image/kernels.h"

#ifdef __x86_64__

#include <cpuid.h>
#include <immintrin.h>
#include <string.h>

#define VECTOR_NAME "avx2"
#define KERNEL static __attribute__((target("avx2,f16c")))
#define HELPER KERNEL inline __attribute__((always_inline))

enum { LANES = 8 };
typedef __m256 Floats;
typedef int32_t Ints __attribute__((vector_size(32)));

/* A broadcast from memory is only a load, and a blend is cheaper than a shuffle or a gather. */
HELPER __m256i load_pair(const uint8_t *pair)
{
    double bytes;
    memcpy(&bytes, pair, sizeof bytes);
    return _mm256_castpd_si256(_mm256_set1_pd(bytes));
}

HELPER Ints join_pairs(__m256i first, __m256i second, __m256i third, __m256i fourth)
{
    return (Ints)_mm256_blend_epi32(_mm256_blend_epi32(first, second, 0x0C),
                                    _mm256_blend_epi32(third, fourth, 0xC0), 0xF0);
}

HELPER void gather_pairs(const uint8_t *source, const int32_t *offsets, Ints pairs[3])
{
    __m256i loaded[LANES];
#pragma GCC unroll 8
    for (size_t i = 0; i < LANES; i++)
        loaded[i] = load_pair(source + offsets[i]);
    pairs[0] =
        (Ints)_mm256_blend_epi32(_mm256_blend_epi32(loaded[1], loaded[0], 0x03), loaded[2], 0xC0);
    pairs[1] = join_pairs(loaded[2], loaded[3], loaded[4], loaded[5]);
    pairs[2] =
        (Ints)_mm256_blend_epi32(_mm256_blend_epi32(loaded[6], loaded[5], 0x03), loaded[7], 0xC0);
}

HELPER Ints pick_bytes(Ints bytes, Ints indexes)
{
    return (Ints)_mm256_shuffle_epi8((__m256i)bytes, (__m256i)indexes);
}

HELPER Ints ints_min(Ints values, int32_t greatest)
{
    return (Ints)_mm256_min_epi32((__m256i)values, _mm256_set1_epi32(greatest));
}

HELPER Floats floats_clamp(Floats values, float least, float greatest)
{
    return _mm256_min_ps(_mm256_max_ps(values, _mm256_set1_ps(least)), _mm256_set1_ps(greatest));
}

HELPER void put_values(Dtype dtype, bool stream, Floats values, void *out)
{
    if (dtype == DTYPE_UINT8) {
        __m256i whole = _mm256_cvtps_epi32(values);
        __m128i words =
            _mm_packs_epi32(_mm256_castsi256_si128(whole), _mm256_extracti128_si256(whole, 1));
        _mm_storel_epi64(out, _mm_packus_epi16(words, words));
    } else if (dtype == DTYPE_FLOAT16) {
        __m128i halves = _mm256_cvtps_ph(values, _MM_FROUND_TO_NEAREST_INT);
        if (stream)
            _mm_stream_si128(out, halves);
        else
            _mm_storeu_si128(out, halves);
    } else if (stream) {
        _mm256_stream_ps(out, values);
    } else {
        _mm256_storeu_ps(out, values);
    }
}

static void fence(void)
{
    _mm_sfence();
}

#include "image/kernels_vector.h"

const Kernels *kernels_avx2(void)
{
    /* Clang's __builtin_cpu_supports does not know F16C before version 19. */
    unsigned eax, ebx, ecx, edx;
    bool has_f16c = __get_cpuid(1, &eax, &ebx, &ecx, &edx) && (ecx & bit_F16C);
    return has_f16c && __builtin_cpu_supports("avx2") ? &vector_kernels : NULL;
}

#else

const Kernels *kernels_avx2(void)
{
    return NULL;
}

#endif
