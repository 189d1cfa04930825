/* The lines of a listing.
 *
 * The strings in this folder and in tree/etm4_types.c, and the lister's headings, are the wording
 * of OpenCSD 1.8.0 (https://github.com/Linaro/OpenCSD, by Arm and Linaro, BSD 3-Clause licence).
 * Scripts parse these lines, so they must match it to the last space. */
#ifndef TEXT_TEXT_H
#define TEXT_TEXT_H

#include "base/compiler.h"
#include "tree/tree.h"

/* No line is this long, whatever a caller has put in a packet or element. */
enum {
    LINE_CAPACITY = 512
};

/* Each of these writes at `at`, and returns where it ended. A NUL may or may not follow. */

#define PUT(at, literal) ((char *)memcpy(at, literal, sizeof(literal) - 1) + sizeof(literal) - 1)

static inline char *put_text(char *at, const char *text)
{
    return stpcpy(at, text);
}

PRINTF_LIKE(2) char *put_format(char *at, const char *format, ...);
char *put_decimal(char *at, uint64_t value);
char *put_hex(char *at, uint64_t value);

/* "Idx:12; ID:1f" */
char *put_origin(char *at, uint64_t index, uint8_t id);

/* A value in upper-case hex, with "?" for the digits that are not known, then which bits are, and
 * then those that its packet sent. */
char *put_partial(char *at, uint64_t value, unsigned width, unsigned valid_bits,
                  unsigned sent_bits);

/* "E" or "N" for each, after `prefix`. */
char *put_atoms(char *at, const struct listed_packet *packet, const char *prefix);

char *put_memory_space(char *at, unsigned space);

char *put_element(char *at, const struct generic_element *element);
char *put_packet(char *at, const struct listed_packet *packet);
char *put_etm4_packet(char *at, const struct listed_packet *packet);
char *put_etm3_packet(char *at, const struct listed_packet *packet);
char *put_ptm_packet(char *at, const struct listed_packet *packet);
char *put_stm_packet(char *at, const struct listed_packet *packet);
char *put_itm_packet(char *at, const struct listed_packet *packet);

/* Whole lines, each with its newline. */

char *put_element_line(char *at, uint64_t index, uint8_t id, const struct generic_element *element);

/* What comes before a packet's text on its line. A notice with no bytes shows none. */
char *put_packet_prefix(char *at, uint8_t id, const struct packet_notice *notice);
char *put_packet_line(char *at, uint8_t id, const struct packet_notice *notice);

/* With NO_ID, of a frame as it came; otherwise of one ID's bytes in it. */
char *put_frame_line(char *at, uint64_t index, uint8_t id, const uint8_t *bytes, size_t size);

/* "OCSD_GEN_TRC_ELEM_" is not part of it. */
const char *generic_type_name(enum generic_type type);

/* What OpenCSD calls the decoder of a protocol. */
const char *decoder_name_of(cw_protocol protocol);

/* A table's entry, or `otherwise` where it has none. */
#define NAME_IN(table, index, otherwise) \
    ((size_t)(index) < COUNT_OF(table) && (table)[index] ? (table)[index] : (otherwise))

#endif
