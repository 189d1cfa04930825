/* What the traced system does: threads, signals, fork, exec, a JIT and I/O through two modules. */
#include <elf.h>
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    PAGE = 4096,
    THREADS = 3,
    ROUNDS = 40,
    ARCH_TIMESTAMP = 1, /* the generated trace's counter is CLOCK_MONOTONIC */
};

#define STEP __attribute__((noinline)) static

static pthread_barrier_t barrier;
static volatile sig_atomic_t signals;
static char *volatile guarded;

static int compare(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

static void *sort_in_rounds(void *seed)
{
    unsigned state = (unsigned)(uintptr_t)seed;
    int numbers[200];

    for (int round = 0; round < ROUNDS; round++) {
        for (size_t i = 0; i < 200; i++)
            numbers[i] = rand_r(&state) % 1000;
        qsort(numbers, 200, sizeof *numbers, compare);
        __asm__ volatile("yield"); /* QEMU then runs the other CPU */
        pthread_barrier_wait(&barrier);
    }
    return NULL;
}

STEP void run_threads(void)
{
    pthread_t threads[THREADS];

    pthread_barrier_init(&barrier, NULL, THREADS);
    for (uintptr_t i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, sort_in_rounds, (void *)i);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

static void on_signal(int number)
{
    signals++;
    if (number == SIGSEGV)
        mprotect(guarded, PAGE, PROT_READ | PROT_WRITE);
}

/* One comes at a system call, one at a fault, and several at whatever instruction is running. */
STEP void take_signals(void)
{
    signal(SIGUSR1, on_signal);
    signal(SIGSEGV, on_signal);
    signal(SIGALRM, on_signal);
    raise(SIGUSR1);
    guarded = mmap(NULL, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *(volatile char *)guarded = 1;
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 500}, {0, 500}}, NULL);
    for (char text[32]; signals < 8;)
        snprintf(text, sizeof text, "%f", signals / 7.0);
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
}

static uint64_t now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * UINT64_C(1000000000) + time.tv_nsec;
}

/* Linux, tools/perf/Documentation/jitdump-specification.txt. Mapping the file tells perf of it. */
static FILE *create_jitdump(void)
{
    char path[64];
    struct {
        uint32_t magic, version, size, machine, padding, pid;
        uint64_t time, flags;
    } header = {0x4a695444, 1, sizeof header, EM_AARCH64, 0, getpid(), now(), ARCH_TIMESTAMP};

    snprintf(path, sizeof path, "/tmp/jit-%d.dump", getpid());

    FILE *file = fopen(path, "w+");

    fwrite(&header, sizeof header, 1, file);
    mmap(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(file), 0);
    return file;
}

static void announce(FILE *dump, FILE *map, const uint32_t *code, size_t size, uint64_t index)
{
    char name[16] = "";
    struct {
        uint32_t kind, size;
        uint64_t time;
        uint32_t pid, tid;
        uint64_t address, code_address, code_size, index;
    } load = {0, 0, now(), getpid(), gettid(), (uintptr_t)code, (uintptr_t)code, size, index};
    size_t name_size = (size_t)snprintf(name, sizeof name, "method_%d", (int)index) + 1;

    load.size = (uint32_t)(sizeof load + name_size + size);
    fwrite(&load, sizeof load, 1, dump);
    fwrite(name, name_size, 1, dump);
    fwrite(code, size, 1, dump);
    fflush(dump);
    fprintf(map, "%lx %zx %s\n", (unsigned long)code, size, name);
}

/* Twelve loops of different lengths take turns at four addresses. */
STEP void run_generated_code(void)
{
    char path[64];
    uint32_t *page =
        mmap(NULL, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());

    FILE *dump = create_jitdump(), *map = fopen(path, "w");

    for (uint32_t index = 0; index < 12; index++) {
        uint32_t *code = page + 64 * (index % 4), count = 0;

        while (count <= index)
            code[count++] = 0x91000421;                     /* add x1, x1, #1 */
        code[count++] = 0xf1000400;                         /* subs x0, x0, #1 */
        code[count] = 0x54000001 | (-count & 0x7ffff) << 5; /* b.ne to the start */
        code[++count] = 0xd65f03c0;                         /* ret */
        __builtin___clear_cache((char *)code, (char *)(code + ++count));
        announce(dump, map, code, 4 * count, index);
        ((void (*)(uint64_t))code)(1000);
    }
    fclose(dump);
    fclose(map);
}

STEP void use_compressed_disk(void)
{
    static char block[PAGE] __attribute__((aligned(PAGE)));
    int disk = open("/dev/zram0", O_RDWR | O_DIRECT);

    for (int i = 0; i < 32; i++) {
        snprintf(block + 64 * i, 64, "line %d", i);
        if (pwrite(disk, block, PAGE, i % 8 * PAGE) != PAGE || pread(disk, block, PAGE, 0) != PAGE)
            err(1, "/dev/zram0");
    }
    close(disk);
}

STEP void start_program(const char *path)
{
    if (fork() != 0)
        return;
    dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
    execl(path, path, "2", NULL);
    err(1, "%s", path);
}

int main(void)
{
    start_program("/bin/sort-a64");
    start_program("/bin/library-pie-a64");
    if (fork() == 0) {
        use_compressed_disk();
        return 0;
    }
    run_threads();
    take_signals();
    run_generated_code();

    int status = 0;

    while (status == 0 && wait(&status) > 0)
        continue;
    return status != 0;
}
