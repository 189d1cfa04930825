#include "capture/infer/packet_evidence.h"

#include "protocol/armv7/packet.h"
#include "protocol/etm4/packet.h"

enum {
    BRANCHES_PER_IDLE = 16, /* a unit may correct an address, and damage makes a few */
    DEBUG_HALT = 1,         /* its address is no handler's */
    DECISIVE_RUNS = 4,
    P_HEADER_OF_7 = 0x9c,
    P_HEADER_OF_15 = 0xbc,
};

struct evidence_watcher {
    struct packet_evidence evidence;
    bool has_place, has_instruction, awaits_count;
    uint8_t last_header, addresses_to_handler;
};

static void watch_etm4(void *self, const struct parsed_packet *parsed)
{
    struct evidence_watcher *watcher = self;
    struct packet_evidence *evidence = &watcher->evidence;
    const struct etm4_packet *packet = parsed->fields;
    if (!packet)
        return;
    /* An M profile's exception return values and tail-chain address may come as IS0. */
    evidence->has_a32 |= packet->has_address && packet->location && !(packet->location & 1) &&
                         (uint32_t)packet->location >> 25 != 0x7f;
    evidence->has_exception |= packet->kind == ETM4_EXCEPTION;
    evidence->has_handler |= packet->kind == ETM4_EXCEPTION_RETURN ||
                             (packet->has_address && watcher->addresses_to_handler == 1);
    /* An exception is followed by its return address, and then the handler's. */
    if (packet->kind == ETM4_EXCEPTION)
        watcher->addresses_to_handler = 2;
    else if (packet->kind == ETM4_TRACE_ON)
        watcher->addresses_to_handler = 0;
    else if (packet->has_address && watcher->addresses_to_handler)
        watcher->addresses_to_handler--;
}

/* In cycle-accurate mode every I-sync but a periodic one has a cycle count, in it or soon after it
 * (IHI 0014Q, "Use of I-sync packets in cycle-accurate mode"). */
static void watch_i_sync(struct evidence_watcher *watcher, const struct armv7_packet *packet)
{
    bool is_periodic = packet->sync_reason == ARMV7_SYNC_PERIODIC;
    watcher->evidence.cycle_counts += packet->has_cycles;
    watcher->has_place = watcher->has_instruction = true;
    if (is_periodic)
        return;
    watcher->awaits_count = !packet->has_cycles;
    watcher->evidence.uncounted_syncs += watcher->awaits_count;
}

static void watch_etm3(void *self, const struct parsed_packet *parsed)
{
    struct evidence_watcher *watcher = self;
    struct packet_evidence *evidence = &watcher->evidence;
    const struct armv7_packet *packet = parsed->fields;
    watcher->has_place &= packet && packet->kind != ARMV7_BAD_PACKET;
    if (packet && packet->kind == ARMV7_I_SYNC)
        watch_i_sync(watcher, packet);
    if (!packet || !watcher->has_place)
        return;
    evidence->has_a32 |= packet->address_bits && packet->place.alignment == ARMV7_ARM;
    evidence->has_exception |= packet->exception != 0;
    evidence->has_handler |= packet->kind == ARMV7_EXCEPTION_RETURN ||
                             (packet->exception && packet->exception != DEBUG_HALT);
    if (packet->kind == ARMV7_ATOM) {
        watcher->has_instruction |= packet->atoms > 1;
        evidence->runs_of_7 += watcher->last_header == P_HEADER_OF_7;
        evidence->runs_of_15 += watcher->last_header == P_HEADER_OF_15;
    } else if (packet->kind == ARMV7_CYCLE_COUNT) {
        evidence->cycle_counts++;
        evidence->uncounted_syncs -= watcher->awaits_count;
        watcher->awaits_count = false;
    } else if (packet->kind == ARMV7_BRANCH_ADDRESS && !packet->exception_bytes) {
        evidence->branches++;
        evidence->idle_branches += !watcher->has_instruction;
        watcher->has_instruction = false;
    }
    watcher->last_header = parsed->bytes[0];
}

struct packet_evidence packet_evidence_gather(struct trial_decoder *decoder,
                                              const cw_source *source, struct excerpt excerpt)
{
    struct evidence_watcher watcher = {0};
    trial_parse(decoder, source, excerpt,
                source->protocol == CW_PROTOCOL_ETM3 ? watch_etm3 : watch_etm4, &watcher);
    return watcher.evidence;
}

bool packet_evidence_denies_cycles(const struct packet_evidence *evidence)
{
    return evidence->uncounted_syncs > evidence->cycle_counts ||
           evidence->idle_branches * BRANCHES_PER_IDLE > evidence->branches;
}

bool packet_evidence_suggests_cycles(const struct packet_evidence *evidence)
{
    return evidence->runs_of_7 >= DECISIVE_RUNS * (evidence->runs_of_15 + 1);
}
