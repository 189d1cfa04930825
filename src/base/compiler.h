/* Hints for the compiler, and small helpers that every layer uses. */
#ifndef BASE_COMPILER_H
#define BASE_COMPILER_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define NEVER_INLINE __attribute__((noinline))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

#define COUNT_OF(array) (sizeof(array) / sizeof(array)[0])
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the host must be little-endian");

/* value[high:low], as Arm's manuals write it. */
ALWAYS_INLINE uint32_t bits(uint64_t value, unsigned high, unsigned low)
{
    return (uint32_t)((value >> low) & ((UINT64_C(2) << (high - low)) - 1));
}

ALWAYS_INLINE uint32_t bit(uint64_t value, unsigned index)
{
    return bits(value, index, index);
}

/* `value` with its lowest `width` bits, up to 63, taken from `update`. */
ALWAYS_INLINE uint64_t replace_low_bits(uint64_t value, uint64_t update, unsigned width)
{
    uint64_t mask = (UINT64_C(1) << width) - 1;
    return (value & ~mask) | (update & mask);
}

/* `condition ? a : b` with no branch, for a condition that cannot be predicted. */
ALWAYS_INLINE uint64_t blend(bool condition, uint64_t a, uint64_t b)
{
    return b ^ ((a ^ b) & -(uint64_t)condition);
}

/* A little-endian integer of up to eight bytes, at any alignment. */
ALWAYS_INLINE uint64_t load(const uint8_t *bytes, size_t size)
{
    uint64_t value = 0;
    memcpy(&value, bytes, size);
    return value;
}

#endif
