/* A trace source: what every instruction protocol's encoder has in common. */
#ifndef GENERATOR_SOURCE_H
#define GENERATOR_SOURCE_H

#include "formatter.h"
#include "options.h"
#include "run.h"
#include "support.h"
#include "truth.h"
#include "variation.h"

enum {
    FIRST_TRACE_ID = 0x10, /* and then every second one, as Linux numbers them */
    MAX_SOURCES = 48,
    FIRST_CONTEXT_ID = 1000,
    RETURN_STACK_DEPTH = 8,
    MAX_REGISTERS = 16,
};

enum exception {
    EXCEPTION_SYSTEM_CALL,
    EXCEPTION_INTERRUPT,
};

struct trace_register {
    const char *name; /* NULL after the last */
    uint32_t value;
};

struct registers {
    struct trace_register list[MAX_REGISTERS];
};

/* Adds the register, as zero, if it is not there. */
struct trace_register *find_register(struct registers *registers, const char *name);

/* Each encoder's state begins with this. */
struct source {
    const struct options *options;
    unsigned trace_id;
    bool aarch64, knows_data; /* of the thread that is running */
    bool is_secure;           /* as ETMv3 has the M profile */
    bool traces_context, rotates_context;
    uint32_t context_id;
    struct truth *truth; /* of the thread that is running */
    uint64_t random;
    struct variation variation;
    uint64_t time; /* in cycles, which timestamps count too */

    struct bytes out;
    uint64_t taken_bytes;             /* that have left `out` */
    uint64_t next_sync, next_context; /* in bytes of trace; 0 for at once */
    uint64_t timestamp;               /* the last one sent */
    uint64_t counted_time;            /* up to where cycles are reported */
    struct location return_stack[RETURN_STACK_DEPTH];
    unsigned return_top, return_depth;
};

struct protocol {
    const char *name;
    const char *device_type; /* in a snapshot */
    size_t source_size;
    /* Refuses options that the protocol lacks, and returns the core that it usually comes with. */
    const char *(*check)(const struct options *options, const struct run *run);
    struct registers (*registers)(const struct source *source);
    /* Trace begins, or the kernel, which is not traced, returns to `at`. */
    void (*resume)(struct source *source, struct location at);
    void (*execute)(struct source *source, const struct step *step);
    /* An exception enters the kernel. Afterwards nothing is held back. */
    void (*suspend)(struct source *source, enum exception exception, struct location return_to);
};

extern const struct protocol etm4_protocol, ete_protocol, ptm_protocol, etm3_protocol, mtb_protocol;

/* `size` is that of the encoder's whole state, and `index` the CPU's. */
struct source *source_create(size_t size, const struct options *options, unsigned index);
void source_destroy(struct source *source);

/* Moves `out` into the formatter. Returns the number of bytes that came out of that. */
size_t source_take_trace(struct source *source, struct formatter *formatter);

static inline uint64_t source_position(const struct source *source)
{
    return source->taken_bytes + source->out.size;
}

static inline bool sync_is_due(const struct source *source)
{
    return source_position(source) >= source->next_sync;
}

static inline bool context_is_due(const struct source *source)
{
    return source_position(source) >= source->next_context;
}

static inline bool timestamp_is_due(const struct source *source)
{
    return source->options->timestamps && source->time - source->timestamp >= 2000;
}

/* The state for an encoder's own draws. Under --vary they leave the machine's alone. */
static inline uint64_t *encoder_random(struct source *source)
{
    return source->options->vary ? &source->variation.random : &source->random;
}

void source_start_sync_period(struct source *source);

/* Writes an A-sync packet with this many zeros, and starts a new sync period. */
void source_put_alignment(struct source *source, unsigned zeros);

/* Writes the context ID, and starts a new context interval. */
void source_put_context_id(struct source *source);

/* Moves on to another of a few context IDs, if this source makes them up. */
void source_rotate_context(struct source *source);

/* Writes the low bits of the time that differ from the last timestamp, or all 64. */
void source_put_time(struct source *source, bool whole);

/* Returns the cycles since the last call, and adds them to the truth. */
uint64_t source_take_cycles(struct source *source);

/* Whether a conditional instruction of this step passed. Ask once: a failure goes in the truth. */
bool source_condition_passes(struct source *source, const struct step *step,
                             const struct instruction *instruction);

/* Applies a taken branch to the return stack. Returns whether that supplies its target. */
bool return_stack_predicts(struct source *source, const struct step *step);

#endif
