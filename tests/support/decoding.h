/* Decodes a capture in a chosen manner and keeps the result, so that two can be compared. */
#ifndef SUPPORT_DECODING_H
#define SUPPORT_DECODING_H

#include <corewalk/decoder.h>

#include "base/array.h"
#include "flow/code_cache.h"

struct bytes {
    const uint8_t *start;
    size_t size;
};

/* One buffer of trace, with all that decoding it takes. */
struct specimen {
    cw_framing framing;
    cw_source sources[4];
    size_t source_count;
    uint64_t code_address;
    struct bytes code, trace;
};

enum {
    ONE_JOB = 1 << 30 /* a job size that leaves a test's trace to one thread */
};

/* Zero in any member is its default. With a job size or limits, the events come from the lowest
 * stage, so no image is judged and no interrupt is named. */
struct manner {
    cw_decode_mode mode;
    size_t batch;
    size_t piece;    /* a specimen is fed in pieces of this size */
    size_t job_size; /* three threads decode jobs of this size, if there are enough */
    const struct cache_limits *limits;
};

struct decoding {
    ARRAY(cw_event) events;
    ARRAY(cw_totals) totals; /* of each source, and then of the framing */
    uint64_t packets;        /* how many were listed */
    uint64_t joins;          /* as parallel_decoder_joins */
};

/* These end the program if a call fails. */
struct decoding decode_capture(const cw_capture *capture, struct manner manner);
struct decoding decode_specimen(const struct specimen *specimen, struct manner manner);
void decoding_free(struct decoding *decoding);

bool events_equal(const cw_event *first, const cw_event *second);

/* Each of these says on standard error where two decodings differ. */

/* The same events in the same order, and the same totals. */
bool decodings_equal(const struct decoding *first, const struct decoding *second);
/* The same totals, and each range as often, whether as events or as counts. */
bool decodings_count_alike(const struct decoding *first, const struct decoding *second);
/* Each indirect branch is counted as often. */
bool decodings_branch_alike(const struct decoding *first, const struct decoding *second);

/* Ends the program, saying where, unless a condition holds. */
#define REQUIRE(condition) ((condition) ? (void)0 : unmet(#condition, __FILE__, __LINE__))
_Noreturn void unmet(const char *condition, const char *file, int line);

#endif
