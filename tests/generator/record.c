/* Starts QEMU so that the same program and arguments give the same run every time. */
#include "record.h"

#include "run_format.h"
#include "support.h"

#include <elf.h>
#include <err.h>
#include <stdlib.h>
#include <string.h>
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

static const char *plugin_option(const struct options *options)
{
    struct bytes text = {0};

    put_escaped(&text, PLUGIN_PATH);
    put_setting(&text, options->data ? ",data=on,output=" : ",output=", options->output);
    return terminated(&text);
}

void record_run(const struct options *options)
{
    if (options->operand_count == 0)
        usage();

    bool aarch64 = is_aarch64(options->operands[0]);
    const char *sysroot = aarch64 ? "/usr/aarch64-linux-gnu" : "/usr/arm-linux-gnueabihf";
    const char *const qemu[] = {
        aarch64 ? "qemu-aarch64" : "qemu-arm",
        "-cpu",
        aarch64 ? "cortex-a53" : "cortex-a15",
        "-seed",
        "1",
        "-L",
        options->sysroot ? options->sysroot : sysroot,
        "-plugin",
        plugin_option(options),
    };
    struct bytes words = {0};

    put_bytes(&words, qemu, sizeof qemu);
    for (unsigned i = 0; i < options->operand_count; i++)
        put_word(&words, options->operands[i]);
    put_word(&words, NULL);
    if (!freopen("/dev/null", "w", stdout))
        err(1, "/dev/null");
    execvpe(qemu[0], (char **)words.data, (char *[]){NULL});
    err(1, "%s (Debian package qemu-user)", qemu[0]);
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
