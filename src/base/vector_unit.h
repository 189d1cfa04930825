/* Chooses among copies of one function that are compiled for different vector units. */
#ifndef BASE_VECTOR_UNIT_H
#define BASE_VECTOR_UNIT_H

#include "base/compiler.h"

enum vector_unit {
    VECTORS_BASELINE, /* SSE2 or NEON, which every such processor has */
    VECTORS_AVX2,
    VECTORS_AVX512,
};

#if defined(__x86_64__)

static inline enum vector_unit vector_unit_best(void)
{
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("bmi2"))
        return VECTORS_BASELINE;
    return __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl") ? VECTORS_AVX512
                                                                                    : VECTORS_AVX2;
}

#define FOR_AVX2 __attribute__((target("avx2,bmi,bmi2")))
#define FOR_AVX512 __attribute__((target("avx2,bmi,bmi2,avx512bw,avx512vl")))

/* Defines function_for[], by vector_unit, from an inline function that returns nothing. */
#define VECTOR_VARIANTS(function, parameters, arguments)                                         \
    static void function##_baseline parameters                                                   \
    {                                                                                            \
        function arguments;                                                                      \
    }                                                                                            \
    static FOR_AVX2 void function##_avx2 parameters                                              \
    {                                                                                            \
        function arguments;                                                                      \
    }                                                                                            \
    static FOR_AVX512 void function##_avx512 parameters                                          \
    {                                                                                            \
        function arguments;                                                                      \
    }                                                                                            \
    static __typeof__(function) *const function##_for[] = {function##_baseline, function##_avx2, \
                                                           function##_avx512};

#else

static inline enum vector_unit vector_unit_best(void)
{
    return VECTORS_BASELINE;
}

#define VECTOR_VARIANTS(function, parameters, arguments) \
    static void function##_baseline parameters           \
    {                                                    \
        function arguments;                              \
    }                                                    \
    static __typeof__(function) *const function##_for[] = {function##_baseline};

#endif

#endif
