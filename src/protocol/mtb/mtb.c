/* Micro Trace Buffer records: the two ends of each jump of the PC (DDI 0486B, 2.3.1). */
#include "protocol/mtb/mtb.h"

enum {
    EXC_RETURN_PREFIX = 0xff,
    T32_LOCATION = 1,
};

/* Where a locked-up processor appears to run (DDI 0419E, B1.5.15). It is no EXC_RETURN value. */
static const uint32_t lockup_address = 0xfffffffe;

struct mtb_record {
    uint32_t from, to;
    bool by_exception; /* the A bit: not by the instruction at `from` */
    bool starts;       /* the S bit: the first record since trace was turned on */
};

struct mtb_state {
    bool begun;
};

static struct mtb_record parse(const uint8_t *bytes)
{
    uint32_t first = load(bytes, 4), second = load(bytes + 4, 4);
    return (struct mtb_record){first & ~1U, second & ~1U, bit(first, 0), bit(second, 0)};
}

static bool is_exception_return(uint32_t address)
{
    return bits(address, 31, 24) == EXC_RETURN_PREFIX && address != lockup_address;
}

/* No code starts at 0, where the vector table is, so this is memory that trace has not reached. */
static bool is_unwritten(const struct mtb_record *record)
{
    return !record->from && !record->to && !record->by_exception && !record->starts;
}

static void start(struct source *source)
{
    walker_start(&source->walker,
                 (struct walker_config){ENCODING_MTB, .waypoints.m_profile = true});
    source->synchronised = true;
}

static void take_exception(struct walker *walker, const struct mtb_record *record, bool is_in_code)
{
    const char *name = record->to == lockup_address ? "Lockup" : "unknown";
    uint64_t return_address = is_in_code ? record->from : CW_NO_ADDRESS;
    if (is_in_code)
        walker_run_straight(walker, record->from);
    walker_exception(walker, &(cw_exception){return_address, name, 0, -1, 0}, true);
}

/* Runs from the last record's destination to where this one leaves. */
static void run_to(struct walker *walker, const struct mtb_record *record)
{
    bool is_locked_up = record->from == lockup_address;
    if (is_locked_up || is_exception_return(record->from)) {
        walker_leave(walker);
        /* An exception ends a lockup, and a return that faults may begin one. */
        if (is_locked_up != (record->to == lockup_address))
            take_exception(walker, record, false);
        return;
    }
    if (record->by_exception) {
        take_exception(walker, record, true);
        return;
    }
    if (walker->state.position < POSITION_GIVEN)
        walker_target(walker, record->from | T32_LOCATION);
    walker_jump(walker, record->from | T32_LOCATION, record->to);
}

/* An exception return is two records, which meet at the EXC_RETURN value. */
static void follow(struct source *source, const struct mtb_record *record)
{
    struct mtb_state *state = source->state;
    struct walker *walker = &source->walker;
    if (is_unwritten(record)) {
        walker_leave(walker);
        return;
    }
    if (record->starts)
        walker_trace_on(walker, CW_TRACE_ON_ENABLED);
    if (!state->begun)
        walker_context(walker, &(cw_context){.isa = CW_ISA_T32});
    state->begun = true;

    run_to(walker, record);
    if (is_exception_return(record->to)) {
        walker_leave(walker);
        emit(&source->emitter, CW_EVENT_EXCEPTION_RETURN);
    } else if (record->to == lockup_address && record->by_exception) {
        walker_leave(walker);
    } else {
        walker_target(walker, record->to | T32_LOCATION);
    }
    walker_charge(walker, MTB_RECORD_SIZE);
}

static bool decode(struct source *source)
{
    const struct stream *stream = source->stream;
    while (source->limit - stream->next >= MTB_RECORD_SIZE) {
        if (sink_full(source->emitter.sink))
            return false;
        struct mtb_record record = parse(stream->bytes + stream->next);
        /* Memory that trace has not reached is listed, but not counted as packets. */
        (is_unwritten(&record) ? source_consume : source_accept)(source, &record, MTB_RECORD_SIZE);
        if (!source->options->packets_only)
            follow(source, &record);
    }
    return true;
}

static void describe(const struct parsed_packet *parsed, cw_packet *packet)
{
    const struct mtb_record *record = parsed->fields;
    if (is_unwritten(record)) {
        packet->name = "unwritten";
        return;
    }
    packet->name = record->by_exception ? "exception" : "branch";
    packet_add(packet, "from", CW_FIELD_HEX, record->from);
    packet_add(packet, "to", CW_FIELD_HEX, record->to);
    if (record->starts)
        packet_add(packet, "start", CW_FIELD_DECIMAL, 1);
}

const struct protocol mtb_protocol = {
    .state_size = sizeof(struct mtb_state),
    .start = start,
    .decode = decode,
    .describe = describe,
};
