/* From resolved elements to the walker. */
#include "protocol/etm4/state.h"

void etm4_start_walker(struct source *source, uint32_t info)
{
    const struct etm4_unit *unit = &((const struct etm4_state *)source->state)->unit;
    struct walker_config config = {
        .encoding = ENCODING_ETM4,
        .waypoints = {.m_profile = unit->m_profile,
                      .waits = unit->waits_are_p0,
                      .loads = info & ETM4_INFO_LOADS,
                      .stores = info & ETM4_INFO_STORES},
        .implies_exception_return = unit->ete,
        .has_return_stack = unit->has_return_stack,
    };
    walker_start(&source->walker, config);
}

static void apply_atoms(struct walker *walker, const struct element *element)
{
    uint32_t stop = 1U << element->weight;
    uint32_t final = element->atoms.final % stop, first = element->atoms.first % stop;
    if (final == first || !walker->config.has_return_stack) {
        walker_atoms(walker, stop | final);
        return;
    }
    for (uint32_t i = 0; i < element->weight; i++)
        walker_atom(walker, bit(final, i), bit(first, i));
}

static void apply_exception(struct source *source, const struct element *element)
{
    const struct etm4_unit *unit = &((const struct etm4_state *)source->state)->unit;
    unsigned type = element->exception.number;
    /* The trace does not say whether one of these two was precise (D2.2.2.1). */
    bool imprecise =
        !unit->m_profile && (type == ETM4_TYPE_SYSTEM_ERROR || type == ETM4_TYPE_DEBUG_HALT);
    walker_exception(&source->walker, &element->exception,
                     (element->t32 ? EXCEPTION_FROM_T32 : 0) |
                         (unit->ete ? EXCEPTION_AFTER_UNTRACED_N : 0) |
                         (imprecise ? EXCEPTION_MAY_BE_IMPRECISE : 0));
    if (type == (unit->m_profile ? ETM4_M_TYPE_DEBUG_HALT : ETM4_TYPE_DEBUG_HALT))
        walker_halt(&source->walker);
}

static void apply_same_context(struct walker *walker, cw_context context)
{
    const struct walker_state *walk = &walker->state;
    cw_context current = walk->context;
    current.isa = context.isa;
    if (!walk->has_context || memcmp(&current, &context, sizeof context) != 0)
        walker_context(walker, &context);
}

void etm4_apply(struct source *source, const struct element *element)
{
    struct etm4_state *state = source->state;
    struct walker *walker = &source->walker;
    struct emitter *emitter = &source->emitter;
    emitter->stamp.offset = element->offset;
    switch (element->kind) {
    case ELEMENT_ATOMS:
        apply_atoms(walker, element);
        break;
    case ELEMENT_EXCEPTION:
        apply_exception(source, element);
        break;
    case ELEMENT_EXCEPTION_RETURN:
        emit(emitter, CW_EVENT_EXCEPTION_RETURN);
        break;
    case ELEMENT_SOURCE_ADDRESS:
        walker_source_address(walker, element->address.location);
        break;
    case ELEMENT_Q:
        walker_q(walker, element->instructions, queue_target_of_front(&state->queue));
        break;
    case ELEMENT_TARGET_ADDRESS:
        walker_tentative_target(walker, element->address.location);
        break;
    case ELEMENT_CONTEXT:
        walker_context(walker, &element->context);
        break;
    case ELEMENT_SAME_CONTEXT:
        apply_same_context(walker, element->context);
        break;
    case ELEMENT_RESYNCHRONIZATION:
    case ELEMENT_DISCARD:
        walker_leave(walker);
        break;
    case ELEMENT_TRACE_ON:
        walker_trace_on(walker, element->trace_on);
        break;
    case ELEMENT_TRANSACTION:
        if (element->transaction == CW_TRANSACTION_FAILURE)
            walker_leave(walker);
        emit(emitter, CW_EVENT_TRANSACTION)->transaction = element->transaction;
        break;
    case ELEMENT_TRACE_INFO:
        etm4_start_walker(source, element->info);
        walker_sync(walker);
        break;
    case ELEMENT_TIMESTAMP:
        walker_timestamp(walker, &element->timestamp);
        break;
    case ELEMENT_TIMESTAMP_MARKER:
        emit(emitter, CW_EVENT_TIMESTAMP_MARKER);
        break;
    case ELEMENT_CYCLE_COUNT:
        emit_cycles(emitter, element->cycles);
        break;
    case ELEMENT_EVENT:
        emit(emitter, CW_EVENT_TRIGGER)->trigger.events = element->events;
        break;
    case ELEMENT_INSTRUMENTATION:
        emit(emitter, CW_EVENT_INSTRUMENTATION)->instrumentation = element->instrumentation;
        break;
    case ELEMENT_BREAK:
        walker_break(walker, element->gap.reason, element->gap.detail);
        break;
    default:
        break;
    }
}

void etm4_charge(struct source *source, size_t bytes)
{
    struct queue *queue = &((struct etm4_state *)source->state)->queue;
    if (queue_is_empty(queue))
        walker_charge(&source->walker, bytes);
    else
        queue_at(queue, queue->back - 1)->bytes += bytes;
}

/* How many of the front element's P0 elements may go out now. */
static uint32_t releasable(const struct source *source, const struct element *front)
{
    const struct etm4_state *state = source->state;
    uint32_t committed = state->queue.committed;
    if (etm4_awaits_next_p0(source, front) && !state->progress.flushing)
        return front->weight < committed ? front->weight : 0;
    return MIN(front->weight, committed);
}

static void pass_over(struct element *element, uint32_t count)
{
    element->weight -= count;
    if (element->kind != ELEMENT_ATOMS)
        return;
    element->atoms.final >>= count;
    element->atoms.first >>= count;
}

bool etm4_release(struct source *source)
{
    struct etm4_state *state = source->state;
    struct queue *queue = &state->queue;
    while (!queue_is_empty(queue)) {
        if (queue->committed > queue_at(queue, queue->front)->weight + 1U)
            etm4_walk_queue(source);
        if (sink_full(source->emitter.sink))
            return false;
        struct element *front = queue_at(queue, queue->front);
        uint32_t weight = front->weight, count = releasable(source, front);
        bool held = source->options->opencsd.hold_elements && !queue->committed &&
                    !state->progress.flushing;
        if (weight ? !count : held)
            return true;

        /* What was held for a P0 element that never came says nothing of what ran. */
        bool dropped = source->options->opencsd.hold_elements && !queue->committed &&
                       front->kind < ELEMENT_TRANSACTION;
        front->weight = count;
        if (!dropped)
            etm4_apply(source, front);
        front->weight = weight;
        queue->committed -= count;
        if (count == weight) {
            walker_charge(&source->walker, front->bytes);
            queue->front++;
        } else {
            pass_over(front, count);
        }
    }
    state->progress.flushing = false;
    return true;
}
