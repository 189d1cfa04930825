/* The run file: what the QEMU plugin writes and the generator replays.
 *
 * After RUN_MAGIC come records, each opened by one byte. Numbers are LEB128 and strings end with a
 * zero byte. Every block remembers the two blocks that last followed it, so that most blocks cost
 * one bit. A system has a file for each CPU: PATH, then PATH.1 and so on. */
#ifndef GENERATOR_RUN_FORMAT_H
#define GENERATOR_RUN_FORMAT_H

#define RUN_MAGIC "corewalk run 1\n"

enum run_record {
    /* Flags (enum run_flag). */
    RUN_BEGIN = 1,
    /* A file that holds code: an address, the file offset of that address, the path. */
    RUN_FILE,
    /* The next block number gets an address and a count, then each instruction's size and bytes,
     * then QEMU's disassembly of the first, which tells A32 from T32. Numbers start at 1. */
    RUN_DEFINE,
    /* A block ran that was neither successor: its number. It replaces the older successor. */
    RUN_ENTER,
    /* The latest block used memory: instruction index, address, size in bytes, value. */
    RUN_LOAD,
    RUN_STORE,
    RUN_END,
    /* Only this many instructions of the latest block were completed. */
    RUN_CUT,
    /* An exception followed the latest block: a number other than 0, and the preferred return
     * address. On AArch64 the number is one more than the offset in the vector table. */
    RUN_EXCEPTION,
    /* The latest block ended by writing this value to CONTEXTIDR_EL1. */
    RUN_CONTEXT,
    /* The next block starts when all CPUs together have begun this many instructions. It is
     * written whenever QEMU changes to this CPU. */
    RUN_TIME,
    /* Cortex-M, where each block is one instruction. A register has a new value before the next
     * block: its index (enum run_register), the value. */
    RUN_REGISTER = 0x20,
    /* The core slept after the latest block, until this many nanoseconds after reset. */
    RUN_WAKE,
    /* An ELF file whose code is where it was linked: the path. */
    RUN_LINKED_FILE,
    /* The low seven bits are a stop bit and, below it, a successor index for each block that ran,
     * the first in bit 0. */
    RUN_SUCCESSORS = 0x80,
};

enum run_flag {
    RUN_AARCH64 = 1,
    RUN_HAS_DATA = 2,
    RUN_SYSTEM = 4, /* from a system emulator, so code need not come from a file */
    RUN_M_PROFILE = 0x40,
};

/* R0 to R14 come first. */
enum run_register {
    RUN_XPSR = 15,
    RUN_REGISTER_COUNT,
};

enum {
    RUN_SUCCESSORS_PER_RECORD = 6,
    RUN_ICOUNT_SHIFT = 6, /* a Cortex-M's instruction takes 2 to this power nanoseconds */
};

#endif
