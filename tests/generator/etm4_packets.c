/* The byte layouts of ETMv4 and ETE packets. */
#include "etm4_packets.h"

#include <string.h>

bool etm4_is_m_profile(const struct options *options)
{
    return options->core && strncmp(options->core, "Cortex-M", strlen("Cortex-M")) == 0;
}

/* Returns 0 where no format holds these atoms (D5.40 to D5.46). */
static inline unsigned atom_header(uint32_t atoms, unsigned count)
{
    /* Indexed by the atoms under a stop bit. */
    /* clang-format off */
    static const uint8_t short_formats[64] = {
        [0x02] = 0xf6, 0xf7,                                        /* format 1 */
        [0x04] = 0xd8, 0xd9, 0xda, 0xdb,                            /* format 2 */
        [0x08] = 0xf8, 0xf9, 0xfa, 0xfb, 0xfc, 0xfd, 0xfe, 0xff,    /* format 3 */
        [0x1e] = 0xdc, [0x10] = 0xdd, [0x1a] = 0xde, [0x15] = 0xdf, /* format 4 */
        [0x3e] = 0xf5, [0x20] = 0xd5, [0x2a] = 0xd6, [0x35] = 0xd7, /* format 5 */
        [0x1f] = 0xc0, [0x17] = 0xe0, [0x3f] = 0xc1, [0x2f] = 0xe1, /* format 6 */
    };
    /* clang-format on */

    if (count <= 5)
        return short_formats[1U << count | atoms];
    if (count > 24)
        return 0;

    uint32_t leading = (1U << (count - 1)) - 1;

    if ((atoms & leading) != leading)
        return 0;
    return (atoms > leading ? 0xc0 : 0xe0) | (count - 4);
}

static void put_atom_packet(struct etm4 *etm)
{
    if (etm->atom_count)
        put_byte(&etm->source.out, atom_header(etm->atoms, etm->atom_count));
    etm->atoms = etm->atom_count = 0;
}

void etm4_flush_atoms(struct etm4 *etm)
{
    etm4_put_held_n(etm);
    put_atom_packet(etm);
}

void etm4_put_header(struct etm4 *etm, unsigned header)
{
    etm4_flush_atoms(etm);
    put_byte(&etm->source.out, header);
}

/* Beyond the greatest depth, each new P0 element commits the oldest (D6.11.1). */
static void count_p0(struct etm4 *etm)
{
    etm->uncommitted += etm->uncommitted < etm->source.options->speculation;
    etm->p0_count++;
}

static void add_atom(struct etm4 *etm, bool executed)
{
    if (!atom_header(etm->atoms | (uint32_t)executed << etm->atom_count, etm->atom_count + 1) ||
        varies(&etm->source.variation, VARY_FORMATS, 6))
        put_atom_packet(etm);
    etm->atoms |= (uint32_t)executed << etm->atom_count++;
    count_p0(etm);
}

void etm4_put_held_n(struct etm4 *etm)
{
    for (; etm->held_n > 0; etm->held_n--)
        add_atom(etm, false);
}

/* Any number of the newest go untraced (D6.9.2). */
static void skip_held_n(struct etm4 *etm)
{
    etm->held_n = varied_below(&etm->source.variation, VARY_SOURCE_ADDRESSES, etm->held_n);
}

void etm4_put_atom(struct etm4 *etm, bool executed)
{
    etm4_put_late_target(etm);
    etm4_put_held_n(etm);
    add_atom(etm, executed);
}

void etm4_put_sync(struct etm4 *etm)
{
    struct source *source = &etm->source;
    bool cycles = source->options->cycles, data = source->options->data;

    etm4_flush_atoms(etm);
    source_put_alignment(source, 11);
    put_byte(&source->out, 0x01);
    put_byte(&source->out, 1 | data << 1 | (etm->uncommitted > 0) << 2 | cycles << 3);
    put_byte(&source->out, cycles | (data ? 0x3e : 0)); /* all conditionals, loads and stores */
    if (data)
        put_byte(&source->out, etm->p0_count % ETM4_P0_KEYS);
    if (etm->uncommitted)
        put_continued(&source->out, etm->uncommitted);
    if (cycles)
        put_continued(&source->out, ETM4_CYCLE_THRESHOLD);
    for (size_t i = 0; i < COUNT_OF(etm->history); i++)
        etm->history[i] = (struct location){0, source->aarch64 ? ISA_A64 : ISA_A32};
    source->timestamp = 0;
    etm->sent_context_id = 0;
    if (data) {
        put_byte(&source->out, 0x20 | etm->marker_number++ % 8);
        etm->marked_p0_count = etm->p0_count;
    }
}

static void remember_address(struct etm4 *etm, struct location target)
{
    memmove(&etm->history[1], &etm->history[0], 2 * sizeof etm->history[0]);
    etm->history[0] = target;
}

static void put_long_address(struct etm4 *etm, struct location target, bool wide)
{
    struct bytes *out = &etm->source.out;

    if (target.isa == ISA_T32) {
        put_byte(out, target.address >> 1 & 0x7f);
        put_byte(out, target.address >> 8 & 0xff);
    } else {
        put_byte(out, target.address >> 2 & 0x7f);
        put_byte(out, target.address >> 9 & 0x7f);
    }
    put_little_endian(out, target.address >> 16, wide ? 6 : 2);
}

/* The low four bits of a Target Address packet's header. IS1 adds one to the last three. */
enum address_form {
    FORM_MATCH_0 = 0x0,
    FORM_SHORT = 0x5,
    FORM_32_BIT = 0xa,
    FORM_64_BIT = 0xd,
};

static unsigned choose_form(struct etm4 *etm, struct location target)
{
    struct variation *variation = &etm->source.variation;
    bool thumb = target.isa == ISA_T32;
    uint64_t changed = target.address ^ etm->history[0].address;

    for (unsigned match = 0; match < COUNT_OF(etm->history); match++)
        if (same_location(etm->history[match], target) && !varies(variation, VARY_FORMATS, 4))
            return FORM_MATCH_0 + match;
    if (changed >> 32 || (etm->source.aarch64 && varies(variation, VARY_FORMATS, 8)))
        return FORM_64_BIT + thumb;
    if (changed >> (thumb ? 16 : 17) || varies(variation, VARY_FORMATS, 4))
        return FORM_32_BIT + thumb;
    return FORM_SHORT + thumb;
}

static void put_address_fields(struct etm4 *etm, struct location target, unsigned form)
{
    if (form >= FORM_32_BIT) {
        put_long_address(etm, target, form >= FORM_64_BIT);
    } else if (form >= FORM_SHORT) {
        unsigned shift = target.isa == ISA_T32 ? 1 : 2;
        bool second_byte = (target.address ^ etm->history[0].address) >> shift >> 7 ||
                           varies(&etm->source.variation, VARY_FORMATS, 4);

        put_byte(&etm->source.out, (target.address >> shift & 0x7f) | second_byte << 7);
        if (second_byte)
            put_byte(&etm->source.out, target.address >> shift >> 7 & 0xff);
    }
    remember_address(etm, target);
}

void etm4_put_address(struct etm4 *etm, struct location target)
{
    unsigned form = choose_form(etm, target);

    etm4_put_header(etm, 0x90 | form);
    put_address_fields(etm, target, form);
}

void etm4_put_late_target(struct etm4 *etm)
{
    if (etm->late_target.address)
        etm4_put_address(etm, etm->late_target);
    etm->late_target.address = 0;
}

void etm4_put_source_address(struct etm4 *etm, struct location branch)
{
    static const uint8_t headers[] = {
        [FORM_MATCH_0] = 0xb0, 0xb1, 0xb2, [FORM_SHORT] = 0xb4, 0xb5, [FORM_32_BIT] = 0xb6, 0xb7,
        [FORM_64_BIT] = 0xb8,  0xb9,
    };

    etm4_put_late_target(etm);
    skip_held_n(etm);

    unsigned form = choose_form(etm, branch);

    etm4_put_header(etm, headers[form]);
    put_address_fields(etm, branch, form);
    count_p0(etm);
}

bool etm4_put_q(struct etm4 *etm, unsigned instructions, const struct location *next)
{
    etm4_put_late_target(etm);

    unsigned form = next ? choose_form(etm, *next) : FORM_64_BIT;
    bool has_address = form < FORM_64_BIT;

    etm4_put_header(etm, has_address ? 0xa0 | form : 0xac);
    if (has_address)
        put_address_fields(etm, *next, form);
    put_continued(&etm->source.out, instructions);
    count_p0(etm);
    return has_address;
}

void etm4_put_padding(struct etm4 *etm)
{
    struct source *source = &etm->source;

    if (varies(&source->variation, VARY_PADDING, 16))
        etm4_put_header(etm, 0x80); /* Context Same */
    /* The Ignore packet is newer than the Cortex-A53 whose registers ETMv4 has here. */
    if (varies(&source->variation, VARY_PADDING, 16) &&
        strcmp(source->options->protocol, "ete") == 0)
        etm4_put_header(etm, 0x70);
}

/* Non-secure where there is such a state. An ID that is unchanged may be left out. */
static void put_context_fields(struct etm4 *etm)
{
    struct source *source = &etm->source;
    bool has_id = source->traces_context && !(etm->sent_context_id == source->context_id &&
                                              varies(&source->variation, VARY_FORMATS, 2));

    put_byte(&source->out, etm->exception_level | source->aarch64 << 4 |
                               !etm4_is_m_profile(source->options) << 5 | has_id << 7);
    if (has_id)
        source_put_context_id(source);
    etm->sent_context_id = source->context_id;
}

void etm4_put_address_with_context(struct etm4 *etm, struct location target)
{
    bool wide = etm->source.aarch64 || etm->history[0].address >> 32;

    etm->late_target.address = 0;
    if (varies(&etm->source.variation, VARY_ORDER, 3)) {
        etm4_put_address(etm, target);
        etm4_put_context(etm);
    } else if (varies(&etm->source.variation, VARY_ORDER, 2)) {
        etm4_put_context(etm);
        etm4_put_address(etm, target);
    } else {
        etm4_put_header(etm, (wide ? 0x85 : 0x82) + (target.isa == ISA_T32));
        put_long_address(etm, target, wide);
        put_context_fields(etm);
        remember_address(etm, target);
    }
    /* Trace Info and Trace On require this. Elsewhere the address may undo a pop, and a trace unit
     * can empty its stack at any time (D6.11.4). */
    etm->source.return_depth = 0;
}

void etm4_put_context(struct etm4 *etm)
{
    etm4_put_header(etm, 0x81);
    put_context_fields(etm);
}

void etm4_put_exception(struct etm4 *etm, unsigned type, struct location return_to)
{
    /* One address can be both the last branch's target and the return address. */
    bool at_target = !etm->untraced && same_location(etm->late_target, return_to);

    if (at_target)
        etm->late_target.address = 0;
    etm4_put_late_target(etm);
    skip_held_n(etm);
    etm4_put_header(etm, 0x06);
    put_byte(&etm->source.out, (type > 0x1f) << 7 | (type & 0x1f) << 1 | (at_target ? 0x40 : 0x01));
    if (type > 0x1f)
        put_byte(&etm->source.out, type >> 5);
    etm4_put_address(etm, return_to);
    count_p0(etm);
}

/* The count runs from the last Cycle Count element, and does not restart it (D2.4). */
void etm4_put_timestamp(struct etm4 *etm)
{
    struct source *source = &etm->source;

    etm4_put_header(etm, 0x02 | source->options->cycles);
    source_put_time(source, false);
    if (source->options->cycles)
        put_continued(&source->out, source->time - source->counted_time);
}

void etm4_put_commit(struct etm4 *etm, unsigned count)
{
    while (count > 0) {
        unsigned part = count - varied_below(&etm->source.variation, VARY_FORMATS, count);

        etm4_put_header(etm, 0x2d);
        put_continued(&etm->source.out, part);
        etm->uncommitted -= part;
        count -= part;
    }
}

void etm4_put_cycle_count(struct etm4 *etm, unsigned commits)
{
    struct bytes *out = &etm->source.out;
    unsigned depth = (unsigned)etm->source.options->speculation;
    uint64_t excess = source_take_cycles(&etm->source) - ETM4_CYCLE_THRESHOLD;
    bool is_short = excess < 16 && !varies(&etm->source.variation, VARY_FORMATS, 3);

    if (!etm->source.options->commits_in_cycles) {
        etm4_put_commit(etm, commits);
        commits = depth = 0;
    }
    if (is_short && excess < 4 && commits <= 4) {
        etm4_put_header(etm, 0x10 | (commits ? commits - 1 : 0) << 2 | excess);
    } else if (is_short && commits > 0 && commits <= 16) {
        etm4_put_header(etm, 0x0c);
        put_byte(out, (commits - 1) << 4 | excess);
    } else if (is_short && commits + 15 >= depth) {
        etm4_put_header(etm, 0x0d);
        put_byte(out, (commits + 15 - depth) << 4 | excess);
    } else {
        etm4_put_header(etm, 0x0e);
        if (depth)
            put_continued(out, commits);
        put_continued(out, excess);
    }
    etm->uncommitted -= commits;
}

/* Takes the waiting atoms into the A field of a Cancel or Mispredict packet, if one of its values
 * up to `maximum` holds them (D5.37 to D5.39). */
static unsigned absorb_atoms(struct etm4 *etm, unsigned maximum)
{
    static const uint32_t under_stop_bit[] = {[1] = 0x3, [2] = 0x7, [3] = 0x2};

    for (unsigned field = 1; field <= maximum; field++) {
        if ((1U << etm->atom_count | etm->atoms) == under_stop_bit[field]) {
            etm->atoms = etm->atom_count = 0;
            return field;
        }
    }
    return 0;
}

static void put_cancel_packet(struct etm4 *etm, unsigned count, bool mispredict)
{
    bool is_short = mispredict && !(count && varies(&etm->source.variation, VARY_FORMATS, 4));

    if (is_short && count <= 1) {
        etm4_put_header(etm, 0x30 | count << 2 | absorb_atoms(etm, 3));
    } else if (is_short && count <= 5) {
        etm4_put_header(etm, 0x38 | (count - 2) << 1 | absorb_atoms(etm, 1));
    } else if (count > 0) {
        etm4_put_header(etm, 0x2e | mispredict);
        put_continued(&etm->source.out, count);
    }
    etm->uncommitted -= count;
    etm->p0_count -= count;
}

void etm4_put_cancel(struct etm4 *etm, unsigned count, bool mispredict)
{
    struct variation *variation = &etm->source.variation;
    unsigned early =
        varies(variation, VARY_FORMATS, 3) ? varied_below(variation, VARY_FORMATS, count + 1) : 0;

    put_cancel_packet(etm, early, false);
    put_cancel_packet(etm, count - early, mispredict);
}
