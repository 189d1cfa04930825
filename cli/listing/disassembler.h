/* Instructions as text, by Capstone. One thread at a time may use a disassembler. */
#ifndef CLI_DISASSEMBLER_H
#define CLI_DISASSEMBLER_H

#include <corewalk/corewalk.h>

struct disassembler;

/* Without Capstone, disassembler_new ends the program. */
bool disassembler_is_installed(void);

struct disassembler *disassembler_new(void);
void disassembler_free(struct disassembler *disassembler);

/* Starts a run of instructions, outside any IT block. */
void disassembler_start(struct disassembler *disassembler, const cw_source *source, cw_isa isa);

/* Both last until the next call. `mnemonic` is NULL for an opcode that Capstone does not know. */
struct disassembly {
    const char *mnemonic, *operands;
};

struct disassembly disassembler_next(struct disassembler *disassembler, const uint8_t *bytes,
                                     size_t size, uint64_t address);

#endif
