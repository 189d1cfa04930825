/* From packets to elements (DDI 0608, D9.2). */
#include "protocol/etm4/state.h"

enum {
    CONTEXT_IDS = CW_CONTEXT_HAS_CONTEXT_ID | CW_CONTEXT_HAS_VMID
};

/* An element that the packet just taken makes. */
static struct element element_here(const struct source *source, enum element_kind kind,
                                   uint32_t weight)
{
    struct element element;
    element_init(&element, source->emitter.stamp.offset, kind, weight);
    return element;
}

static struct element atoms_here(const struct source *source, uint32_t atoms)
{
    struct element element = element_here(source, ELEMENT_ATOMS, atom_count(atoms));
    element.atoms.final = element.atoms.first = atoms;
    return element;
}

static void enqueue(struct source *source, const struct element *element)
{
    struct etm4_state *state = source->state;
    *queue_push(&state->queue, element->weight, state->unit.max_speculation) = *element;
    if (element->weight && state->unit.max_speculation)
        state->progress.discarded = false;
}

/* Most trace units do not speculate, and only their atoms and Q elements need wait. */
static void submit(struct source *source, const struct element *element)
{
    const struct etm4_state *state = source->state;
    bool waits =
        element->weight ? state->unit.max_speculation : source->options->opencsd.hold_elements;
    if (waits || etm4_awaits_next_p0(source, element) || !queue_is_empty(&state->queue) ||
        sink_full(source->emitter.sink)) {
        enqueue(source, element);
    } else {
        uint64_t offset = source->emitter.stamp.offset;
        etm4_apply(source, element);
        source->emitter.stamp.offset = offset;
    }
}

/* Submits an element of a kind and weight, with one member of its payload set. */
#define SUBMIT(source, kind, weight, member, value)                             \
    do {                                                                        \
        struct element submitted;                                               \
        element_init(&submitted, (source)->emitter.stamp.offset, kind, weight); \
        submitted.member = (value);                                             \
        submit(source, &submitted);                                             \
    } while (0)

static void submit_bare(struct source *source, enum element_kind kind, uint32_t weight)
{
    struct element element = element_here(source, kind, weight);
    submit(source, &element);
}

void etm4_flush(struct source *source)
{
    struct etm4_state *state = source->state;
    queue_cancel(&state->queue, state->queue.depth);
    state->unaddressed = (struct element){0};
    state->progress.flushing = !queue_is_empty(&state->queue);
}

static void interrupt(struct source *source, cw_gap_reason reason, const char *detail)
{
    struct etm4_state *state = source->state;
    etm4_flush(source);
    struct element element = element_here(source, ELEMENT_BREAK, 0);
    element.gap.reason = reason;
    element.gap.detail = detail;
    enqueue(source, &element);
    state->progress.flushing = true;
}

static void lose_sync(struct source *source, const char *detail)
{
    struct etm4_state *state = source->state;
    interrupt(source, CW_GAP_BAD_PACKET, detail);
    state->progress.has_info = state->progress.has_marker = false;
    source->synchronised = false;
    source->loss = CW_GAP_BAD_PACKET;
}

static void trace_info(struct source *source, const struct etm4_packet *packet)
{
    struct etm4_state *state = source->state;
    bool first = !state->progress.has_info;
    state->progress.has_info = true;
    /* D9.2.6.2: later Context packets are compressed against Secure EL0 in AArch32, with IDs of 0.
     */
    state->context = (cw_context){.flags = state->context.flags & CONTEXT_IDS};
    if (first && packet->trace_info.speculation) {
        uint32_t unseen = MIN(packet->trace_info.speculation, ETM4_SPECULATION_LIMIT);
        struct element element = element_here(source, ELEMENT_UNSEEN, unseen);
        enqueue(source, &element);
    }
    /* What the trace unit no longer counts as speculative has been resolved. */
    if (!first && state->queue.depth > packet->trace_info.speculation)
        queue_commit(&state->queue, state->queue.depth - packet->trace_info.speculation);
    SUBMIT(source, ELEMENT_TRACE_INFO, 0, info, state->history.info);
    if (first && state->unit.ete && packet->trace_info.info & ETM4_INFO_TRANSACTION)
        SUBMIT(source, ELEMENT_TRANSACTION, 0, transaction, CW_TRANSACTION_OPEN);
}

static void commit(struct source *source, const struct etm4_packet *packet)
{
    struct etm4_state *state = source->state;
    /* A Cortex-M7 commits after a Discard, and without speculation a cycle count's commit field
     * only repeats what was implied. */
    bool harmless = state->progress.discarded ||
                    (packet->kind == ETM4_CYCLE_COUNT && !state->unit.max_speculation);
    if (!queue_commit(&state->queue, packet->commit) && !harmless)
        lose_sync(source, "more is committed than was traced");
}

static void correct(struct source *source, const struct etm4_packet *packet)
{
    struct etm4_state *state = source->state;
    if (packet->atoms) {
        struct element element = atoms_here(source, packet->atoms);
        enqueue(source, &element);
    }
    if (!queue_cancel(&state->queue, packet->cancel))
        lose_sync(source, "more is cancelled than was speculative");
    else if (packet->mispredict && !queue_mispredict(&state->queue) &&
             source->walker.state.position != POSITION_UNKNOWN)
        lose_sync(source, "a Mispredict has no atom to turn");
}

/* An ID that a packet leaves out is the last one sent, even if that was cancelled (D9.2.14.9). */
static void remember_context(struct etm4_state *state, cw_context context)
{
    if (!(context.flags & CW_CONTEXT_HAS_CONTEXT_ID))
        context.context_id = state->context.context_id;
    if (!(context.flags & CW_CONTEXT_HAS_VMID))
        context.vmid = state->context.vmid;
    context.flags |= state->context.flags & CONTEXT_IDS;
    state->context = context;
}

static void submit_context(struct source *source, const struct etm4_packet *packet)
{
    const struct etm4_state *state = source->state;
    if (packet->has_context)
        SUBMIT(source, ELEMENT_CONTEXT, 0, context, state->context);
}

static void submit_same_context(struct source *source)
{
    struct etm4_state *state = source->state;
    cw_context *context = &state->context;
    context->flags |= CW_CONTEXT_HAS_LEVEL;
    context->isa = location_isa(state->history.locations[0] | state->unit.m_profile,
                                context->flags & CW_CONTEXT_AARCH64);
    SUBMIT(source, ELEMENT_SAME_CONTEXT, 0, context, *context);
}

static void submit_target(struct source *source, const struct etm4_packet *packet)
{
    SUBMIT(source, ELEMENT_TARGET_ADDRESS, 0, address.location, packet->location);
}

/* The address that completes an Exception packet. */
static void complete(struct source *source, const struct etm4_packet *packet)
{
    const uint64_t tail_chain = 0xfffffffe;
    struct etm4_state *state = source->state;
    struct element element = state->unaddressed;
    state->unaddressed = (struct element){0};
    cw_exception *exception = &element.exception;
    if (state->unit.ete && exception->number == ETM4_TYPE_TRANSACTION_FAILURE) {
        SUBMIT(source, ELEMENT_TRANSACTION, 0, transaction, CW_TRANSACTION_FAILURE);
        return;
    }
    /* A reset's address and context are unknown, whatever the packet holds (D2.2.2.2). */
    if (exception->number == (state->unit.m_profile ? ETM4_M_TYPE_RESET : ETM4_TYPE_RESET)) {
        submit(source, &element);
        return;
    }

    submit_context(source, packet);
    if (state->unit.m_profile && (uint32_t)location_address(packet->location) == tail_chain) {
        exception->flags |= CW_EXCEPTION_TAIL_CHAINED;
    } else {
        exception->return_address = location_address(packet->location);
        element.t32 = packet->location & 1;
        if (exception->flags & CW_EXCEPTION_AT_TARGET)
            submit_target(source, packet);
    }
    submit(source, &element);
}

static void exception(struct source *source, const struct etm4_packet *packet)
{
    struct etm4_state *state = source->state;
    cw_exception fields = etm4_exception_of(state->unit.m_profile, packet);
    struct element element = element_here(source, ELEMENT_EXCEPTION, 1);
    /* Member by member, to leave the padding zero for queues_agree. */
    element.exception.return_address = CW_NO_ADDRESS;
    element.exception.name = fields.name;
    element.exception.number = fields.number;
    element.exception.interrupt = fields.interrupt;
    element.exception.flags = fields.flags;
    if (packet->kind == ETM4_PE_RESET)
        submit(source, &element);
    else
        state->unaddressed = element;
}

static void timestamp(struct source *source, const struct etm4_packet *packet)
{
    const struct etm4_state *state = source->state;
    if (state->unit.marks_timestamps && !state->progress.has_marker)
        return;
    /* Zero means that the time is unknown (D2.4.2). OpenCSD passes it on. */
    if (!packet->timestamp.value && !source->options->opencsd.hold_elements)
        return;
    struct element element = element_here(source, ELEMENT_TIMESTAMP, 0);
    element.timestamp.value = packet->timestamp.value;
    element.timestamp.cycles = packet->count;
    element.timestamp.has_cycles = packet->has_count;
    submit(source, &element);
}

static void cycle_count(struct source *source, const struct etm4_packet *packet)
{
    struct element element = element_here(source, ELEMENT_CYCLE_COUNT, 0);
    element.cycles.count = packet->count;
    element.cycles.unknown = !packet->has_count;
    submit(source, &element);
    commit(source, packet);
}

static void trace_on(struct source *source)
{
    struct etm4_state *state = source->state;
    SUBMIT(source, ELEMENT_TRACE_ON, 0, trace_on,
           state->progress.overflowed ? CW_TRACE_ON_OVERFLOW : CW_TRACE_ON_ENABLED);
    state->progress.overflowed = false;
    /* No context need follow if it is the last one sent (D2.3.1), which a Discard may have dropped.
     */
    if (state->progress.discarded && state->context.flags & CW_CONTEXT_HAS_LEVEL)
        submit_same_context(source);
}

/* A trace unit may discard when nothing is speculative (D6.9.19). OpenCSD reports that too. */
static void discard(struct source *source)
{
    struct etm4_state *state = source->state;
    if (state->queue.depth || source->options->opencsd.hold_elements) {
        interrupt(source, CW_GAP_DISCARD, "tracing stopped with speculation unresolved");
    } else {
        submit_bare(source, ELEMENT_DISCARD, 0);
        etm4_flush(source);
    }
    state->progress.discarded = true;
}

static void interpret_flow(struct source *source, const struct etm4_packet *packet)
{
    struct etm4_state *state = source->state;
    switch (packet->kind) {
    case ETM4_ATOM:
    case ETM4_UNNUMBERED_MARKER:
        if (packet->atoms) {
            struct element element = atoms_here(source, packet->atoms);
            submit(source, &element);
        }
        break;
    case ETM4_ADDRESS:
    case ETM4_ADDRESS_WITH_CONTEXT:
        submit_context(source, packet);
        submit_target(source, packet);
        break;
    case ETM4_CONTEXT:
        if (packet->has_context)
            submit_context(source, packet);
        else
            submit_same_context(source);
        break;
    case ETM4_SOURCE_ADDRESS:
        SUBMIT(source, ELEMENT_SOURCE_ADDRESS, 1, address.location, packet->location);
        break;
    case ETM4_Q:
        SUBMIT(source, ELEMENT_Q, 1, instructions, packet->count);
        if (packet->has_address)
            submit_target(source, packet);
        break;
    case ETM4_EXCEPTION:
    case ETM4_PE_RESET:
        exception(source, packet);
        break;
    case ETM4_EXCEPTION_RETURN:
        submit_bare(source, ELEMENT_EXCEPTION_RETURN, state->unit.m_profile);
        break;
    case ETM4_FUNCTION_RETURN:
        submit_bare(source, ELEMENT_NOTHING, 1);
        break;
    case ETM4_TRACE_ON:
        trace_on(source);
        break;
    case ETM4_RESYNCHRONIZATION:
        submit_bare(source, ELEMENT_RESYNCHRONIZATION, 0);
        break;
    case ETM4_COMMIT:
        commit(source, packet);
        break;
    case ETM4_CANCEL:
    case ETM4_MISPREDICT:
        correct(source, packet);
        break;
    case ETM4_DISCARD:
        discard(source);
        break;
    case ETM4_TRANSACTION_START:
        SUBMIT(source, ELEMENT_TRANSACTION, state->unit.transactions_are_p0, transaction,
               CW_TRANSACTION_START);
        break;
    case ETM4_TRANSACTION_COMMIT:
        SUBMIT(source, ELEMENT_TRANSACTION, 0, transaction, CW_TRANSACTION_COMMIT);
        break;
    case ETM4_TRANSACTION_FAILURE:
        SUBMIT(source, ELEMENT_TRANSACTION, 0, transaction, CW_TRANSACTION_FAILURE);
        break;
    case ETM4_TIMESTAMP:
        timestamp(source, packet);
        break;
    case ETM4_TIMESTAMP_MARKER:
        state->progress.has_marker = true;
        submit_bare(source, ELEMENT_TIMESTAMP_MARKER, 0);
        break;
    case ETM4_CYCLE_COUNT:
        cycle_count(source, packet);
        break;
    case ETM4_EVENT:
        SUBMIT(source, ELEMENT_EVENT, 0, events, packet->number);
        break;
    case ETM4_INSTRUMENTATION:
        SUBMIT(source, ELEMENT_INSTRUMENTATION, 0, instrumentation, packet->instrumentation);
        break;
    default:
        break;
    }
}

void etm4_interpret(struct source *source, const struct etm4_packet *packet)
{
    struct etm4_state *state = source->state;
    unsigned kind = packet->kind;
    if (packet->has_context)
        remember_context(state, packet->context);
    if (kind == ETM4_BAD) {
        lose_sync(source, packet->fault);
    } else if (kind == ETM4_OVERFLOW) {
        interrupt(source, CW_GAP_OVERFLOW, OVERFLOW_DETAIL);
        state->progress.has_info = false;
        state->progress.overflowed = true;
    } else if (state->unaddressed.kind != ELEMENT_NOTHING && kind != ETM4_IGNORE) {
        if (kind == ETM4_ADDRESS || kind == ETM4_ADDRESS_WITH_CONTEXT)
            complete(source, packet);
        else
            lose_sync(source, "an exception has no address");
    } else if (kind == ETM4_TRACE_INFO) {
        trace_info(source, packet);
    } else if (state->progress.has_info || (kind == ETM4_EVENT && state->unit.ete)) {
        interpret_flow(source, packet);
    }

    if (queue_is_full(&state->queue)) {
        if (state->queue.depth)
            lose_sync(source, "speculation goes on for too long");
        state->progress.flushing = true;
    }
}
