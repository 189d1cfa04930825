#include "reader/crew.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

#include "capture/verify/verify.h"
#include "pipeline/checkpoint.h"

enum {
    THREAD_LIMIT = 64,
    CUT_ALIGNMENT = 512, /* suits frames and DSTREAM's blocks */
    /* Counts are few, so their jobs can be long; a byte of ordered trace makes several events. */
    SHORTEST_COUNT_JOB = 1 << 20,
    LONGEST_COUNT_JOB = 16 << 20,
    EVENT_JOB = 128 << 10,
    FIRST_WARM_UP = 16 << 10, /* a few of the usual sync periods */
    EVENT_BUDGET = 1 << 18,
    BATCH = 4096,
};

struct job {
    struct place from, end;
    uint64_t size, warm_up;
    struct reader *reader;
    struct checkpoint *checkpoint; /* NULL if it starts with a buffer */
    ARRAY(cw_event) events;
    size_t taken;
    cw_status status;
    bool done;
};

struct worker {
    struct crew *crew;
    struct atlas *atlas;
    pthread_t thread;
};

struct crew {
    struct stage stage;
    const cw_capture *capture;
    struct atlas *atlas;
    uint64_t job_size, warm_up;
    struct place unplanned;

    struct worker workers[THREAD_LIMIT];
    unsigned worker_count;
    struct job *jobs; /* a ring */
    size_t job_count;

    pthread_mutex_t lock; /* guards the next five, and each job's `done` */
    pthread_cond_t changed;
    uint64_t planned, started, retired;
    bool quitting;

    struct reader *truth; /* has the state that a single pass would */
    struct job *current;
    bool stopped;
    struct ledger ledger;
    uint64_t progress, joins;
};

/* Reads into the job's memory until the reader is done or `budget` events are there. */
static cw_status store(struct job *job, size_t budget)
{
    cw_status status = CW_OK;
    while (status == CW_OK && !reader_done(job->reader) && job->events.count < budget) {
        if (!ARRAY_RESERVE(job->events, job->events.count + BATCH))
            return CW_ERROR_MEMORY;
        size_t count;
        status = reader_read(job->reader, job->events.items + job->events.count, BATCH, &count);
        job->events.count += count;
    }
    return status;
}

static cw_status warm_up(struct job *job)
{
    struct place early = {job->from.buffer, job->from.position - job->warm_up};
    reader_seek(job->reader, early, job->from);
    cw_status status = CW_OK;
    while (status == CW_OK && !reader_done(job->reader)) {
        status = store(job, 1);
        job->events.count = 0;
    }
    if (status != CW_OK)
        return status;
    job->checkpoint = checkpoint_take(job->reader->pipeline);
    return job->checkpoint ? CW_OK : CW_ERROR_MEMORY;
}

/* A job that stops short must not leave its counts in the worker's atlas. */
static cw_status store_counts(struct job *job, struct atlas *atlas)
{
    for (bool released = false; !released;) {
        if (!ARRAY_RESERVE(job->events, job->events.count + BATCH))
            return CW_ERROR_MEMORY;
        cw_event *start = job->events.items + job->events.count;
        struct sink sink = {start, start + BATCH, start, .end = start + BATCH};
        released = atlas_release(atlas, &sink);
        job->events.count += sink.next - start;
    }
    return CW_OK;
}

static cw_status run(struct job *job, struct atlas *atlas)
{
    reader_seek(job->reader, job->from, job->from);
    pipeline_adopt(job->reader->pipeline, atlas);
    cw_status status = job->from.position ? warm_up(job) : CW_OK;
    ledger_clear(pipeline_ledger(job->reader->pipeline));
    reader_extend(job->reader, job->end);
    if (status == CW_OK)
        status = store(job, EVENT_BUDGET);
    if (status == CW_OK && atlas->counts && !reader_done(job->reader))
        status = store_counts(job, atlas);
    return status;
}

static void *work(void *argument)
{
    struct worker *worker = argument;
    struct crew *crew = worker->crew;
    pthread_mutex_lock(&crew->lock);
    while (!crew->quitting) {
        if (crew->started == crew->planned) {
            pthread_cond_wait(&crew->changed, &crew->lock);
            continue;
        }
        struct job *job = &crew->jobs[crew->started++ % crew->job_count];
        pthread_mutex_unlock(&crew->lock);
        job->status = run(job, worker->atlas);
        pthread_mutex_lock(&crew->lock);
        job->done = true;
        pthread_cond_broadcast(&crew->changed);
    }
    pthread_mutex_unlock(&crew->lock);
    return NULL;
}

/* Cuts the next job off what is unplanned. A buffer is cut only if much of it is left over. */
static void cut(struct crew *crew, struct job *job)
{
    struct place *at = &crew->unplanned;
    job->from = *at;
    job->warm_up = MIN(crew->warm_up, at->position);
    for (job->size = 0;
         job->size < crew->job_size && at->buffer < cw_capture_buffer_count(crew->capture);) {
        uint64_t left = cw_capture_buffer(crew->capture, at->buffer)->size - at->position;
        if (left > crew->job_size + crew->job_size / 2) {
            at->position += crew->job_size;
            job->size += crew->job_size;
        } else {
            *at = (struct place){at->buffer + 1, 0};
            job->size += left;
        }
    }
    job->end = *at;
}

static void plan(struct crew *crew)
{
    pthread_mutex_lock(&crew->lock);
    while (crew->planned - crew->retired < crew->job_count &&
           crew->unplanned.buffer < cw_capture_buffer_count(crew->capture)) {
        struct job *job = &crew->jobs[crew->planned++ % crew->job_count];
        checkpoint_free(job->checkpoint);
        job->checkpoint = NULL;
        job->events.count = job->taken = 0;
        job->done = false;
        cut(crew, job);
    }
    pthread_cond_broadcast(&crew->changed);
    pthread_mutex_unlock(&crew->lock);
}

/* 0 if the capture can only be read in order. */
static uint64_t seekable_size(const cw_capture *capture)
{
    uint64_t total = 0;
    for (size_t i = 0; i < cw_capture_buffer_count(capture); i++) {
        uint64_t size = cw_capture_buffer(capture, i)->size;
        if (size == UINT64_MAX || capture_is_described(capture))
            return 0;
        total += size;
    }
    return total;
}

static uint64_t choose_job_size(uint64_t total, bool counts, unsigned threads)
{
    if (!counts)
        return EVENT_JOB;
    /* Equal jobs, as many for each thread, so that all finish together. */
    uint64_t rounds = MAX(total / threads / LONGEST_COUNT_JOB + 1, 4);
    uint64_t size = MAX(total / threads / rounds, SHORTEST_COUNT_JOB);
    return size - size % CUT_ALIGNMENT;
}

static void hire(struct crew *crew, cw_decode_mode mode, unsigned threads)
{
    /* The caller's handlers are for the caller's threads. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    for (; crew->worker_count < threads; crew->worker_count++) {
        struct worker *worker = &crew->workers[crew->worker_count];
        worker->crew = crew;
        worker->atlas = atlas_new(crew->atlas->provider, mode);
        if (!worker->atlas || pthread_create(&worker->thread, NULL, work, worker)) {
            atlas_free(worker->atlas);
            break;
        }
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static void dismiss(struct stage *stage)
{
    struct crew *crew = (struct crew *)stage;
    pthread_mutex_lock(&crew->lock);
    crew->quitting = true;
    pthread_cond_broadcast(&crew->changed);
    pthread_mutex_unlock(&crew->lock);
    for (unsigned i = 0; i < crew->worker_count; i++) {
        pthread_join(crew->workers[i].thread, NULL);
        atlas_free(crew->workers[i].atlas);
    }
    for (size_t i = 0; i < crew->job_count; i++) {
        reader_free(crew->jobs[i].reader);
        checkpoint_free(crew->jobs[i].checkpoint);
        free(crew->jobs[i].events.items);
    }
    reader_free(crew->truth);
    ledger_free(&crew->ledger);
    free(crew->jobs);
    free(crew);
}

/* Makes the next job the current one, with `truth` where its stored events end. */
static cw_status take_job(struct crew *crew)
{
    struct job *job = &crew->jobs[crew->retired % crew->job_count];
    pthread_mutex_lock(&crew->lock);
    while (!job->done)
        pthread_cond_wait(&crew->changed, &crew->lock);
    pthread_mutex_unlock(&crew->lock);
    if (job->status != CW_OK)
        return job->status;

    crew->current = job;
    struct reader *before = crew->truth;
    if (job->checkpoint &&
        !checkpoint_join(job->checkpoint, job->reader->pipeline, before->pipeline)) {
        job->events.count = 0;
        reader_extend(before, job->end);
        crew->warm_up = MIN(crew->warm_up * 2, crew->job_size);
        return CW_OK;
    }
    crew->joins += job->checkpoint != NULL;
    crew->truth = job->reader;
    job->reader = before;
    pipeline_adopt(crew->truth->pipeline, crew->atlas);
    return CW_OK;
}

static cw_status retire_job(struct crew *crew)
{
    struct ledger *ledger = pipeline_ledger(crew->truth->pipeline);
    bool merged = ledger_merge(&crew->ledger, ledger);
    ledger_clear(ledger);
    crew->progress += crew->current->size;
    crew->current = NULL;
    crew->retired++;
    if (!crew->stopped)
        plan(crew);
    return merged ? CW_OK : CW_ERROR_MEMORY;
}

static cw_status read_jobs(struct stage *stage, cw_event *events, size_t capacity, size_t *count)
{
    struct crew *crew = (struct crew *)stage;
    cw_status status = CW_OK;
    for (*count = 0; status == CW_OK && !*count;) {
        struct job *job = crew->current;
        if (!job && (crew->stopped || crew->retired == crew->planned))
            break;
        if (!job) {
            status = take_job(crew);
        } else if (job->taken < job->events.count) {
            *count = MIN(capacity, job->events.count - job->taken);
            memcpy(events, job->events.items + job->taken, *count * sizeof *events);
            job->taken += *count;
        } else if (!reader_done(crew->truth)) {
            status = reader_read(crew->truth, events, capacity, count);
        } else {
            status = retire_job(crew);
        }
    }
    return status;
}

/* Ends the capture within the job being read. */
static void stop(struct stage *stage)
{
    struct crew *crew = (struct crew *)stage;
    crew->stopped = true;
    if (crew->current)
        reader_stop(crew->truth);
}

static struct ledger *ledger_of(struct stage *stage)
{
    return &((struct crew *)stage)->ledger;
}

static uint64_t progress_of(const struct stage *stage)
{
    return ((const struct crew *)stage)->progress;
}

static bool is_contradicted(struct stage *stage)
{
    struct crew *crew = (struct crew *)stage;
    return count_contradictions(crew->capture, &crew->ledger) ||
           count_contradictions(crew->capture, pipeline_ledger(crew->truth->pipeline));
}

uint64_t crew_joins(const struct stage *stage)
{
    return ((const struct crew *)stage)->joins;
}

/* Storing an event for another core costs more than making it, unless the trace is slow to read. */
static bool is_slow(const cw_source *source)
{
    bool is_etm4 = source->protocol == CW_PROTOCOL_ETM4 || source->protocol == CW_PROTOCOL_ETE;
    return is_etm4 ? source->registers[CW_TRCIDR8] : source->protocol == CW_PROTOCOL_STM;
}

static bool gains_by_threads(const cw_capture *capture, bool makes_few_events)
{
    for (size_t i = 0; i < cw_capture_source_count(capture); i++) {
        const cw_source *source = cw_capture_source(capture, i);
        /* An ITM's time is a sum from the start of its trace, which no job can begin with. */
        if (capture_selects(capture, i) && source->protocol != CW_PROTOCOL_ITM &&
            (makes_few_events || is_slow(source)))
            return true;
    }
    return false;
}

struct stage *crew_new(const cw_capture *capture, struct atlas *atlas, cw_decode_mode mode,
                       unsigned threads, uint64_t job_size)
{
    static const struct stage_kind kind = {read_jobs,   stop,    ledger_of,
                                           progress_of, dismiss, is_contradicted};
    if (threads < 2 || !gains_by_threads(capture, atlas->counts || job_size))
        return NULL;
    uint64_t total = seekable_size(capture);
    job_size = job_size ? job_size : choose_job_size(total, atlas->counts, threads);
    threads = (unsigned)MIN(MIN(threads, THREAD_LIMIT), total / job_size);
    struct crew *crew = threads < 2 ? NULL : malloc(sizeof *crew);
    if (!crew)
        return NULL;

    *crew = (struct crew){
        .stage = {&kind},
        .capture = capture,
        .atlas = atlas,
        .job_size = job_size,
        .warm_up = MIN(FIRST_WARM_UP * (atlas->counts ? 4 : 1), job_size),
        .jobs = calloc(threads + 2, sizeof *crew->jobs),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
        .truth = reader_new(capture, atlas),
    };
    while (crew->jobs && crew->job_count < threads + 2 &&
           (crew->jobs[crew->job_count].reader = reader_new(capture, atlas)))
        crew->job_count++;
    if (crew->truth && crew->job_count)
        hire(crew, mode, threads);
    if (!crew->worker_count) {
        dismiss(&crew->stage);
        return NULL;
    }
    plan(crew);
    return &crew->stage;
}
