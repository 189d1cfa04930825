/* The registers of a typical trace unit, for those that an input leaves out. */
#ifndef CAPTURE_DEFAULTS_H
#define CAPTURE_DEFAULTS_H

#include <corewalk/source.h>

/* Of its registers, those that a protocol does not have are zero. */
cw_source typical_source(cw_protocol protocol, uint8_t id);

/* A bit for each cw_register that says how to read a protocol's trace. */
unsigned protocol_registers(cw_protocol protocol);

/* Whether a protocol traces instructions, and so needs their code. */
bool protocol_has_flow(cw_protocol protocol);

/* Whether the ID after a source's carries its data stream. */
bool source_has_data_stream(const cw_source *source);

/* Frames keep ID 0 for padding, and those from 0x70 for themselves (IHI 0029F, D4.2.4). */
static inline bool is_source_id(unsigned id)
{
    return id > 0 && id < 0x70;
}

enum {
    ETM4_RETURN_STACK = 1 << 12, /* in TRCCONFIGR */
    PTM_RETURN_STACK = 1 << 29,  /* in ETMCR */
};

/* TI's trace buffers count from 00 to ff under this ID, with one byte in every 256. */
enum {
    TI_SEQUENCE_ID = 111,
    TI_SEQUENCE_PERIOD = 256,
};

#endif
