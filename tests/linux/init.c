/* The first process of the traced system. It does what `perf record -a --kcore` does around the
 * workload, except for the trace itself, and then crashes the kernel. Its files reach the host by
 * semihosting. */
#include "markers.h"

#include <dirent.h>
#include <elf.h>
#include <err.h>
#include <fcntl.h>
#include <linux/bpf.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    CPUS = 2,
    PAGE = 4096,
    RING_SIZE = 256 * PAGE,
    FILE_LIMIT = 32 << 20,
};

#define MARK(word) __asm__ volatile("b 1f\n1: .inst %c0\n b 2f\n2:" ::"i"(word) : "memory")

static char buffer[FILE_LIMIT];

static long semihost(long operation, long a, long b, long c)
{
    long arguments[] = {a, b, c};
    register long x0 __asm__("x0") = operation;
    register long *x1 __asm__("x1") = arguments;

    __asm__ volatile("hlt #0xf000" : "+r"(x0) : "r"(x1) : "memory");
    return x0;
}

static void save(const char *name, const void *bytes, size_t size)
{
    enum {
        OPEN = 1,
        CLOSE = 2,
        WRITE = 5,
        MODE_WB = 5,
    };
    long file = semihost(OPEN, (long)name, MODE_WB, (long)strlen(name));

    /* QEMU cannot fault pages in. */
    for (size_t i = 0; i < size; i += PAGE / 2)
        (void)((const volatile char *)bytes)[i];
    if (file < 0 || semihost(WRITE, file, (long)bytes, (long)size) != 0)
        errx(1, "cannot save %s", name);
    semihost(CLOSE, file, 0, 0);
}

/* Reads a file into `buffer`, as a string. */
static size_t load(const char *path)
{
    int file = open(path, O_RDONLY);
    size_t size = 0;

    if (file < 0)
        err(1, "%s", path);
    for (ssize_t count; (count = read(file, buffer + size, FILE_LIMIT - 1 - size)) > 0;)
        size += (size_t)count;
    buffer[size] = '\0';
    close(file);
    return size;
}

static void set(const char *path, const char *value)
{
    int file = open(path, O_WRONLY);

    if (write(file, value, strlen(value)) < 0)
        err(1, "%s", path);
    close(file);
}

static void load_module(const char *path)
{
    if (syscall(SYS_finit_module, open(path, O_RDONLY), "", 0) != 0)
        err(1, "%s", path);
}

static void run_on(int cpus)
{
    cpu_set_t set;

    CPU_ZERO(&set);
    for (int i = 0; i < CPUS; i++)
        if (cpus >> i & 1)
            CPU_SET(i, &set);
    sched_setaffinity(0, sizeof set, &set);
}

/* `buffer` holds kallsyms. */
static uint64_t address_of(const char *line_end)
{
    const char *found = strstr(buffer, line_end);

    return strtoull(found - strlen("ffff800008010000 T"), NULL, 16);
}

/* As perf does, this keeps the kernel's text and the span of the modules. */
static void save_kcore(void)
{
    Elf64_Phdr kept[2] = {0}, segments[32];
    uint64_t ends[2] = {0};

    save("kallsyms", buffer, load("/proc/kallsyms"));
    kept[0].p_vaddr = address_of(" _stext\n");
    ends[0] = address_of(" _etext\n");
    kept[1].p_vaddr = UINT64_MAX;
    save("modules", buffer, load("/proc/modules"));
    for (char *line = strtok(buffer, "\n"); line; line = strtok(NULL, "\n")) {
        uint64_t start = strtoull(strstr(line, " 0x"), NULL, 16);
        uint64_t end = start + strtoull(strchr(line, ' '), NULL, 10);

        kept[1].p_vaddr = start < kept[1].p_vaddr ? start : kept[1].p_vaddr;
        ends[1] = end > ends[1] ? end : ends[1];
    }

    int kcore = open("/proc/kcore", O_RDONLY);
    Elf64_Ehdr header;
    size_t size = PAGE;

    if (read(kcore, &header, sizeof header) < 0 ||
        pread(kcore, segments, sizeof segments, (off_t)header.e_phoff) < 0)
        err(1, "/proc/kcore");
    for (int i = 0; i < 2; i++) {
        const Elf64_Phdr *from = segments;
        uint64_t start = kept[i].p_vaddr, length = (ends[i] - start + PAGE - 1) / PAGE * PAGE;

        while (from->p_type != PT_LOAD || start - from->p_vaddr >= from->p_memsz)
            from++;
        if (size + length > FILE_LIMIT ||
            pread(kcore, buffer + size, length, (off_t)(from->p_offset + start - from->p_vaddr)) <
                0)
            errx(1, "cannot copy /proc/kcore");
        kept[i] = (Elf64_Phdr){PT_LOAD, PF_R | PF_W | PF_X, size, start, 0, length, length, PAGE};
        size += length;
    }
    header.e_phnum = 2;
    memset(buffer, 0, PAGE);
    memcpy(buffer, &header, sizeof header);
    memcpy(buffer + header.e_phoff, kept, sizeof kept);
    save("kcore", buffer, size);
}

/* Lines of a process ID and a name. */
static void save_tasks(void)
{
    static char text[1 << 14];
    char path[300];
    size_t size = 0;
    DIR *directory = opendir("/proc");

    for (struct dirent *entry; (entry = readdir(directory));) {
        if (atoi(entry->d_name) == 0)
            continue;
        snprintf(path, sizeof path, "/proc/%s/comm", entry->d_name);
        load(path);
        size +=
            (size_t)sprintf(text + size, "%d %.15s\n", atoi(entry->d_name), strtok(buffer, "\n"));
    }
    save("tasks", text, size);
}

static int open_records(int cpu)
{
    struct perf_event_attr attribute = {
        .type = PERF_TYPE_SOFTWARE,
        .size = sizeof attribute,
        .config = PERF_COUNT_SW_DUMMY,
        .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU |
                       PERF_SAMPLE_IDENTIFIER,
        .disabled = 1,
        .sample_id_all = 1,
        .mmap = 1,
        .mmap2 = 1,
        .comm = 1,
        .comm_exec = 1,
        .task = 1,
        .context_switch = 1,
        .ksymbol = 1,
        .bpf_event = 1,
        .text_poke = 1,
        .use_clockid = 1,
        .clockid = CLOCK_MONOTONIC,
    };
    int event = (int)syscall(SYS_perf_event_open, &attribute, -1, cpu, -1, 0);

    if (event < 0)
        err(1, "perf_event_open");
    return event;
}

/* Loads and runs a loop that counts down from 100. */
static int run_bpf(void)
{
    const struct bpf_insn code[] = {
        {BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_0, 0, 0, 100},
        {BPF_ALU64 | BPF_SUB | BPF_K, BPF_REG_0, 0, 0, 1},
        {BPF_JMP | BPF_JNE | BPF_K, BPF_REG_0, 0, -2, 0},
        {BPF_JMP | BPF_EXIT, 0, 0, 0, 0},
    };
    union bpf_attr request = {.prog_type = BPF_PROG_TYPE_RAW_TRACEPOINT,
                              .insn_cnt = sizeof code / sizeof *code,
                              .insns = (uintptr_t)code,
                              .license = (uintptr_t) "MIT",
                              .prog_name = "countdown"};
    int program = (int)syscall(SYS_bpf, BPF_PROG_LOAD, &request, sizeof request);

    memset(&request, 0, sizeof request);
    request.test.prog_fd = (uint32_t)program;
    for (int i = 0; i < 10; i++)
        if (syscall(SYS_bpf, BPF_PROG_TEST_RUN, &request, sizeof request) != 0)
            err(1, "cannot run BPF");
    return program;
}

/* In the form of perf's HEADER_BPF_PROG_INFO, where pointers are offsets into the data. */
static void save_bpf(int program)
{
    static struct {
        uint32_t info_size, data_size;
        uint64_t arrays;
        struct bpf_prog_info info;
        uint64_t address, size;
        uint8_t code[512];
    } saved;
    union bpf_attr request = {
        .info = {(uint32_t)program, sizeof saved.info, (uintptr_t)&saved.info}};

    saved.info = (struct bpf_prog_info){.jited_prog_len = sizeof saved.code,
                                        .jited_prog_insns = (uintptr_t)saved.code,
                                        .nr_jited_ksyms = 1,
                                        .jited_ksyms = (uintptr_t)&saved.address,
                                        .nr_jited_func_lens = 1,
                                        .jited_func_lens = (uintptr_t)&saved.size};
    if (syscall(SYS_bpf, BPF_OBJ_GET_INFO_BY_FD, &request, sizeof request) != 0)
        err(1, "cannot read BPF");
    saved.info_size = sizeof saved.info;
    saved.data_size = 16 + sizeof saved.code;
    saved.arrays = 1 << 0 | 1 << 3 | 1 << 4; /* the code, the addresses and the sizes */
    saved.info.jited_ksyms = 0;
    saved.info.jited_func_lens = 8;
    saved.info.jited_prog_insns = 16;
    save("bpf", &saved, sizeof saved);
}

static pid_t start(const char *path, const char *argument, int cpus)
{
    pid_t child = fork();

    if (child != 0)
        return child;
    run_on(cpus);
    execl(path, path, argument, NULL);
    err(1, "%s", path);
}

static void save_jit_files(pid_t pid)
{
    char path[64];

    snprintf(path, sizeof path, "root/tmp/jit-%d.dump", pid);
    save(path, buffer, load(path + strlen("root")));
    snprintf(path, sizeof path, "root/tmp/perf-%d.map", pid);
    save(path, buffer, load(path + strlen("root")));
}

static void record(void)
{
    int events[CPUS], status;
    struct perf_event_mmap_page *rings[CPUS];

    /* Opening these turns static keys on, so it comes before the copy of the code. */
    for (int cpu = 0; cpu < CPUS; cpu++) {
        events[cpu] = open_records(cpu);
        rings[cpu] =
            mmap(NULL, PAGE + RING_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, events[cpu], 0);
    }
    save_kcore();
    save_tasks();
    usleep(100000); /* so that the other CPU is idle */

    MARK(MARKER_RECORD);
    for (int cpu = 0; cpu < CPUS; cpu++)
        ioctl(events[cpu], PERF_EVENT_IOC_ENABLE, 0);
    MARK(MARKER_PERF);

    pid_t workload = start("/bin/workload", NULL, 3);
    int program = run_bpf();

    if (waitpid(workload, &status, 0) < 0 || status != 0)
        errx(1, "the workload failed");
    MARK(MARKER_PERF);

    save_bpf(program);
    save_jit_files(workload);
    for (int cpu = 0; cpu < CPUS; cpu++) {
        memcpy(buffer, (char *)rings[cpu] + PAGE, rings[cpu]->data_head);
        save(cpu ? "records.1" : "records", buffer, rings[cpu]->data_head);
    }
}

int main(void)
{
    mount("proc", "/proc", "proc", 0, NULL);
    mount("sysfs", "/sys", "sysfs", 0, NULL);
    mount("devtmpfs", "/dev", "devtmpfs", 0, NULL);
    run_on(1);
    load_module("/lib/modules/zsmalloc.ko");
    load_module("/lib/modules/zram.ko");
    set("/sys/block/zram0/disksize", "1M");
    set("/proc/sys/kernel/sched_schedstats", "1"); /* a static key that vmlinux has off */

    const Elf64_Ehdr *vdso = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);

    save("vdso", vdso, vdso->e_shoff + vdso->e_shnum * sizeof(Elf64_Shdr));
    record();

    /* The other CPU is busy in a program when the kernel crashes. */
    start("/bin/sort-a64", "100000", 2);
    usleep(20000);
    set("/proc/sysrq-trigger", "c");
}
