/* libFuzzer's entry points. One program holds every target: cw-fuzz --target=NAME. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

#include "base/compiler.h"
#include "fuzz/targets.h"

static const struct target {
    const char *option;
    void (*run)(struct bytes input); /* NULL for a bare stream in the protocols that follow */
    cw_protocol first, last;
} targets[] = {
    {"--target=frames", .run = fuzz_frames},
    {"--target=etm4", .first = CW_PROTOCOL_ETM4, CW_PROTOCOL_ETE},
    {"--target=etm3-ptm", .first = CW_PROTOCOL_ETM3, CW_PROTOCOL_PTM},
    {"--target=stm-itm-mtb", .first = CW_PROTOCOL_STM, CW_PROTOCOL_MTB},
    {"--target=hex", .run = fuzz_hex},
    {"--target=dump", .run = fuzz_dump},
    {"--target=snapshot", .run = fuzz_snapshot},
    {"--target=perf", .run = fuzz_perf},
    {"--target=jit", .run = fuzz_jit},
    {"--target=archive", .run = fuzz_archive},
    {"--target=symbols", .run = fuzz_symbols},
    {"--target=branch-list", .run = fuzz_branch_list},
    {"--target=kernel", .run = fuzz_kernel},
    {"--target=autofdo", .run = fuzz_autofdo},
    {"--target=words", .run = fuzz_words},
    {"--target=coverage", .run = fuzz_coverage},
};

static const struct target *chosen;

int LLVMFuzzerInitialize(const int *count, char ***arguments);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerInitialize(const int *count, char ***arguments)
{
    for (int i = 1; i < *count; i++)
        for (size_t j = 0; j < COUNT_OF(targets); j++)
            if (strcmp((*arguments)[i], targets[j].option) == 0)
                chosen = &targets[j];
    if (chosen)
        return 0;
    fputs("cw-fuzz needs one of:\n", stderr);
    for (size_t i = 0; i < COUNT_OF(targets); i++)
        fprintf(stderr, "  %s\n", targets[i].option);
    exit(2);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct bytes input = {bytes, size};
    if (chosen->run)
        chosen->run(input);
    else
        fuzz_stream(input, chosen->first, chosen->last);
    return 0;
}

/* Snapshots and recordings name files, so a mutated one could name a device. The linker sends the
 * library's opens here, where only the current directory exists. */
int open_nearby(const char *path, int flags, ...) __asm__("__wrap_open64");

int open_nearby(const char *path, int flags, ...)
{
    if (path[0] != '/' && !strstr(path, ".."))
        return openat(AT_FDCWD, path, flags, 0600);
    errno = ENOENT;
    return -1;
}

struct bytes take_bytes(struct bytes *input, size_t size)
{
    struct bytes taken = {input->start, MIN(size, input->size)};
    *input = (struct bytes){input->start + taken.size, input->size - taken.size};
    return taken;
}

uint64_t take_number(struct bytes *input, size_t size)
{
    struct bytes taken = take_bytes(input, size);
    return load(taken.start, taken.size);
}

void check_against(const struct decoding *events, struct decoding other, struct manner manner)
{
    if (manner.mode == CW_DECODE_EVENTS)
        REQUIRE(decodings_equal(events, &other));
    else if (manner.mode != CW_DECODE_PACKETS)
        REQUIRE(decodings_count_alike(events, &other));
    decoding_free(&other);
}
