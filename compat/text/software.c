/* The text of STM and ITM packets. */
#include <inttypes.h>

#include "protocol/itm/packet.h"
#include "text/text.h"

struct packet_heading {
    const char *name, *description;
};

static struct packet_heading stm_heading(unsigned type)
{
    static const struct packet_heading headings[] = {
        [ST_NOT_SYNC] = {"NOTSYNC", "STM not synchronised"},
        [ST_INCOMPLETE] = {"INCOMPLETE_EOT", "Incomplete packet flushed at end of trace"},
        [ST_NO_ERROR] = {"NO_ERR_TYPE", "Error type not set"},
        [ST_ASYNC] = {"ASYNC", "Alignment synchronisation packet"},
        [ST_VERSION] = {"VERSION", "Version packet"},
        [ST_FREQUENCY] = {"FREQ", "Frequency packet"},
        [ST_NULL] = {"NULL", "Null packet"},
        [ST_TRIGGER] = {"TRIG", "Trigger packet"},
        [ST_GLOBAL_ERROR] = {"GERR", "Global Error"},
        [ST_MASTER_ERROR] = {"MERR", "Master Error"},
        [ST_M8] = {"M8", "Set current master"},
        [ST_C8] = {"C8", "Set current channel"},
        [ST_C16] = {"C16", "Set current channel"},
        [ST_FLAG] = {"FLAG", "Flag packet"},
        [ST_D4] = {"D4", "4 bit data"},
        [ST_D8] = {"D8", "8 bit data"},
        [ST_D16] = {"D16", "16 bit data"},
        [ST_D32] = {"D32", "32 bit data"},
        [ST_D64] = {"D64", "64 bit data"},
        [ST_BAD_SEQUENCE] = {"BAD_SEQUENCE", "Invalid sequence in packet"},
        [ST_RESERVED] = {"RESERVED", "Reserved Packet Header"},
        {"UNKNOWN", "ERROR: unknown packet type"},
    };
    return headings[MIN(type, COUNT_OF(headings) - 1)];
}

static char *put_stm_payload(char *at, const struct listed_packet *packet)
{
    const struct listed_stm *stm = &packet->stm;
    switch (packet->type) {
    case ST_D4 ... ST_D64: {
        int digits = 1 << (packet->type - ST_D4);
        return put_format(at, "; Data=0x%0*" PRIx64, digits,
                          stm->payload & UINT64_MAX >> (64 - 4 * digits));
    }
    case ST_VERSION:
        return put_format(at, "; Ver=%u", bits(stm->payload, 7, 0));
    case ST_FREQUENCY:
        return put_format(at, "; Freq=%uHz", bits(stm->payload, 31, 0));
    case ST_TRIGGER:
        return put_format(at, "; TrigData=0x%02x", bits(stm->payload, 7, 0));
    case ST_M8:
        return put_format(at, "; Master=0x%02x", stm->master);
    case ST_C8:
    case ST_C16:
        return put_format(at, "; Chan=0x%04x", stm->channel);
    case ST_INCOMPLETE:
    case ST_BAD_SEQUENCE:
        return put_format(at, "[%s]", stm_heading(packet->intended_type).name);
    default:
        return at;
    }
}

char *put_stm_packet(char *at, const struct listed_packet *packet)
{
    struct packet_heading heading = stm_heading(packet->type);
    bool qualified =
        packet->type == ST_TRIGGER || (packet->type >= ST_FLAG && packet->type <= ST_D64);
    bool marked = qualified && packet->stm.marked,
         has_timestamp = qualified && packet->stm.has_timestamp;
    at = put_format(at, "%s%s%s:%s%s%s", heading.name, marked ? "M" : "", has_timestamp ? "TS" : "",
                    heading.description, marked ? " + marker" : "",
                    has_timestamp ? " + timestamp" : "");
    at = put_stm_payload(at, packet);
    if (packet->stm.has_timestamp)
        at = put_partial(PUT(at, "; TS="), packet->timestamp, 64, 64, packet->timestamp_bits);
    return at;
}

static struct packet_heading itm_heading(unsigned type)
{
    static const struct packet_heading unknown = {"UNKNOWN", "ERROR: unknown packet type"};
    static const struct packet_heading headings[] = {
        [IT_NOT_SYNC] = {"NOTSYNC", "ITM data stream not synchronised"},
        [IT_INCOMPLETE] = {"INCOMPLETE_EOT", "Incomplete packet flushed at end of trace"},
        [IT_SYNC] = {"ASYNC", "Alignment synchronisation packet"},
        [IT_OVERFLOW] = {"OVERFLOW", "ITM overflow packet"},
        [IT_STIMULUS] = {"SWIT", "Software Stimulus write packet"},
        [IT_DWT] = {"DWT", "DWT hardware stimulus write"},
        [IT_LOCAL_TIMESTAMP] = {"TS_LOCAL", "Local Timestamp"},
        [IT_GLOBAL_TIMESTAMP_1] = {"GTS_1", "Global Timestamp [25:0]"},
        [IT_GLOBAL_TIMESTAMP_2] = {"GTS_2", "Global Timestamp [{63|42}:26]"},
        [IT_EXTENSION] = {"EXTENSION", "Extension packet"},
        [IT_BAD_SEQUENCE] = {"BAD_SEQUENCE", "Invalid sequence in packet"},
        [IT_RESERVED] = {"RESERVED", "Reserved Packet Header"},
    };
    return type < COUNT_OF(headings) && headings[type].name ? headings[type] : unknown;
}

static char *put_value(char *at, const struct listed_itm *itm, const char *after)
{
    if (itm->size > sizeof itm->value)
        return put_format(at, "0x%02x%08x%s", itm->high_value, itm->value, after);
    return put_format(at, "0x%0*x%s", 2 * itm->size, itm->value, after);
}

static char *put_dwt(char *at, const struct listed_itm *itm)
{
    static const char *const counters[] = {"CPI", "EXC", "Sleep", "LSU", "Fold", "CYC"};
    static const char *const steps[] = {"reserved", "entered", "exited", "returned to"};
    unsigned comparator = bits(itm->source, 2, 1), odd = bit(itm->source, 0);
    switch (itm->source) {
    case DWT_COUNTER_WRAP:
        at = put_format(at, "[Event Counter: 0x%02x; Flags: ", itm->value);
        for (unsigned i = 0; i < COUNT_OF(counters); i++)
            at = put_format(at, " %s ", bit(itm->value, i) ? counters[i] : "---");
        return PUT(at, "] ");
    case DWT_EXCEPTION:
        return put_format(at, "[Exception Num:  0x%04x(%s) ]", bits(itm->value, 8, 0),
                          steps[bits(itm->value, 13, 12)]);
    case DWT_PC_SAMPLE:
        return put_value(PUT(at, "[PC Sample: "), itm, "] ");
    case DWT_FIRST_ADDRESS ... DWT_FIRST_VALUE - 1:
        at = put_format(at, "[Data Trc: comp=%u; %s=", comparator, odd ? "Address" : "PC Value");
        return put_value(at, itm, " ] ");
    case DWT_FIRST_VALUE ... DWT_VALUE_END - 1:
        at = put_format(at, "[Data Trc: comp=%u; Val %s: ", comparator, odd ? "write" : "read");
        return put_value(at, itm, "] ");
    default:
        return PUT(at, "[Reserved discriminator value] ");
    }
}

static char *put_extension(char *at, const struct listed_itm *itm)
{
    unsigned width = bits(itm->source, 4, 0) + 1;
    if (width == 3 && !bit(itm->source, 7))
        return put_format(at, "{stim port page} 0x%02x", itm->value);
    return put_format(at, "{unknown extension type, %u bits } 0x%0*x", width, (int)width / 4 + 1,
                      itm->value);
}

static char *put_itm_payload(char *at, const struct listed_packet *packet)
{
    static const char *const relations[] = {"TS Sync", "TS Delayed", "TS Sync, Packet Delayed",
                                            "TS Delayed, Packet Delayed"};
    const struct listed_itm *itm = &packet->itm;
    switch (packet->type) {
    case IT_STIMULUS:
        return put_value(put_format(at, "{src id: 0x%02x}  ", itm->source), itm, "");
    case IT_DWT:
        return put_dwt(put_format(at, "{desc: 0x%02x} ", itm->source), itm);
    case IT_LOCAL_TIMESTAMP:
        return put_format(put_value(at, itm, ""), " { %s }", relations[bits(itm->source, 1, 0)]);
    case IT_GLOBAL_TIMESTAMP_1:
        at = put_format(at, "{ TS bits [%d:0]%s%s} ", MIN(7 * itm->size, ITM_GLOBAL_LOW_BITS) - 1,
                        itm->source & ITM_CLOCK_CHANGED ? ", Clk change" : "",
                        itm->source & ITM_HIGH_BITS_CHANGED ? ", Clk wrap" : "");
        return put_value(at, itm, "");
    case IT_GLOBAL_TIMESTAMP_2:
        at = put_format(at, "{ TS bits [%d:26]} ", itm->size > sizeof itm->value ? 63 : 47);
        return put_value(at, itm, "");
    case IT_EXTENSION:
        return put_extension(at, itm);
    case IT_INCOMPLETE:
    case IT_BAD_SEQUENCE:
        return put_format(at, "[Init type: ITM_%s] ", itm_heading(packet->intended_type).name);
    default:
        return at;
    }
}

char *put_itm_packet(char *at, const struct listed_packet *packet)
{
    struct packet_heading heading = itm_heading(packet->type);
    at = put_itm_payload(put_format(at, "ITM_%s: ", heading.name), packet);
    return put_format(at, "; '%s'", heading.description);
}
