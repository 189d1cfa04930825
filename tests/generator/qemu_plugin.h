/* The part of QEMU's plugin interface (version 1) that the plugin uses. Debian ships no header. */
#ifndef GENERATOR_QEMU_PLUGIN_H
#define GENERATOR_QEMU_PLUGIN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct qemu_plugin_tb;
struct qemu_plugin_insn;

/* QEMU's structure goes on after these fields. */
struct qemu_info {
    const char *target_name;
    int oldest_version, version;
    bool system_emulation;
    int cpu_count; /* of a system */
};

enum {
    QEMU_CLOCK_VIRTUAL = 1,
    QEMU_PLUGIN_CB_NO_REGS = 0,
    QEMU_PLUGIN_MEM_RW = 3,
    QEMU_PLUGIN_INLINE_ADD_U64 = 0,
};

int qemu_plugin_install(uint64_t plugin, const struct qemu_info *info, int argc, char **argv);

void qemu_plugin_register_atexit_cb(uint64_t plugin, void (*callback)(uint64_t, void *),
                                    void *data);
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t plugin,
                                           void (*callback)(uint64_t, struct qemu_plugin_tb *));
void qemu_plugin_register_vcpu_tb_exec_cb(struct qemu_plugin_tb *block,
                                          void (*callback)(unsigned, void *), int flags,
                                          void *data);
void qemu_plugin_register_vcpu_mem_cb(struct qemu_plugin_insn *instruction,
                                      void (*callback)(unsigned, uint32_t, uint64_t, void *),
                                      int flags, int directions, void *data);
void qemu_plugin_register_vcpu_insn_exec_inline(struct qemu_plugin_insn *instruction, int operation,
                                                void *counter, uint64_t amount);

size_t qemu_plugin_tb_n_insns(const struct qemu_plugin_tb *block);
struct qemu_plugin_insn *qemu_plugin_tb_get_insn(const struct qemu_plugin_tb *block, size_t index);
const void *qemu_plugin_insn_data(const struct qemu_plugin_insn *instruction);
size_t qemu_plugin_insn_size(const struct qemu_plugin_insn *instruction);
uint64_t qemu_plugin_insn_vaddr(const struct qemu_plugin_insn *instruction);
void *qemu_plugin_insn_haddr(const struct qemu_plugin_insn *instruction);
char *qemu_plugin_insn_disas(const struct qemu_plugin_insn *instruction);
unsigned qemu_plugin_mem_size_shift(uint32_t access);
bool qemu_plugin_mem_is_store(uint32_t access);

/* That interface shows neither registers nor exceptions. The system emulators of QEMU 7.2 also
 * export these, and GLib's byte array, to which a register's value is appended. */
struct byte_array {
    uint8_t *data;
    unsigned size;
};

#define WEAK __attribute__((weak))
WEAK struct byte_array *g_byte_array_new(void);
WEAK void *qemu_get_cpu(int index);
WEAK int aarch64_cpu_gdb_read_register(void *cpu, struct byte_array *value, int number);
WEAK int arm_cpu_gdb_read_register(void *cpu, struct byte_array *value, int number);
WEAK int cpu_memory_rw_debug(void *cpu, uint32_t address, void *bytes, size_t size, bool is_write);
WEAK int64_t qemu_clock_get_ns(int clock);
WEAK void arm_register_pre_el_change_hook(void *cpu, void (*hook)(void *, void *), void *data);

#endif
