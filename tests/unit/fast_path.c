/* The fast path gives exactly what the careful walker does: on sound and damaged trace, in every
 * mode, on each vector unit, and however small its caches are. */
#include "support/generated.h"
#include "support/testing.h"

enum {
    TRACE_SIZE = 24 << 10, /* more than one chunk */
    CHANGED_BYTES = 40,
    AMPLE = 1 << 30,
};

static unsigned failures;

static const struct {
    const char *title;
    struct cache_limits limits;
} settings[] = {
    {"baseline vectors", {AMPLE, AMPLE, AMPLE, VECTORS_BASELINE}},
    {"AVX2", {AMPLE, AMPLE, AMPLE, VECTORS_AVX2}},
    {"AVX-512", {AMPLE, AMPLE, AMPLE, VECTORS_AVX512}},
    {"a full trace cache", {AMPLE, 64, AMPLE, VECTORS_BASELINE}},
    {"caches that are dropped", {1, AMPLE, AMPLE, VECTORS_BASELINE}},
    {"counts that are released early", {AMPLE, AMPLE, 1, VECTORS_BASELINE}},
};

static void compare(const struct generated *generated, const struct specimen *specimen,
                    uint64_t *seed)
{
    static const struct cache_limits careful = {AMPLE, 0, AMPLE, VECTORS_BASELINE};
    struct decoding events = decode_specimen(specimen, (struct manner){.limits = &careful});
    struct decoding counts = decode_specimen(
        specimen, (struct manner){CW_DECODE_COUNTS_AND_BRANCHES, .limits = &careful});
    failures += !decodings_count_alike(&events, &counts);

    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        if (settings[i].limits.vectors > vector_unit_best())
            continue;
        struct manner manner = {.batch = 1 + random_below(seed, 600),
                                .limits = &settings[i].limits};
        struct decoding fast_events = decode_specimen(specimen, manner);
        manner.mode = random_below(seed, 3) ? CW_DECODE_COUNTS_AND_BRANCHES : CW_DECODE_COUNTS;
        struct decoding fast_counts = decode_specimen(specimen, manner);
        if (!decodings_equal(&events, &fast_events) ||
            !decodings_count_alike(&counts, &fast_counts) ||
            (manner.mode != CW_DECODE_COUNTS && !decodings_branch_alike(&counts, &fast_counts))) {
            print_error("%s: the result differs with %s\n", generated->title, settings[i].title);
            failures++;
        }
        decoding_free(&fast_events);
        decoding_free(&fast_counts);
    }
    decoding_free(&events);
    decoding_free(&counts);
}

/* Half of the changes copy a nearby byte, which is likely to be a legal header. */
static struct bytes with_changed_bytes(struct bytes trace, uint64_t *seed)
{
    struct bytes changed = spliced(trace, 0, 0, (struct bytes){0});
    for (int i = 0; i < CHANGED_BYTES; i++) {
        size_t at = random_below(seed, trace.size - 1);
        uint8_t byte = i % 2 ? trace.start[at + 1] : (uint8_t)random_next(seed);
        struct bytes before = changed;
        changed = spliced(before, at, at + 1, (struct bytes){&byte, 1});
        bytes_free(before);
    }
    return changed;
}

static void check_fast_path(const struct generated *generated)
{
    static uint64_t seed;
    struct specimen specimen = generated->specimen;
    cw_protocol protocol = specimen.sources[0].protocol;
    if (protocol == CW_PROTOCOL_ITM || protocol == CW_PROTOCOL_STM)
        return;
    compare(generated, &specimen, &seed);

    specimen.trace = with_changed_bytes(specimen.trace, &seed);
    specimen.code.size -= random_below(&seed, 2) * random_below(&seed, specimen.code.size);
    compare(generated, &specimen, &seed);
    bytes_free(specimen.trace);
}

TEST(the_fast_path_gives_what_the_careful_walker_does)
{
    each_generated(TRACE_SIZE, check_fast_path);
    assert_int_equal(failures, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_fast_path_gives_what_the_careful_walker_does)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
