#include "listing/parallel_writer.h"

#include <pthread.h>

#include "common/process.h"

enum {
    THREAD_LIMIT = 8,        /* by then, the reading and the writing take all the time */
    BATCH = 8192,            /* items: enough to repay waking a thread, and still in the cache */
    SLICE = 256,             /* items between looks at how much text there is */
    SHORT_LISTING = 1 << 17, /* items that are not worth starting threads for */
    TEXT_LIMIT = 4 << 20,
};

struct parallel_writer {
    const struct listing_format *work;
    struct input *input;

    pthread_mutex_t reading; /* guards the input and the next two */
    uint64_t batches_read;
    bool ended;

    pthread_mutex_t writing;
    pthread_cond_t written;
    uint64_t batches_written;
};

struct writer_thread {
    struct parallel_writer *writer;
    void *formatter;
    char *items;
    struct text text;
    pthread_t thread;
};

static void worker_begin(struct writer_thread *worker, struct parallel_writer *writer)
{
    worker->writer = writer;
    worker->formatter = writer->work->new_formatter(writer->input);
    worker->items = must(calloc(BATCH, writer->work->item_size));
}

static void worker_end(struct writer_thread *worker)
{
    worker->writer->work->free_formatter(worker->formatter);
    free(worker->items);
    text_free(&worker->text);
}

static size_t take_batch(struct writer_thread *worker, uint64_t *number)
{
    struct parallel_writer *writer = worker->writer;
    size_t size = writer->work->item_size, count = 0;
    pthread_mutex_lock(&writer->reading);
    while (!writer->ended && BATCH - count >= SLICE) {
        size_t got = writer->work->read(writer->input, worker->items + count * size, BATCH - count);
        writer->ended = !got;
        count += got;
    }
    *number = writer->batches_read++;
    pthread_mutex_unlock(&writer->reading);
    return count;
}

static void write_in_turn(struct writer_thread *worker, uint64_t number, bool ends_batch)
{
    struct parallel_writer *writer = worker->writer;
    pthread_mutex_lock(&writer->writing);
    while (writer->batches_written != number)
        pthread_cond_wait(&writer->written, &writer->writing);
    output_write(writer->input->output, worker->text.bytes, worker->text.size);
    worker->text.size = 0;
    writer->batches_written += ends_batch;
    pthread_cond_broadcast(&writer->written);
    pthread_mutex_unlock(&writer->writing);
}

/* False at the end of the input. */
static bool run_batch(struct writer_thread *worker)
{
    const struct listing_format *work = worker->writer->work;
    uint64_t number;
    size_t count = take_batch(worker, &number);
    for (size_t done = 0; done < count; done += SLICE) {
        work->format(worker->formatter, worker->items + done * work->item_size,
                     count - done < SLICE ? count - done : SLICE, &worker->text);
        if (worker->text.size > TEXT_LIMIT)
            write_in_turn(worker, number, false);
    }
    write_in_turn(worker, number, true);
    return count;
}

static void *run_batches(void *worker)
{
    while (run_batch(worker))
        continue;
    return NULL;
}

/* Shows what has been read before more is waited for. False if the input ends within `most` items.
 */
static bool run_alone(struct writer_thread *worker, uint64_t most)
{
    struct parallel_writer *writer = worker->writer;
    for (uint64_t done = 0, count; done < most; done += count) {
        if (!(count = writer->work->read(writer->input, worker->items, 2 * SLICE)))
            return false;
        writer->work->format(worker->formatter, worker->items, count, &writer->input->output->text);
    }
    return true;
}

void write_in_parallel(const struct listing_format *work, struct input *input)
{
    struct parallel_writer writer = {work, input, PTHREAD_MUTEX_INITIALIZER,
                                     .writing = PTHREAD_MUTEX_INITIALIZER,
                                     .written = PTHREAD_COND_INITIALIZER};
    struct writer_thread workers[THREAD_LIMIT] = {0};
    unsigned wanted = input->options->threads, count = 1;
    worker_begin(&workers[0], &writer);
    bool alone = wanted < 2 || input->live || input->output->terminal;
    if (run_alone(&workers[0], alone ? UINT64_MAX : SHORT_LISTING)) {
        for (; count < wanted && count < THREAD_LIMIT; count++) {
            worker_begin(&workers[count], &writer);
            if (pthread_create(&workers[count].thread, NULL, run_batches, &workers[count])) {
                worker_end(&workers[count]);
                break;
            }
        }
        run_batches(&workers[0]);
    }
    for (unsigned i = 0; i < count; i++) {
        if (i)
            pthread_join(workers[i].thread, NULL);
        worker_end(&workers[i]);
    }
}
