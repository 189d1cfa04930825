/* Makes the capture's buffers of a dump whose order is known. */
#include "capture/ring/ring.h"

/* A stretch may run over the end of the file to its start. */
static cw_status add_stretch(const struct ring_dump *dump, const struct ring *ring, uint64_t from,
                             uint64_t to, const char *loss_before)
{
    struct file *file = dump->file;
    uint64_t offset = file->size ? (ring->oldest + from) % file->size : 0;
    uint64_t size = MIN(to - from, file->size - offset);
    cw_status status = capture_add_buffer(dump->capture, dump->buffer, loss_before);
    if (status == CW_OK)
        status = capture_extend_buffer(dump->capture, (struct extent){file, offset, size, offset});
    if (status == CW_OK && from + size < to)
        status =
            capture_extend_buffer(dump->capture, (struct extent){file, 0, to - from - size, 0});
    return status;
}

/* The first cut within a stretch, or its end. */
static uint64_t next_cut(const struct ring_dump *dump, const struct ring *ring, uint64_t from,
                         uint64_t to)
{
    for (size_t i = 0; i < ring->cut_count; i++) {
        uint64_t cut = (ring->cuts[i] + dump->file->size - ring->oldest) % dump->file->size;
        to = cut > from ? MIN(to, cut) : to;
    }
    return to;
}

cw_status ring_add_buffers(const struct ring_dump *dump, const struct ring *ring,
                           const struct stretch *pieces, size_t piece_count)
{
    cw_status status = CW_OK;
    for (size_t i = 0; i < piece_count && (!i || pieces[i].position < ring->size); i++) {
        const char *loss = i ? "the frames change phase" : NULL;
        uint64_t from = MIN(pieces[i].position, ring->size);
        uint64_t end = MIN(from + pieces[i].size, ring->size);
        do {
            uint64_t to = next_cut(dump, ring, from, end);
            status = status ? status : add_stretch(dump, ring, from, to, loss);
            loss = "one capture ends, and what follows is of another";
            from = to;
        } while (from < end);
    }
    if (status == CW_OK && ring->order == RING_BRACKETED)
        status = add_stretch(dump, ring, ring->size, ring->size,
                             "the newest trace cannot be told from the oldest");
    return status;
}
