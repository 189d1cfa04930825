#include "reader/link_findings.h"

#include "capture/builder.h"

static bool is_garbled(const struct explanation *explanation)
{
    const cw_totals *sum = &explanation->sum;
    uint64_t lost = sum->losses[CW_GAP_BAD_PACKET].bytes + sum->losses[CW_GAP_NO_SYNC].bytes;
    return !sum->instructions && (!sum->packets || lost > sum->bytes / 32);
}

static void explain_end(struct explanation *explanation, const struct file *file)
{
    if (file->end_error)
        explain(explanation, "The connection to %s broke: %s.", file->path,
                strerror(file->end_error));
    else if (file->is_connection)
        explain(explanation, "The server at %s closed the connection.", file->path);
    else
        explain(explanation, "%s was cut short, as when a capture starts again.", file->path);
    conclude(explanation, "disconnected",
             "The result covers what came until then. Run the command again for more.");
}

void explain_link(struct explanation *explanation)
{
    const cw_capture *capture = explanation->capture;
    for (size_t i = 0; i < capture->files.count; i++) {
        const struct file *file = capture->files.items[i];
        if (capture->files.count == 1 && is_garbled(explanation) &&
            serial_seems_too_fast(file->ahead.items, file->ahead.count)) {
            explain(explanation, "The bytes of %s " TOO_FAST_CAUSE ".", file->path);
            conclude(explanation, "baud-rate", BAUD_ADVICE);
        }
        if (file->ended && (file->is_connection || file->is_followed || file->end_error))
            explain_end(explanation, file);
    }
}
