/* The fuzzer's side of afl.c: a map of edges as AFL keeps it, and a list of runs to fill it from.
 */
#ifndef EDGE_MAP_H
#define EDGE_MAP_H

#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAP_BITS = 16,
    MOST_IMAGES = 16,
    MOST_TRACE_BYTES = 1 << 24,
};

struct fuzzer {
    size_t image_count;
    uint64_t bases[MOST_IMAGES]; /* where this run had each image */
    size_t trace_size;
    uint8_t trace[MOST_TRACE_BYTES];
    uint8_t map[1 << MAP_BITS];  /* how often this run took each edge, modulo 256 */
    uint8_t seen[1 << MAP_BITS]; /* not 0 if any run did */
    uint64_t runs, checksum;
};

/* Reads the next line of standard input, "TRACE BASE...", and that trace. False at the end. */
static inline bool next_run(struct fuzzer *fuzzer)
{
    char path[4096];
    if (scanf("%4095s", path) != 1)
        return false;
    bool is_read = true;
    for (size_t i = 0; i < fuzzer->image_count; i++)
        is_read &= scanf("%" SCNx64, &fuzzer->bases[i]) == 1;
    FILE *file = is_read ? fopen(path, "rb") : NULL;
    if (file && !setvbuf(file, NULL, _IONBF, 0))
        fuzzer->trace_size = fread(fuzzer->trace, 1, sizeof fuzzer->trace, file);
    if (!file || !feof(file)) {
        fprintf(stderr, "%s: expected a trace of under 16 MiB, and a base for each image\n", path);
        exit(1);
    }
    fclose(file);
    return true;
}

/* A number for an address that is the same wherever its image was loaded. */
static inline uint64_t place_of(const struct fuzzer *fuzzer, uint64_t address)
{
    uint64_t nearest = UINT64_MAX;
    for (size_t i = 0; i < fuzzer->image_count; i++) {
        uint64_t place = (address - fuzzer->bases[i]) * MOST_IMAGES + i;
        nearest = place < nearest ? place : nearest;
    }
    return nearest;
}

static inline void add_edge(struct fuzzer *fuzzer, uint64_t from, uint64_t to, uint64_t count)
{
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    fuzzer->map[(from * golden_ratio + to) * golden_ratio >> (64 - MAP_BITS)] += (uint8_t)count;
}

/* A direct branch that has no condition tells nothing new, so it is no edge. */
static inline void add_conditional(struct fuzzer *fuzzer, uint64_t branch, bool taken,
                                   uint64_t count)
{
    add_edge(fuzzer, place_of(fuzzer, branch), taken, count);
}

static inline void add_indirect(struct fuzzer *fuzzer, uint64_t branch, uint64_t target,
                                uint64_t count)
{
    add_edge(fuzzer, place_of(fuzzer, branch), place_of(fuzzer, target), count);
}

/* Here a fuzzer would keep the input if its map had something new. This leaves the map empty. */
static inline void end_run(struct fuzzer *fuzzer)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < sizeof fuzzer->map; i += sizeof sum) {
        uint64_t counts, seen;
        memcpy(&counts, fuzzer->map + i, sizeof counts);
        memcpy(&seen, fuzzer->seen + i, sizeof seen);
        seen |= counts;
        sum += counts ^ i;
        memcpy(fuzzer->seen + i, &seen, sizeof seen);
    }
    memset(fuzzer->map, 0, sizeof fuzzer->map);
    fuzzer->checksum = fuzzer->checksum * 31 + sum;
    fuzzer->runs++;
}

static inline void print_summary(const struct fuzzer *fuzzer)
{
    size_t edges = 0;
    for (size_t i = 0; i < sizeof fuzzer->seen; i++)
        edges += fuzzer->seen[i] != 0;
    printf("%" PRIu64 " runs, %zu edges, checksum %016" PRIx64 "\n", fuzzer->runs, edges,
           fuzzer->checksum);
}

#endif
