/* Prints how many instructions each function ran, and how often it was called.
 *
 *     profile thermostat/trace.bin thermostat/thermostat.elf */
#include <inttypes.h>
#include <stdio.h>

#include <corewalk/corewalk.h>

static cw_status gather(cw_profile *profile, const cw_capture *capture)
{
    /* The profile picks the fastest mode that gives what it needs. */
    cw_decoder_options options = {.mode = cw_profile_mode(profile), .threads = 4};
    cw_decoder *decoder;
    cw_status status = cw_decoder_new(capture, &options, &decoder);

    cw_event events[256];
    size_t count;
    while (status == CW_OK && (status = cw_decoder_read(decoder, events, 256, &count)) == CW_OK &&
           count)
        status = cw_profile_add(profile, capture, events, count);
    cw_decoder_free(decoder);

    bool needs_capture; /* of use only to a program that frees captures before the profile */
    return status == CW_OK ? cw_profile_end_capture(profile, &needs_capture) : status;
}

static cw_status print_profile(const cw_capture *capture)
{
    cw_profile *profile;
    cw_status status = cw_profile_new(CW_PROFILE_FLAT, &profile);
    if (status != CW_OK)
        return status;

    const cw_profile_row *rows;
    size_t count;
    if ((status = gather(profile, capture)) == CW_OK &&
        (status = cw_profile_functions(profile, &rows, &count)) == CW_OK)
        for (size_t i = 0; i < count; i++)
            printf("%12" PRIu64 " %8" PRIu64 " %s\n", rows[i].self.instructions, rows[i].calls,
                   rows[i].routine.name);
    cw_profile_free(profile);
    return status;
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fputs("usage: profile INPUT ELF\n", stderr);
        return 2;
    }
    cw_capture *capture = cw_capture_new();
    if (!capture)
        return 1;

    cw_status status;
    if ((status = cw_capture_add_image(capture, argv[2], CW_NO_ADDRESS)) != CW_OK ||
        (status = cw_capture_open(capture, argv[1])) != CW_OK)
        fprintf(stderr, "%s\n", cw_capture_error(capture));
    else if ((status = print_profile(capture)) != CW_OK)
        fprintf(stderr, "%s\n", cw_status_name(status));
    cw_capture_free(capture);
    return status != CW_OK;
}
