#include "lister/output.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdlib.h>

bool output_open(struct lister_output *output, const struct lister_options *options)
{
    output->next = output->text;
    if (options->to_stdout)
        output->files[output->file_count++] = stdout;
    if (options->to_stderr)
        output->files[output->file_count++] = stderr;
    output->shows_on_terminal = output->file_count;
    if (!options->to_file)
        return true;

    FILE *log = fopen(options->log_name, "a");
    if (log)
        output->files[output->file_count++] = log;
    else
        fprintf(stderr,
                "Trace Packet Lister : Error: cannot write %s: %m. -logstdout needs no file.\n",
                options->log_name);
    return log;
}

static void fail(struct lister_output *output)
{
    if (!output->failed)
        perror("Trace Packet Lister : Error: cannot write the listing");
    output->failed = true;
}

void output_flush(struct lister_output *output)
{
    size_t size = output->next - output->text;
    for (size_t i = 0; i < output->file_count; i++)
        if (fwrite(output->text, 1, size, output->files[i]) != size)
            fail(output);
    output->next = output->text;
}

bool output_close(struct lister_output *output)
{
    output_flush(output);
    for (size_t i = 0; i < output->file_count; i++) {
        FILE *file = output->files[i];
        if ((file == stdout || file == stderr ? fflush(file) : fclose(file)) != 0)
            fail(output);
    }
    return !output->failed;
}

void output_say(struct lister_output *output, const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0) {
        fail(output);
        return;
    }
    for (const char *at = text; *at; at++) {
        *output_room(output) = iscntrl((unsigned char)*at) && !strchr("\t\n", *at) ? '?' : *at;
        output->next++;
    }
    free(text);
}
