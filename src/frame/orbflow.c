#include "frame/orbflow.h"

static const char signature[] = "%%ORBFLOW1.0.0%%";

enum {
    SIGNATURE_SIZE = sizeof signature - 1,
    FULL_BLOCK = 0xff, /* the COBS code that no zero follows */
    GOOD_PER_DAMAGED = 8,
};

static bool starts_with_signature(const uint8_t *bytes, size_t size)
{
    return size >= SIGNATURE_SIZE && memcmp(bytes, signature, SIGNATURE_SIZE) == 0;
}

/* Each code gives the distance to the next, which stands for a zero. */
static bool decode(const uint8_t *encoded, size_t size, struct orbflow_packet *packet)
{
    size_t count = 0, code_at = 0;
    uint8_t code = FULL_BLOCK, sum = 0;
    for (size_t at = 0; at < size; at++) {
        uint8_t byte = encoded[at];
        if (at == code_at) {
            bool is_zero = code != FULL_BLOCK;
            code = byte;
            code_at += code;
            if (!is_zero)
                continue;
            byte = 0;
        }
        sum += byte;
        packet->distances[count] = (uint16_t)(size - at);
        packet->bytes[count++] = byte;
    }
    packet->size = count - 1;
    return code_at == size && count >= 2 && !sum;
}

size_t orbflow_take(struct orbflow *orbflow, const uint8_t *bytes, size_t size,
                    struct orbflow_packet *packet)
{
    const uint8_t *zero = memchr(bytes, 0, size);
    size_t count = zero ? (size_t)(zero - bytes) : size;
    size_t kept = MIN(orbflow->size, ORBFLOW_LONGEST);
    memcpy(orbflow->encoded + kept, bytes, MIN(count, ORBFLOW_LONGEST - kept));
    orbflow->size += count;
    packet->state = ORBFLOW_NONE;
    if (!zero)
        return count;

    size_t skipped = starts_with_signature(orbflow->encoded, orbflow->size) ? SIGNATURE_SIZE : 0;
    if (orbflow->size <= ORBFLOW_LONGEST &&
        decode(orbflow->encoded + skipped, orbflow->size - skipped, packet))
        packet->state = ORBFLOW_GOOD;
    else if (orbflow->size > skipped && orbflow->has_boundary)
        packet->state = ORBFLOW_DAMAGED;
    orbflow->size = 0;
    orbflow->has_boundary = true;
    return count + 1;
}

bool orbflows_agree(const struct orbflow *first, const struct orbflow *second)
{
    return first->size == second->size && first->has_boundary == second->has_boundary &&
           memcmp(first->encoded, second->encoded, MIN(first->size, ORBFLOW_LONGEST)) == 0;
}

bool orbflow_is_likely(const uint8_t *bytes, size_t size)
{
    if (starts_with_signature(bytes, size))
        return true;
    struct orbflow orbflow = {0};
    struct orbflow_packet packet;
    size_t good = 0, damaged = 0;
    for (size_t at = 0; at < size && damaged <= good + 1;) {
        at += orbflow_take(&orbflow, bytes + at, size - at, &packet);
        /* Tag 0 is no trace ID, and ITM writes of 1 to port 0 would read as its packets. */
        good += packet.state == ORBFLOW_GOOD && packet.size > 1 && packet.bytes[0];
        damaged += packet.state == ORBFLOW_DAMAGED;
    }
    return good > GOOD_PER_DAMAGED * damaged && (good > 1 || !orbflow.size);
}
