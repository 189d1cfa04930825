/* The fields and the return stack that ETMv4, PTM and ETMv3 share. */
#include "source.h"

#include <stdlib.h>
#include <string.h>

#define START_TIME UINT64_C(0x2540be4000)

enum {
    ROTATING_CONTEXTS = 4,
    MAX_EXTRA_ZEROS = 15,
};

struct trace_register *find_register(struct registers *registers, const char *name)
{
    struct trace_register *entry = registers->list;

    while (entry->name && strcmp(entry->name, name) != 0)
        entry++;
    entry->name = name;
    return entry;
}

struct source *source_create(size_t size, const struct options *options, unsigned index)
{
    struct source *source = allocate(1, size);

    *source = (struct source){
        .options = options,
        .trace_id = FIRST_TRACE_ID + 2 * index,
        .traces_context =
            options->switch_interval || options->context_interval || options->cpu_wide,
        .context_id = FIRST_CONTEXT_ID,
        .random = options->seed << 8 | index,
        .time = START_TIME,
        .counted_time = START_TIME,
        .next_context = UINT64_MAX,
        .variation = variation_create(options->vary, options->seed << 8 | index),
    };
    if (strcmp(options->protocol, "ete") != 0)
        source->variation.kinds &= ~(1U << VARY_SOURCE_ADDRESSES);
    /* A PTM cannot have both (IHI 0035, ETMCR). */
    if (strcmp(options->protocol, "ptm") == 0 && options->return_stack)
        source->variation.kinds &= ~(1U << VARY_BROADCAST);
    return source;
}

void source_destroy(struct source *source)
{
    free(source->out.data);
    free(source);
}

size_t source_take_trace(struct source *source, struct formatter *formatter)
{
    size_t before = formatter->out.size;

    formatter_write(formatter, source->trace_id, source->out.data, source->out.size);
    source->taken_bytes += source->out.size;
    source->out.size = 0;
    return formatter->out.size - before;
}

static uint64_t position_after(const struct source *source, uint64_t interval)
{
    return interval ? source_position(source) + interval : UINT64_MAX;
}

void source_start_sync_period(struct source *source)
{
    source->next_sync = position_after(source, source->options->sync_period);
}

void source_put_alignment(struct source *source, unsigned zeros)
{
    source_start_sync_period(source);
    zeros += varied_below(&source->variation, VARY_PADDING, MAX_EXTRA_ZEROS + 1);
    for (; zeros > 0; zeros--)
        put_byte(&source->out, 0);
    put_byte(&source->out, 0x80);
}

void source_put_context_id(struct source *source)
{
    source->next_context = position_after(source, source->options->context_interval);
    put_little_endian(&source->out, source->context_id, 4);
}

void source_rotate_context(struct source *source)
{
    if (source->rotates_context)
        source->context_id = FIRST_CONTEXT_ID + (source->context_id + 1) % ROTATING_CONTEXTS;
}

/* Time stays below 2^63, so the top bit of a ninth byte, which is data, is always clear. */
void source_put_time(struct source *source, bool whole)
{
    whole |= varies(&source->variation, VARY_FORMATS, 4);

    uint64_t changed = whole ? UINT64_C(1) << 62 : source->time ^ source->timestamp;

    put_changed_bits(&source->out, source->time, changed);
    source->timestamp = source->time;
    source->truth->totals[TOTAL_TIMESTAMPS]++;
}

uint64_t source_take_cycles(struct source *source)
{
    uint64_t cycles = source->time - source->counted_time;

    source->counted_time = source->time;
    source->truth->totals[TOTAL_CYCLES] += cycles;
    return cycles;
}

/* A program's run has no flags. A branch's outcome is known, and with recorded data so is a load's
 * or a store's; that of any other instruction is made up. */
bool source_condition_passes(struct source *source, const struct step *step,
                             const struct instruction *instruction)
{
    bool passes = instruction->flow == FLOW_SYSTEM_CALL;

    if (is_branch(instruction))
        return step->taken;
    if (step->outcome) {
        passes = step->outcome == OUTCOME_PASSED;
    } else if (source->knows_data && (instruction->loads || instruction->stores)) {
        for (size_t i = 0; i < step->access_count; i++)
            passes |= step->accesses[i].instruction == instruction;
    } else {
        passes |= random_below(&source->random, 2);
    }
    if (!passes)
        truth_failed(source->truth, instruction);
    return passes;
}

/* Architectures differ on whether an indirect call pops before or after its push, so none pops. */
bool return_stack_predicts(struct source *source, const struct step *step)
{
    if (!source->options->return_stack)
        return false;
    if (step->last->links) {
        source->return_top = (source->return_top + 1) % RETURN_STACK_DEPTH;
        source->return_stack[source->return_top] = step_after(step, step->last);
        source->return_depth += source->return_depth < RETURN_STACK_DEPTH;
        return false;
    }
    if (step->last->flow != FLOW_INDIRECT || source->return_depth == 0 ||
        !same_location(source->return_stack[source->return_top], step->next))
        return false;
    source->return_top = (source->return_top + RETURN_STACK_DEPTH - 1) % RETURN_STACK_DEPTH;
    source->return_depth--;
    return true;
}
