/* The QEMU plugin: writes what executes to a run file (run_format.h). That is a program with one
 * thread, or a system whose CPUs take turns on one host thread, as they do under -icount.
 *
 *   output=PATH
 *   data=on        record loads and stores too
 *   cortex-m=on    record the registers before each block, and the end of each sleep
 *   elf=PATH       a file that a Cortex-M runs; repeatable
 *   trigger=HEX    record only from one execution of this instruction word to the next */
#include "qemu_plugin.h"
#include "run_format.h"

#include <err.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_BLOCK_INSTRUCTIONS = 512, /* QEMU's limit */
    MAX_MAPPINGS = 256,
    MAX_CPUS = 4,
    GDB_PC = 32,
    GDB_XPSR = 25,
    M_FIRST_DEVICE = 0x40000000,
    VECTOR_TABLE_SIZE = 0x800,
};

#define T32_WFI 0xbf30U
#define A64_ERET 0xd69f03e0U
#define A64_BRANCH_TO_SELF 0x14000000U
#define A64_MSR_CONTEXTIDR 0xd518d020U /* from X0 */

/* A block as one CPU's file knows it. */
struct node {
    uint64_t number; /* 0 until it is defined there */
    struct node *successors[2];
    unsigned older;
};

struct block {
    struct node nodes[MAX_CPUS];
    uint64_t address;
    size_t count;
    uint32_t last_word;
    bool has_trigger;
    size_t definition_size;
    char *definition; /* the body of its RUN_DEFINE record */
};

struct cpu {
    FILE *output;
    struct node start, *previous;
    uint64_t block_count;
    unsigned choices, choice_count;

    /* In a system: */
    const struct block *block; /* the latest, until it is known how it ended */
    uint64_t begun;            /* how many of its instructions */
    bool has_returned;         /* its ERET has changed the exception level */
    bool takes_exception;
    uint64_t return_address;
};

__attribute__((visibility("default"))) int qemu_plugin_version = 1;

static struct cpu cpus[MAX_CPUS], *cpu = cpus;
static unsigned cpu_count = 1;
static FILE *output; /* that of `cpu` */
static unsigned flags;
static uint32_t trigger;
static bool is_recording;
static uint64_t begun, time_begun; /* instructions since the latest block started, and before */
static const char *guest_memory;   /* where QEMU keeps the program's address 0 */
static struct {
    uintptr_t start, end;
} mappings[MAX_MAPPINGS];
static unsigned mapping_count;
/* A callback's argument points into this array to name an instruction of the block. */
static char instruction_indices[MAX_BLOCK_INSTRUCTIONS];

static void write_number(FILE *file, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        putc_unlocked((int)(value & 0x7f) | 0x80, file);
    putc_unlocked((int)value, file);
}

static void put_number(uint64_t value)
{
    write_number(output, value);
}

static void put_string(const char *text)
{
    fwrite(text, 1, strlen(text) + 1, output);
}

static void flush_choices(void)
{
    if (cpu->choice_count)
        putc_unlocked(RUN_SUCCESSORS | 1 << cpu->choice_count | (int)cpu->choices, output);
    cpu->choices = cpu->choice_count = 0;
}

static void begin_record(enum run_record record)
{
    flush_choices();
    putc_unlocked(record, output);
}

static void select_cpu(unsigned index)
{
    cpu = &cpus[index];
    output = cpu->output;
}

static void enter(struct block *block)
{
    struct node *node = &block->nodes[cpu - cpus], *previous = cpu->previous;
    unsigned choice = previous->successors[1] == node;

    if (!node->number) {
        node->number = ++cpu->block_count;
        begin_record(RUN_DEFINE);
        fwrite(block->definition, 1, block->definition_size, output);
    }
    if (previous->successors[choice] == node) {
        cpu->choices |= choice << cpu->choice_count;
        if (++cpu->choice_count == RUN_SUCCESSORS_PER_RECORD)
            flush_choices();
    } else {
        begin_record(RUN_ENTER);
        put_number(node->number);
        choice = previous->older;
        previous->successors[choice] = node;
    }
    previous->older = !choice;
    cpu->previous = node;
}

static void on_program_block(unsigned index, void *block)
{
    if (index != 0)
        errx(1, "the program started a thread, which cannot be recorded");
    enter(block);
}

static uint64_t read_register(void *qemu_cpu, int number)
{
    static struct byte_array *bytes;
    uint64_t value = 0;

    bytes = bytes ? bytes : g_byte_array_new();
    bytes->size = 0;
    (flags & RUN_AARCH64 ? aarch64_cpu_gdb_read_register
                         : arm_cpu_gdb_read_register)(qemu_cpu, bytes, number);
    memcpy(&value, bytes->data, bytes->size);
    return value;
}

static void put_changed_registers(void)
{
    static uint64_t values[RUN_REGISTER_COUNT];

    for (int i = 0; i < RUN_REGISTER_COUNT; i++) {
        uint64_t value = read_register(qemu_get_cpu(0), i == RUN_XPSR ? GDB_XPSR : i);

        if (value == values[i])
            continue;
        begin_record(RUN_REGISTER);
        put_number(i);
        put_number(values[i] = value);
    }
}

static void *read_clock(void *nanoseconds)
{
    *(int64_t *)nanoseconds = qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL);
    return NULL;
}

/* Under -icount a CPU's own thread may not read the clock within a block. */
static void put_wake_time(void)
{
    pthread_t thread;
    int64_t nanoseconds;

    if (pthread_create(&thread, NULL, read_clock, &nanoseconds) != 0 ||
        pthread_join(thread, NULL) != 0)
        errx(1, "cannot read the clock");
    begin_record(RUN_WAKE);
    put_number(nanoseconds);
}

static void count_begun(void)
{
    cpu->begun += begun;
    time_begun += begun;
    begun = 0;
}

/* QEMU calls this before an ERET acts, and before an exception, with the PC at its return address.
 */
static void on_level_change(void *qemu_cpu, void *data)
{
    struct cpu *changing = data;

    count_begun();
    if (!changing->block)
        return;
    if (changing->block->last_word == A64_ERET && changing->begun == changing->block->count &&
        !changing->has_returned) {
        changing->has_returned = true;
    } else if (!changing->takes_exception) {
        changing->takes_exception = true;
        changing->return_address = read_register(qemu_cpu, GDB_PC);
    }
}

/* Writes what is out of the ordinary about the end of the latest block, now that `next` starts. */
static void end_block(uint64_t next)
{
    const struct block *block = cpu->block;
    uint64_t completed = cpu->begun;

    /* An instruction that faults has begun, and is where the exception returns to. */
    if (cpu->takes_exception && cpu->return_address == block->address + 4 * (completed - 1) &&
        (completed < block->count || block->last_word != A64_BRANCH_TO_SELF))
        completed--;
    if (completed < block->count) {
        begin_record(RUN_CUT);
        put_number(completed);
    } else if (flags & RUN_AARCH64 && (block->last_word & ~31U) == A64_MSR_CONTEXTIDR) {
        int source = block->last_word & 31;

        begin_record(RUN_CONTEXT);
        put_number(source == 31 ? 0 : read_register(qemu_get_cpu((int)(cpu - cpus)), source));
    }
    if (cpu->takes_exception) {
        begin_record(RUN_EXCEPTION);
        put_number(1 + next % VECTOR_TABLE_SIZE);
        put_number(cpu->return_address);
    }
}

static void start_recording(void)
{
    is_recording = true;
    for (unsigned i = 0; flags & RUN_AARCH64 && i < cpu_count; i++)
        arm_register_pre_el_change_hook(qemu_get_cpu((int)i), on_level_change, &cpus[i]);
}

static void on_system_block(unsigned index, void *data)
{
    static bool has_started;
    struct block *block = data;

    if (block->has_trigger || (!trigger && !has_started)) {
        if (has_started)
            is_recording = false;
        else
            start_recording();
        has_started = true;
    }
    if (!is_recording)
        return;
    count_begun();

    bool changes_cpu = cpu != &cpus[index] || !cpu->block;

    select_cpu(index);
    if (cpu->block)
        end_block(block->address);
    if (changes_cpu) {
        begin_record(RUN_TIME);
        put_number(time_begun);
    }
    if (flags & RUN_M_PROFILE && cpu->block && cpu->block->last_word == T32_WFI)
        put_wake_time();
    if (flags & RUN_M_PROFILE)
        put_changed_registers();
    enter(block);
    cpu->block = block;
    cpu->begun = 0;
    cpu->has_returned = cpu->takes_exception = false;
}

/* QEMU calls this after the access, so memory holds the value for a load and a store alike. */
static void on_access(unsigned index, uint32_t access, uint64_t address, void *data)
{
    size_t size = (size_t)1 << qemu_plugin_mem_size_shift(access);
    uint64_t value = 0;

    (void)index;
    if (!(flags & RUN_M_PROFILE))
        memcpy(&value, guest_memory + address, size < sizeof value ? size : sizeof value);
    else if (address < M_FIRST_DEVICE) /* to read a device again could change it */
        cpu_memory_rw_debug(qemu_get_cpu(0), (uint32_t)address, &value, size, false);
    begin_record(qemu_plugin_mem_is_store(access) ? RUN_STORE : RUN_LOAD);
    put_number((char *)data - instruction_indices);
    put_number(address);
    put_number(size);
    put_number(value);
}

/* If the program runs as a copy, the run names the original. */
static char *copy, *original;

/* QEMU maps the program's files into its own process, so its own map names them. */
static void record_file(uintptr_t host, uint64_t address)
{
    for (unsigned i = 0; i < mapping_count; i++)
        if (host >= mappings[i].start && host < mappings[i].end)
            return;

    FILE *maps = fopen("/proc/self/maps", "r");
    char line[8192];

    while (maps && mapping_count < MAX_MAPPINGS && fgets(line, sizeof line, maps)) {
        uintptr_t first, end;
        uint64_t offset;
        char *path = strchr(line, '/');

        if (!path ||
            sscanf(line, "%" SCNxPTR "-%" SCNxPTR " %*s %" SCNx64, &first, &end, &offset) != 3 ||
            host < first || host >= end)
            continue;
        mappings[mapping_count].start = first;
        mappings[mapping_count++].end = end;
        path[strcspn(path, "\n")] = '\0';
        begin_record(RUN_FILE);
        put_number(address);
        put_number(offset + host - first);
        put_string(copy && strcmp(path, copy) == 0 ? original : path);
        fclose(maps);
        return;
    }
    errx(1, "the code at 0x%" PRIx64 " comes from no file", address);
}

static void on_translation(uint64_t plugin, struct qemu_plugin_tb *translated)
{
    struct qemu_plugin_insn *first = qemu_plugin_tb_get_insn(translated, 0);
    struct block *block = calloc(1, sizeof *block);
    FILE *definition = block ? open_memstream(&block->definition, &block->definition_size) : NULL;
    char *text = flags & RUN_AARCH64 ? NULL : qemu_plugin_insn_disas(first);

    (void)plugin;
    if (!definition)
        err(1, "cannot keep a block");
    block->address = qemu_plugin_insn_vaddr(first);
    block->count = qemu_plugin_tb_n_insns(translated);
    if (!(flags & RUN_SYSTEM)) {
        const char *host = qemu_plugin_insn_haddr(first);

        guest_memory = host - block->address;
        record_file((uintptr_t)host, block->address);
    }
    write_number(definition, block->address);
    write_number(definition, block->count);
    for (size_t i = 0; i < block->count; i++) {
        struct qemu_plugin_insn *instruction = qemu_plugin_tb_get_insn(translated, i);
        size_t size = qemu_plugin_insn_size(instruction);

        write_number(definition, size);
        fwrite(qemu_plugin_insn_data(instruction), 1, size, definition);
        block->last_word = 0;
        memcpy(&block->last_word, qemu_plugin_insn_data(instruction), size < 4 ? size : 4);
        block->has_trigger |= trigger && block->last_word == trigger;
        if (flags & RUN_SYSTEM)
            qemu_plugin_register_vcpu_insn_exec_inline(instruction, QEMU_PLUGIN_INLINE_ADD_U64,
                                                       &begun, 1);
        if (flags & RUN_HAS_DATA)
            qemu_plugin_register_vcpu_mem_cb(instruction, on_access, QEMU_PLUGIN_CB_NO_REGS,
                                             QEMU_PLUGIN_MEM_RW, &instruction_indices[i]);
    }
    fprintf(definition, "%s%c", text ? text : "", 0);
    fclose(definition);
    free(text);
    qemu_plugin_register_vcpu_tb_exec_cb(translated,
                                         flags & RUN_SYSTEM ? on_system_block : on_program_block,
                                         QEMU_PLUGIN_CB_NO_REGS, block);
}

static void on_program_exit(uint64_t plugin, void *data)
{
    (void)plugin;
    (void)data;
    for (unsigned i = 0; i < cpu_count; i++) {
        select_cpu(i);
        begin_record(RUN_END);
        if (fflush(output) != 0 || ferror(output))
            err(1, "cannot write the run");
    }
}

static void create_run(const char *path, unsigned index)
{
    char name[4096];

    snprintf(name, sizeof name, index ? "%s.%u" : "%s", path, index);
    cpus[index].previous = &cpus[index].start;
    if (!(cpus[index].output = fopen(name, "wb")))
        err(1, "cannot create %s", name);
    select_cpu(index);
    fputs(RUN_MAGIC, output);
    begin_record(RUN_BEGIN);
    put_number(flags);
}

static const char *value_of(const char *argument, const char *name)
{
    return strncmp(argument, name, strlen(name)) == 0 ? argument + strlen(name) : NULL;
}

__attribute__((visibility("default"))) int
qemu_plugin_install(uint64_t plugin, const struct qemu_info *info, int argc, char **argv)
{
    const char *path = "", *value;

    for (int i = 0; i < argc; i++) {
        if ((value = value_of(argv[i], "output=")))
            path = value;
        else if ((value = value_of(argv[i], "copy=")))
            copy = strdup(value);
        else if ((value = value_of(argv[i], "original=")))
            original = strdup(value);
        else if ((value = value_of(argv[i], "trigger=")))
            trigger = (uint32_t)strtoul(value, NULL, 16);
        else if (strcmp(argv[i], "data=on") == 0)
            flags |= RUN_HAS_DATA;
        else if (strcmp(argv[i], "cortex-m=on") == 0)
            flags |= RUN_M_PROFILE;
    }
    if (strcmp(info->target_name, "aarch64") == 0)
        flags |= RUN_AARCH64;
    if (info->system_emulation) {
        flags |= RUN_SYSTEM;
        cpu_count = (unsigned)info->cpu_count;
    }
    if (cpu_count > MAX_CPUS)
        errx(1, "at most %d CPUs can be recorded", MAX_CPUS);
    if (flags & RUN_SYSTEM && flags & RUN_AARCH64 && !arm_register_pre_el_change_hook)
        errx(1, "this QEMU does not show exceptions to a plugin; Debian 12's does");
    for (unsigned i = cpu_count; i-- > 0;)
        create_run(path, i);
    for (int i = 0; i < argc; i++) {
        if ((value = value_of(argv[i], "elf="))) {
            begin_record(RUN_LINKED_FILE);
            put_string(value);
        }
    }
    if (flags & RUN_M_PROFILE && !arm_cpu_gdb_read_register)
        errx(1, "this QEMU does not show registers to a plugin; Debian 12's does");
    qemu_plugin_register_vcpu_tb_trans_cb(plugin, on_translation);
    qemu_plugin_register_atexit_cb(plugin, on_program_exit, NULL);
    return 0;
}
