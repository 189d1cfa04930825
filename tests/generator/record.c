/* Starts QEMU so that the same program and arguments give the same run every time. */
#include "record.h"

#include "run_format.h"
#include "support.h"

#include <elf.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static bool is_aarch64(const char *path)
{
    FILE *file = fopen(path, "rb");
    Elf32_Ehdr header; /* the machine is at the same place in both classes */

    if (!file)
        err(1, "%s", path);
    if (fread(&header, sizeof header, 1, file) != 1 ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
        (header.e_machine != EM_AARCH64 && header.e_machine != EM_ARM))
        errx(1, "%s is not an Arm program", path);
    fclose(file);
    return header.e_machine == EM_AARCH64;
}

static void put_word(struct bytes *words, const char *word)
{
    put_bytes(words, &word, sizeof word);
}

/* In QEMU's options a comma that is meant as text is doubled. */
static void put_escaped(struct bytes *text, const char *value)
{
    for (; *value; value++) {
        put_byte(text, (unsigned char)*value);
        if (*value == ',')
            put_byte(text, ',');
    }
}

static void put_setting(struct bytes *text, const char *name, const char *value)
{
    put_bytes(text, name, strlen(name));
    put_escaped(text, value);
}

static const char *terminated(struct bytes *text)
{
    put_byte(text, 0);
    return (const char *)text->data;
}

/* A C library reads its program's path as it starts, so the run would depend on where the program
 * was built. It runs as a copy whose path always has the same length. */
static void copy_program(const char *program, char *path)
{
    int from = open(program, O_RDONLY), to = mkstemp(path);
    ssize_t count = from < 0 || to < 0 ? -1 : 1;

    while (count > 0)
        count = sendfile(to, from, NULL, 1 << 30);
    if (count < 0 || fchmod(to, 0700) != 0 || close(to) != 0 || close(from) != 0)
        err(1, "copying %s", program);
}

static const char *plugin_option(const struct options *options, const char *copy)
{
    struct bytes text = {0};

    put_escaped(&text, PLUGIN_PATH);
    put_setting(&text, options->data ? ",data=on,output=" : ",output=", options->output);
    if (copy) {
        put_setting(&text, ",copy=", realpath(copy, NULL));
        put_setting(&text, ",original=", realpath(options->operands[0], NULL));
    }
    return terminated(&text);
}

void record_run(const struct options *options)
{
    if (options->operand_count == 0)
        usage();

    bool aarch64 = is_aarch64(options->operands[0]);
    const char *sysroot = aarch64 ? "/usr/aarch64-linux-gnu" : "/usr/arm-linux-gnueabihf";
    /* A program in a sysroot of its own may look for files beside itself. */
    char *copy = options->sysroot ? NULL : (char[]){"/tmp/cw-XXXXXX"};

    if (copy)
        copy_program(options->operands[0], copy);

    const char *const qemu[] = {
        aarch64 ? "qemu-aarch64" : "qemu-arm",
        "-cpu",
        aarch64 ? "cortex-a53" : "cortex-a15",
        "-seed",
        "1",
        "-L",
        options->sysroot ? options->sysroot : sysroot,
        "-plugin",
        plugin_option(options, copy),
        "-0",
        copy ? "program" : options->operands[0],
        copy ?: options->operands[0],
    };
    struct bytes words = {0};

    put_bytes(&words, qemu, sizeof qemu);
    for (unsigned i = 1; i < options->operand_count; i++)
        put_word(&words, options->operands[i]);
    put_word(&words, NULL);
    if (!freopen("/dev/null", "w", stdout))
        err(1, "/dev/null");

    pid_t child;
    int status = 0;

    errno = posix_spawnp(&child, qemu[0], NULL, NULL, (char **)words.data, (char *[]){NULL});
    if (errno || waitpid(child, &status, 0) < 0) {
        warn("%s (Debian package qemu-user)", qemu[0]);
        status = W_EXITCODE(1, 0);
    }
    if (copy)
        unlink(copy);
    _exit(WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
}

/* With one instruction to a block, the plugin sees the registers before each. Under -icount time
 * is a count of instructions, so the interrupts come at the same ones in every run. */
void record_firmware(const struct options *options)
{
    static const char *const qemu[] = {
        "qemu-system-arm", "-machine",    "mps2-an385", "-nodefaults",       "-display", "none",
        "-semihosting",    "-singlestep", "-icount",    "shift=6,sleep=off",
    };
    struct bytes words = {0}, plugin = {0};

    _Static_assert(RUN_ICOUNT_SHIFT == 6, "as on the command line");
    if (options->operand_count == 0)
        usage();
    put_bytes(&words, qemu, sizeof qemu);
    put_escaped(&plugin, PLUGIN_PATH);
    put_setting(&plugin, ",data=on,cortex-m=on,output=", options->output);
    for (unsigned i = 0; i < options->operand_count; i++) {
        const char *path = realpath(options->operands[i], NULL);
        struct bytes loader = {0};

        if (!path)
            err(1, "%s", options->operands[i]);
        put_setting(&loader, "loader,file=", path);
        put_word(&words, "-device");
        put_word(&words, terminated(&loader));
        put_setting(&plugin, ",elf=", path);
    }
    put_word(&words, "-plugin");
    put_word(&words, terminated(&plugin));
    put_word(&words, NULL);
    execvp(qemu[0], (char **)words.data);
    err(1, "%s (Debian package qemu-system-arm)", qemu[0]);
}
