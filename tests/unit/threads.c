/* A parallel decoder gives exactly what one thread does, and on sound trace its jobs are not done
 * twice. */
#include <inttypes.h>

#include "base/compiler.h"
#include "support/generated.h"
#include "support/testing.h"

enum {
    JOB_SIZE = 4 * DSTREAM_BLOCK_BYTES,
    JOBS = 10,
    CHANGED_BYTES = 8,
};

static unsigned failures;

/* Returns how many jobs were joined in the mode that joined the fewest. */
static uint64_t compare(const struct generated *generated, const struct specimen *specimen,
                        size_t job_size)
{
    struct decoding alone = decode_specimen(specimen, (struct manner){0});
    struct decoding events = decode_specimen(specimen, (struct manner){.job_size = job_size});
    struct decoding counts = decode_specimen(
        specimen, (struct manner){CW_DECODE_COUNTS_AND_BRANCHES, .job_size = job_size});
    if (!decodings_equal(&alone, &events) || !decodings_count_alike(&alone, &counts)) {
        print_error("%s: jobs of %zu bytes give another result\n", generated->title, job_size);
        failures++;
    }
    decoding_free(&alone);
    decoding_free(&events);
    decoding_free(&counts);
    return MIN(events.joins, counts.joins);
}

static void replace(struct bytes *trace, size_t from, size_t to, struct bytes replacement)
{
    struct bytes before = *trace;
    *trace = spliced(before, from, to, replacement);
    bytes_free(before);
}

/* A head cut, a seam, a barrier across the end of a job, and changed bytes. */
static struct bytes damaged(struct bytes trace, uint64_t *seed)
{
    trace = spliced(trace, 0, DSTREAM_BLOCK_BYTES, (struct bytes){0});
    size_t seam = FRAME_BYTES * random_below(seed, trace.size / FRAME_BYTES / 2);
    replace(&trace, seam, seam + DSTREAM_BLOCK_BYTES, (struct bytes){0});
    size_t barrier = JOB_SIZE * (JOBS / 2) - FRAME_BYTES * random_below(seed, 2);
    replace(&trace, barrier, barrier + barrier_packet.size, barrier_packet);
    for (int i = 0; i < CHANGED_BYTES; i++) {
        size_t at = random_below(seed, trace.size);
        replace(&trace, at, at + 1, (struct bytes){&(uint8_t){random_next(seed)}, 1});
    }
    return trace;
}

/* Starts with a sync and a bad packet, then only syncs for several jobs, then atoms. */
static struct bytes with_hollow_syncs(struct bytes trace)
{
    enum {
        SYNC_SIZE = 12,
        SYNCS = 3 * JOB_SIZE / SYNC_SIZE,
        BAD_SIZE = 2 * SYNC_SIZE
    };
    uint8_t hollow[BAD_SIZE + (SYNCS + 1) * SYNC_SIZE] = {[SYNC_SIZE - 1] = 0x80,
                                                          [SYNC_SIZE + 2] = 0x55};
    for (size_t i = 1; i <= SYNCS; i++)
        hollow[BAD_SIZE + i * SYNC_SIZE - 1] = 0x80;
    memset(hollow + sizeof hollow - SYNC_SIZE, 0x84, SYNC_SIZE);
    return spliced(trace, 0, 0, (struct bytes){hollow, sizeof hollow});
}

static void check_threads(const struct generated *generated)
{
    static uint64_t seed;
    struct specimen specimen = generated->specimen;
    uint64_t joins = compare(generated, &specimen, JOB_SIZE);
    uint64_t cuts = specimen.trace.size / JOB_SIZE - 1;
    /* An ITM's time is a sum from its start, so it gets no parallel decoder. */
    if (specimen.sources[0].protocol != CW_PROTOCOL_ITM && joins < cuts * 3 / 4) {
        print_error("%s: only %" PRIu64 " of %" PRIu64 " jobs were joined\n", generated->title,
                    joins, cuts);
        failures++;
    }

    specimen.trace = damaged(specimen.trace, &seed);
    /* The smaller jobs often hold no sync. */
    compare(generated, &specimen, random_below(&seed, 2) ? JOB_SIZE : JOB_SIZE / 4);
    bytes_free(specimen.trace);
    if (specimen.framing == CW_FRAMING_BARE) {
        specimen.trace = with_hollow_syncs(generated->specimen.trace);
        compare(generated, &specimen, JOB_SIZE);
        bytes_free(specimen.trace);
    }
}

TEST(threads_give_what_one_thread_does)
{
    each_generated(JOBS * JOB_SIZE, check_threads);
    assert_int_equal(failures, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(threads_give_what_one_thread_does)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
