#include "protocol/etm4/packet.h"

#include "flow/scan.h"
#include "protocol/etm4/element.h"
#include "protocol/etm4/fields.h"

/* Format 6: 3 + COUNT E atoms, then one more of either kind. */
#define RUN(count, last) ((2 + (last)) << ((count) + 3) | ((1 << ((count) + 3)) - 1))
#define FOUR_RUNS(count, last) \
    RUN(count, last), RUN((count) + 1, last), RUN((count) + 2, last), RUN((count) + 3, last)
#define ALL_RUNS(last)                                                               \
    FOUR_RUNS(0, last), FOUR_RUNS(4, last), FOUR_RUNS(8, last), FOUR_RUNS(12, last), \
        FOUR_RUNS(16, last), RUN(20, last)

/* clang-format off */
const uint32_t etm4_atoms[64] = {
    ALL_RUNS(1),                                    /* c0-d4: Format 6 */
    0x20, 0x2a, 0x35,                               /* d5-d7: Format 5.2 */
    0x4, 0x5, 0x6, 0x7,                             /* d8-db: Format 2 */
    0x1e, 0x10, 0x1a, 0x15,                         /* dc-df: Format 4 */
    ALL_RUNS(0),                                    /* e0-f4: Format 6 */
    0x3e,                                           /* f5:    Format 5.1 */
    0x2, 0x3,                                       /* f6-f7: Format 1 */
    0x8, 0x9, 0xa, 0xb, 0xc, 0xd, 0xe, 0xf,         /* f8-ff: Format 3 */
};

#define KEEPING(bits) {(bits) < 64 ? ~UINT64_C(0) << (bits) % 64 : 0}
#define IS0(sent, size, bits) {sent, 0xffff, KEEPING(bits), 0, size, bits}
#define IS1(sent, size, bits) {sent, 0, KEEPING(bits), 1, size, bits}
#define ROW(form) (ETM4_FIRST_ROW + 2 * (form))
#define EITHER_ROW(form) [ROW(form) ... ROW(form) + 1]
const struct etm4_address_row etm4_address_rows[32] = {
    [0 ... ETM4_FIRST_ROW - 1]  = {.kept[0] = UINT64_MAX},
    EITHER_ROW(ETM4_MATCH_0)    = {.kept[0] = UINT64_MAX},
    EITHER_ROW(ETM4_MATCH_1)    = {.kept[1] = UINT64_MAX},
    EITHER_ROW(ETM4_MATCH_2)    = {.kept[2] = UINT64_MAX},
    [ROW(ETM4_SHORT_IS0)]       = IS0(0x7f, 1, 9), IS0(0xff7f, 2, 17),
    [ROW(ETM4_SHORT_IS1)]       = IS1(0x7f, 1, 8), IS1(0xff7f, 2, 16),
    EITHER_ROW(ETM4_32_BIT_IS0) = IS0(0xffff7f7f, 4, 32),
    EITHER_ROW(ETM4_32_BIT_IS1) = IS1(0xffffff7f, 4, 32),
    EITHER_ROW(ETM4_64_BIT_IS0) = IS0(0xffffffffffff7f7f, 8, 64),
    EITHER_ROW(ETM4_64_BIT_IS1) = IS1(0xffffffffffffff7f, 8, 64),
};
/* clang-format on */

struct etm4_unit etm4_unit_of(const cw_source *source)
{
    uint32_t configuration = source->registers[CW_TRCCONFIGR];
    uint32_t id0 = source->registers[CW_TRCIDR0], id2 = source->registers[CW_TRCIDR2];
    uint32_t vmid_size = bits(id2, 14, 10);
    bool ete = source->protocol == CW_PROTOCOL_ETE;
    bool data_side = !ete && source->core != CW_CORE_A;
    return (struct etm4_unit){
        .max_speculation = MIN(source->registers[CW_TRCIDR8], ETM4_SPECULATION_LIMIT),
        .context_id_size = bits(id2, 9, 5) == 4 ? 4 : 0,
        .vmid_size = vmid_size == 1 || vmid_size == 2 || vmid_size == 4 ? vmid_size : 0,
        .cycle_count_bits = 12 + bits(id2, 28, 25),
        .ete = ete,
        .m_profile = source->core == CW_CORE_M,
        .cycle_counts_commit = !bit(id0, 29),
        .transactions_are_p0 = !bit(id0, 30),
        .marks_timestamps = bit(id0, 23),
        .has_q = bits(id0, 16, 15),
        .has_return_stack = bit(configuration, 12),
        .waits_are_p0 = bit(id2, 31),
        .info = (bit(configuration, 4) ? ETM4_INFO_CYCLE_COUNTS : 0) |
                (data_side ? bits(configuration, 10, 8) << 1 | bits(configuration, 2, 1) << 4 : 0),
    };
}

/* A packet being parsed. */
struct parse {
    const struct etm4_unit *unit;
    const struct etm4_history *history;
    const uint8_t *next;
    unsigned header;
    struct etm4_packet *packet;
};

static void refuse(struct parse *parse, const char *fault)
{
    *parse->packet = (struct etm4_packet){.kind = ETM4_BAD, .fault = fault};
}

static uint32_t number(struct parse *parse, unsigned most)
{
    uint32_t value;
    parse->next = etm4_read_number(parse->next, most, &value);
    return value;
}

static uint64_t integer(struct parse *parse, size_t size)
{
    uint64_t word = load(parse->next, sizeof word);
    parse->next += size;
    return size < sizeof word ? replace_low_bits(0, word, 8 * size) : word;
}

static void address(struct parse *parse, unsigned form)
{
    if (!etm4_is_address_form(form)) {
        refuse(parse, "a reserved header");
        return;
    }
    const struct etm4_address_row *row = etm4_address_row(form, parse->next);
    parse->packet->has_address = true;
    parse->packet->location = etm4_read_address(row, parse->history->locations, parse->next);
    parse->packet->address_bits = row->bits;
    parse->next += row->size;
}

static void context(struct parse *parse)
{
    struct etm4_packet *packet = parse->packet;
    unsigned info = *parse->next++;
    bool aarch64 = bit(info, 4);
    uint64_t location = packet->has_address ? packet->location : parse->history->locations[0];
    unsigned vmid_size = bit(info, 6) * parse->unit->vmid_size;
    unsigned context_id_size = bit(info, 7) * parse->unit->context_id_size;
    uint32_t vmid = (uint32_t)integer(parse, vmid_size);

    packet->has_context = true;
    packet->context = (cw_context){
        .context_id = (uint32_t)integer(parse, context_id_size),
        .vmid = vmid,
        .exception_level = bits(info, 1, 0),
        .security = bit(info, 3) << 1 | bit(info, 5), /* NSE:NS */
        .isa = location_isa(location | parse->unit->m_profile, aarch64),
        .flags = CW_CONTEXT_HAS_LEVEL | (aarch64 ? CW_CONTEXT_AARCH64 : 0) |
                 (vmid_size ? CW_CONTEXT_HAS_VMID : 0) |
                 (context_id_size ? CW_CONTEXT_HAS_CONTEXT_ID : 0),
    };
}

static void extension(struct parse *parse)
{
    unsigned zeros = 1, byte;
    while ((byte = *parse->next++) == 0 && zeros < ETM4_SYNC_ZEROS)
        zeros++;
    if (zeros == ETM4_SYNC_ZEROS && byte == 0x80)
        parse->packet->kind = ETM4_ALIGNMENT_SYNC;
    else if (zeros == 1 && byte == 0x03)
        parse->packet->kind = ETM4_DISCARD;
    else if (zeros == 1 && byte == 0x05)
        parse->packet->kind = ETM4_OVERFLOW;
    else if (zeros == 1 && byte == 0x07 && parse->unit->m_profile)
        parse->packet->kind = ETM4_BRANCH_FUTURE_FLUSH;
    else
        refuse(parse, zeros == 1 ? "a reserved extension" : ETM4_BROKEN_SYNC);
}

static void trace_info(struct parse *parse)
{
    __typeof__(parse->packet->trace_info) *info = &parse->packet->trace_info;
    uint32_t sections = number(parse, 5);
    if (sections > 0xf) {
        refuse(parse, "a Trace Info packet with reserved sections");
        return;
    }
    info->sections = (uint8_t)sections;
    info->info = sections & ETM4_HAS_INFO ? number(parse, 5) : 0;
    info->key = sections & ETM4_HAS_KEY ? number(parse, 5) : 0;
    info->speculation = sections & ETM4_HAS_SPECULATION ? number(parse, 5) : 0;
    info->threshold = sections & ETM4_HAS_THRESHOLD ? number(parse, 5) : 0;
}

static void timestamp(struct parse *parse)
{
    struct etm4_packet *packet = parse->packet;
    uint64_t value = 0;
    unsigned width = 0, byte;
    do {
        byte = *parse->next++;
        value |= (uint64_t)(byte & 0x7f) << width;
        width += 7;
    } while (byte & 0x80 && width < 56);

    packet->timestamp.bits = byte & 0x80 ? 64 : width;
    packet->timestamp.value = byte & 0x80
                                  ? value | integer(parse, 1) << 56
                                  : replace_low_bits(parse->history->timestamp, value, width);
    packet->has_count = bit(parse->header, 0);
    if (packet->has_count)
        packet->count = bits(number(parse, 3), parse->unit->cycle_count_bits - 1, 0);
}

/* The address that ends an Exception packet is parsed as a packet of its own. In ETE, a reset or a
 * failed transaction may have a byte that stands for an unknown address instead (D9.2.13.1). */
static void exception(struct parse *parse)
{
    enum {
        UNKNOWN_ADDRESS = 0x70
    };
    struct etm4_packet *packet = parse->packet;
    unsigned first = *parse->next++, second = first & 0x80 ? *parse->next++ : 0;
    unsigned type = bits(second, 4, 0) << 5 | bits(first, 5, 1);
    packet->exception.type = (uint16_t)type;
    packet->exception.at_target = bit(first, 6);
    packet->exception.fault_pending = bit(second, 5);

    if (bit(first, 6) == bit(first, 0)) {
        refuse(parse, "an Exception packet with reserved E bits");
    } else if (parse->unit->ete &&
               (type == ETM4_TYPE_RESET || type == ETM4_TYPE_TRANSACTION_FAILURE)) {
        packet->needs_next_byte = *parse->next != UNKNOWN_ADDRESS;
        if (packet->needs_next_byte)
            return;
        packet->kind = type == ETM4_TYPE_RESET ? ETM4_PE_RESET : ETM4_TRANSACTION_FAILURE;
        parse->next++;
    }
}

static void cycle_count(struct parse *parse)
{
    struct etm4_cycle_count read =
        etm4_read_cycle_count(parse->unit, parse->history->cycle_threshold, parse->next - 1);
    struct etm4_packet *packet = parse->packet;
    parse->next += read.payload_size;
    packet->format = read.format;
    packet->has_count = !read.cycles.unknown;
    packet->count = read.cycles.count;
    packet->has_commit = parse->unit->cycle_counts_commit;
    packet->commit = packet->has_commit ? read.commit : 0;
}

static void commit(struct parse *parse)
{
    parse->packet->has_commit = true;
    parse->packet->commit = number(parse, 5);
}

static void correction(struct parse *parse)
{
    struct etm4_correction read = etm4_read_correction(parse->next - 1);
    struct etm4_packet *packet = parse->packet;
    parse->next += read.payload_size;
    packet->format = read.format;
    packet->atoms = read.atoms;
    packet->cancel = read.cancel;
    packet->mispredict = read.mispredict;
}

static void marker(struct parse *parse)
{
    unsigned field = parse->packet->number = bits(parse->header, 2, 0);
    if (parse->packet->kind == ETM4_UNNUMBERED_MARKER && field)
        parse->packet->atoms = (2U << field) - 1;
}

static void conditional_instruction(struct parse *parse)
{
    struct etm4_packet *packet = parse->packet;
    packet->format = parse->header == 0x6c ? 1 : parse->header == 0x6d ? 3 : 2;
    if (packet->format == 1)
        packet->conditional.keys[packet->conditional.count++] = number(parse, 5);
    else
        packet->conditional.field = packet->format == 2 ? parse->header & 3 : *parse->next++ & 0x7f;
}

static void conditional_result(struct parse *parse)
{
    __typeof__(parse->packet->conditional) *result = &parse->packet->conditional;
    unsigned header = parse->header;
    parse->packet->format = header >= 0x68 ? 1 : header >= 0x50 ? 3 : header >= 0x48 ? 2 : 4;
    if (parse->packet->format == 1) {
        result->count = header >= 0x6e ? 1 : 2;
        result->field = bits(header, result->count - 1, 0);
        for (unsigned i = 0; i < result->count; i++) {
            unsigned first = *parse->next++;
            result->results[i] = bits(first, 3, 0);
            result->keys[i] = bits(first, 6, 4) | (first & 0x80 ? number(parse, 5) << 3 : 0);
        }
    } else if (parse->packet->format == 3) {
        result->field = (uint16_t)(bits(header, 3, 0) << 8 | *parse->next++);
    } else {
        result->field = bits(header, parse->packet->format == 2 ? 2 : 1, 0);
    }
}

static void address_with_context(struct parse *parse)
{
    address(parse, (parse->header & 0xf) + (ETM4_32_BIT_IS0 - 0x2));
    context(parse);
}

static void source_address(struct parse *parse)
{
    static const uint8_t forms[] = {
        ETM4_MATCH_0,    ETM4_MATCH_1,   ETM4_MATCH_2,    0x3,
        ETM4_SHORT_IS0,  ETM4_SHORT_IS1, ETM4_32_BIT_IS0, ETM4_32_BIT_IS1,
        ETM4_64_BIT_IS0, ETM4_64_BIT_IS1};
    address(parse, forms[parse->header & 0xf]);
}

static void q(struct parse *parse)
{
    unsigned form = parse->header & 0xf;
    if (form <= ETM4_32_BIT_IS1)
        address(parse, form);
    if (form != 0xf && parse->packet->kind == ETM4_Q) {
        parse->packet->has_count = true;
        parse->packet->count = number(parse, 5);
    }
}

static void atom(struct parse *parse)
{
    unsigned code = parse->header - ETM4_FIRST_ATOM_HEADER;
    uint32_t atoms = parse->packet->atoms = etm4_atoms[code];
    /* Up to Format 5, a format's number is how many atoms it holds. */
    parse->packet->format = (code & 0x1f) <= 20 ? 6 : atom_count(atoms);
}

static void target_address(struct parse *parse)
{
    address(parse, parse->header & 0xf);
}

static void instrumentation(struct parse *parse)
{
    parse->packet->instrumentation.exception_level = *parse->next++;
    parse->packet->instrumentation.value = integer(parse, 8);
}

static void event(struct parse *parse)
{
    parse->packet->number = parse->header & 0xf;
}

/* What a trace unit must have for a header to be legal. */
enum need {
    ANY,
    ETE,
    NOT_ETE,
    M_PROFILE,
    Q_ELEMENTS,
    CYCLE_COUNTS,
    DATA_TRACE,
    CONDITIONAL_TRACE
};

static const struct row {
    uint8_t kind, need;
    void (*payload)(struct parse *parse);
} rows[256] = {
    [0x00] = {ETM4_ALIGNMENT_SYNC, ANY, extension},
    [0x01] = {ETM4_TRACE_INFO, ANY, trace_info},
    [0x02 ... 0x03] = {ETM4_TIMESTAMP, ANY, timestamp},
    [0x04] = {ETM4_TRACE_ON, ANY, NULL},
    [0x05] = {ETM4_FUNCTION_RETURN, M_PROFILE, NULL},
    [0x06] = {ETM4_EXCEPTION, ANY, exception},
    [0x07] = {ETM4_EXCEPTION_RETURN, NOT_ETE, NULL},
    [0x08] = {ETM4_RESYNCHRONIZATION, M_PROFILE, NULL},
    [0x09] = {ETM4_INSTRUMENTATION, ETE, instrumentation},
    [0x0a] = {ETM4_TRANSACTION_START, ETE, NULL},
    [0x0b] = {ETM4_TRANSACTION_COMMIT, ETE, NULL},
    [0x0c ... 0x1f] = {ETM4_CYCLE_COUNT, CYCLE_COUNTS, cycle_count},
    [0x20 ... 0x27] = {ETM4_NUMBERED_MARKER, DATA_TRACE, marker},
    [0x28 ... 0x2c] = {ETM4_UNNUMBERED_MARKER, DATA_TRACE, marker},
    [0x2d] = {ETM4_COMMIT, ANY, commit},
    [0x2e ... 0x2f] = {ETM4_CANCEL, ANY, correction},
    [0x30 ... 0x33] = {ETM4_MISPREDICT, ANY, correction},
    [0x34 ... 0x3f] = {ETM4_CANCEL, ANY, correction},
    [0x40 ... 0x42] = {ETM4_CONDITIONAL_INSTRUCTION, CONDITIONAL_TRACE, conditional_instruction},
    [0x43] = {ETM4_CONDITIONAL_FLUSH, CONDITIONAL_TRACE, NULL},
    [0x44 ... 0x46] = {ETM4_CONDITIONAL_RESULT, CONDITIONAL_TRACE, conditional_result},
    [0x48 ... 0x4a] = {ETM4_CONDITIONAL_RESULT, CONDITIONAL_TRACE, conditional_result},
    [0x4c ... 0x4e] = {ETM4_CONDITIONAL_RESULT, CONDITIONAL_TRACE, conditional_result},
    [0x50 ... 0x5f] = {ETM4_CONDITIONAL_RESULT, CONDITIONAL_TRACE, conditional_result},
    [0x68 ... 0x6b] = {ETM4_CONDITIONAL_RESULT, CONDITIONAL_TRACE, conditional_result},
    [0x6c ... 0x6d] = {ETM4_CONDITIONAL_INSTRUCTION, CONDITIONAL_TRACE, conditional_instruction},
    [0x6e ... 0x6f] = {ETM4_CONDITIONAL_RESULT, CONDITIONAL_TRACE, conditional_result},
    [ETM4_IGNORE_HEADER] = {ETM4_IGNORE, ANY, NULL},
    [0x71 ... 0x7f] = {ETM4_EVENT, ANY, event},
    [0x80] = {ETM4_CONTEXT, ANY, NULL},
    [0x81] = {ETM4_CONTEXT, ANY, context},
    [0x82 ... 0x83] = {ETM4_ADDRESS_WITH_CONTEXT, ANY, address_with_context},
    [0x85 ... 0x86] = {ETM4_ADDRESS_WITH_CONTEXT, ANY, address_with_context},
    [0x88] = {ETM4_TIMESTAMP_MARKER, ANY, NULL},
    [0x90 ... 0x9f] = {ETM4_ADDRESS, ANY, target_address},
    [0xa0 ... 0xac] = {ETM4_Q, Q_ELEMENTS, q},
    [0xaf] = {ETM4_Q, Q_ELEMENTS, q},
    [0xb0 ... 0xb9] = {ETM4_SOURCE_ADDRESS, ETE, source_address},
    [0xc0 ... 0xff] = {ETM4_ATOM, ANY, atom},
};

static bool is_legal(const struct parse *parse, enum need need)
{
    switch (need) {
    case ETE:
        return parse->unit->ete;
    case NOT_ETE:
        return !parse->unit->ete;
    case M_PROFILE:
        return parse->unit->m_profile;
    case Q_ELEMENTS:
        return parse->unit->has_q;
    case CYCLE_COUNTS:
        return parse->history->info & ETM4_INFO_CYCLE_COUNTS;
    case DATA_TRACE:
        return parse->history->info & (ETM4_INFO_LOADS | ETM4_INFO_STORES);
    case CONDITIONAL_TRACE:
        return parse->history->info & ETM4_INFO_CONDITIONAL;
    default:
        return true;
    }
}

size_t etm4_parse(const struct etm4_unit *unit, const struct etm4_history *history,
                  const uint8_t *bytes, struct etm4_packet *packet)
{
    struct parse parse = {unit, history, bytes + 1, bytes[0], packet};
    const struct row *row = &rows[parse.header];
    *packet = (struct etm4_packet){.kind = row->kind};
    if (row->kind == ETM4_BAD)
        refuse(&parse, "a reserved header");
    else if (row->need != ANY && !is_legal(&parse, row->need))
        refuse(&parse, "a packet that this trace unit's registers rule out");
    else if (row->payload)
        row->payload(&parse);
    return parse.next - bytes;
}

void etm4_remember(const struct etm4_unit *unit, struct etm4_history *history,
                   const struct etm4_packet *packet)
{
    if (packet->has_address || packet->kind == ETM4_PE_RESET ||
        packet->kind == ETM4_TRANSACTION_FAILURE) {
        etm4_remember_address(history->locations, packet->location);
    } else if (packet->kind == ETM4_TIMESTAMP) {
        history->timestamp = packet->timestamp.value;
    } else if (packet->kind == ETM4_TRACE_INFO) {
        /* ETE reserves the bits that tell of data and conditional trace. */
        uint32_t defined = unit->ete ? ETM4_INFO_CYCLE_COUNTS : ~(uint32_t)ETM4_INFO_TRANSACTION;
        *history = (struct etm4_history){
            .cycle_threshold = packet->trace_info.threshold,
            .info = (packet->trace_info.info & defined) | unit->info,
        };
    }
}
