/* cw-generate: makes CoreSight trace whose right decoding is known. See docs/generator.md. */
#include "cortex_m/firmware.h"
#include "linux/recording.h"
#include "perf.h"
#include "record.h"
#include "snapshot.h"
#include "stimulus.h"

#include <string.h>

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(const struct options *options);
    } commands[] = {
        {"record", record_run},           {"snapshot", write_snapshot},
        {"perf", write_perf_data},        {"record-firmware", record_firmware},
        {"firmware", write_firmware},     {"stimulus", write_stimulus},
        {"linux", write_linux_recording}, {"linux-crash", write_linux_crash},
    };

    for (size_t i = 0; argc > 1 && i < COUNT_OF(commands); i++) {
        if (strcmp(argv[1], commands[i].name) == 0) {
            struct options options = options_parse(argc - 1, argv + 1);

            commands[i].run(&options);
            return 0;
        }
    }
    usage();
}
