/* A server with one slow request among 100: the 58th finds its table full and rebuilds it. */
#include "workload.h"

enum {
    REQUESTS = 100,
    FULL = 57,
    SLOTS = 4096,
};

/* GCC would otherwise make copies under other names. */
#ifdef __clang__
#define OUT_OF_LINE __attribute__((noinline))
#else
#define OUT_OF_LINE __attribute__((noipa))
#endif

static uint32_t table[SLOTS];
static unsigned used;

static inline __attribute__((always_inline)) uint32_t mix(uint32_t key)
{
    key ^= key >> 15;
    key *= 0x2c1b3c6d;
    return key ^ key >> 12;
}

OUT_OF_LINE static void move_entry(unsigned slot)
{
    table[slot] = mix(table[slot]);
}

static inline __attribute__((always_inline)) void move_all(void)
{
    for (unsigned slot = 0; slot < SLOTS / 4; slot++)
        move_entry(slot);
}

OUT_OF_LINE static void rehash(void)
{
    move_all();
    used++;
}

OUT_OF_LINE static uint32_t parse(unsigned length)
{
    uint32_t key = length;
    while (length--)
        key = mix(key);
    return key;
}

OUT_OF_LINE static void insert(uint32_t key)
{
    if (used == FULL)
        rehash();
    table[key % SLOTS] = key;
    used++;
}

OUT_OF_LINE static uint32_t request(unsigned length)
{
    uint32_t key = parse(length);
    insert(key);
    return key;
}

int main(void)
{
    for (unsigned i = 0; i < REQUESTS; i++)
        request(40 + random_below(8));
    return 0;
}
