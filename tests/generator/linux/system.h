/* Replays the boot that tests/linux/boot recorded, and traces the kernel and all its threads. */
#ifndef GENERATOR_LINUX_SYSTEM_H
#define GENERATOR_LINUX_SYSTEM_H

#include "../etm4_packets.h"

#include <linux/perf_event.h>

enum {
    SYSTEM_CPUS = 2,
    IDLE_THREADS = 1000000, /* in the truth, a CPU's idle thread is this plus the CPU's number */
};

/* The boot's markers divide it into these. */
enum period {
    BEFORE_PERF,
    DURING_PERF,
    AFTER_PERF,
    AFTER_PANIC,
};

struct open_call {
    uint64_t target, return_address; /* the target is 0 for an exception */
    uint64_t position;               /* how many instructions the thread had run */
};

struct system_thread {
    struct truth truth;
    uint64_t position;
    struct open_call *calls;
    size_t depth, capacity;
};

struct system_cpu {
    char *path;
    struct run run;
    struct etm4 *etm;
    uint64_t resumes_at; /* in instructions of all CPUs */
    bool has_ended, is_tracing;
    bool is_in_user_code;  /* which is left out, though the trace unit stays on */
    bool can_stop;         /* the trace tells of every instruction so far */
    uint32_t next_context; /* written to CONTEXTIDR_EL1, and in force after the next ISB */
    struct truth truth;    /* if it is kept by CPU */
    struct system_thread *thread;
    struct bytes records; /* that the kernel wrote on this CPU */
    size_t records_taken;
};

struct system {
    const struct options *options;
    const struct protocol *protocol;
    struct system_cpu cpus[SYSTEM_CPUS];
    struct system_thread **threads;
    size_t thread_count;
    enum period period, traced_period;
    bool truth_by_cpu;
    FILE *truth;
    char *kallsyms;
    uint64_t record_writer, panic; /* the addresses of these functions */
    uint64_t instructions;
    uint64_t idle_time; /* the clock less the time that instructions took */
};

/* The path of a file in the directory of the boot. The caller frees it. */
char *system_path(const struct system *system, const char *name);

/* Reads a file of the boot's directory, with a zero byte after it. The caller frees the data. */
struct bytes system_read(const struct system *system, const char *name);

uint64_t system_symbol(const struct system *system, const char *name);

/* The truth is of each thread or, if it is by CPU, of each source. */
void system_open(struct system *system, const struct options *options, enum period traced,
                 bool truth_by_cpu);

/* Runs until the CPU changes, some trace has been made, or the kernel writes a record, which is
 * then given. Returns the CPU, or NULL once the traced period is over. */
struct system_cpu *system_advance(struct system *system, const struct perf_event_header **record);

/* Writes out what the trace unit holds back. The trace that follows stands alone. */
void system_stop_trace(struct system_cpu *cpu);

void system_close(struct system *system);

#endif
