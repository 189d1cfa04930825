#include "reader/parallel_decoder.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

#include "capture/verify/verify.h"
#include "pipeline/checkpoint.h"

enum {
    THREAD_LIMIT = 32,
    FEWEST_WORKERS = 2,
    /* For the workers' code caches together. The events of their jobs take about as much again. */
    CACHE_BUDGET = 160 << 20,
    CUT_ALIGNMENT = 512, /* suits frames and DSTREAM's blocks */
    /* Counts are few, so their jobs can be long; a byte of ordered trace makes several events. */
    SHORTEST_COUNT_JOB = 4 << 20,
    LONGEST_COUNT_JOB = 64 << 20,
    EVENT_JOB = 128 << 10,
    FIRST_WARM_UP = 16 << 10, /* a few of the usual sync periods */
    EVENT_BUDGET = 1 << 21,   /* for all jobs together */
    BATCH = 4096,
};

struct job {
    struct capture_position from, end;
    uint64_t size, warm_up;
    struct reader *reader;
    struct checkpoint *checkpoint; /* NULL if it starts with a buffer */
    ARRAY(cw_event) events;
    size_t taken;
    cw_status status;
    bool done;
};

struct worker {
    struct parallel_decoder *parallel;
    struct code_cache *cache;
    pthread_t thread;
};

struct parallel_decoder {
    struct stage stage;
    const cw_capture *capture;
    struct code_cache *cache;
    uint64_t job_size, full_job_size, warm_up;
    struct capture_position unplanned;

    struct worker workers[THREAD_LIMIT];
    unsigned worker_count;
    struct job *jobs; /* a ring */
    size_t job_count;

    pthread_mutex_t lock; /* guards the next six, and each job's `done` */
    pthread_cond_t changed;
    uint64_t planned, started, retired;
    unsigned active; /* the workers from this one on have been told to end, to save memory */
    bool quitting;

    struct reader *serial; /* has the state that a single pass would */
    struct job *current;
    bool stopped;
    struct statistics statistics;
    uint64_t progress, joins;
};

/* Reads into the job's memory until the reader is done, `budget` events are there, or the code
 * cache has outgrown its share. */
static cw_status store(struct job *job, const struct code_cache *cache, size_t budget)
{
    cw_status status = CW_OK;
    while (status == CW_OK && !reader_done(job->reader) && job->events.count < budget) {
        if (!ARRAY_RESERVE(job->events, job->events.count + BATCH))
            return CW_ERROR_MEMORY;
        size_t count;
        status = reader_step(job->reader, job->events.items + job->events.count, BATCH, &count);
        job->events.count += count;
        if (cache->has_been_dropped)
            break;
    }
    return status;
}

static cw_status warm_up(struct job *job, const struct code_cache *cache)
{
    struct capture_position early = {job->from.buffer, job->from.position - job->warm_up};
    reader_seek(job->reader, early, job->from);
    cw_status status = CW_OK;
    while (status == CW_OK && !reader_done(job->reader)) {
        status = store(job, cache, 1);
        job->events.count = 0;
    }
    if (status != CW_OK)
        return status;
    job->checkpoint = checkpoint_take(job->reader->pipeline);
    return job->checkpoint ? CW_OK : CW_ERROR_MEMORY;
}

/* A job that stops short must not leave its counts in the worker's code cache. */
static cw_status store_counts(struct job *job, struct code_cache *cache)
{
    for (bool released = false; !released;) {
        if (!ARRAY_RESERVE(job->events, job->events.count + BATCH))
            return CW_ERROR_MEMORY;
        cw_event *start = job->events.items + job->events.count;
        struct sink sink = {start, start + BATCH, start, .end = start + BATCH};
        released = code_cache_release(cache, &sink);
        job->events.count += sink.next - start;
    }
    return CW_OK;
}

static cw_status run(struct job *job, struct code_cache *cache, size_t budget)
{
    reader_seek(job->reader, job->from, job->from);
    pipeline_adopt(job->reader->pipeline, cache);
    cw_status status = job->from.position ? warm_up(job, cache) : CW_OK;
    statistics_clear(pipeline_statistics(job->reader->pipeline));
    reader_extend(job->reader, job->end);
    if (status == CW_OK)
        status = store(job, cache, budget);
    if (status == CW_OK && cache->counts && !reader_done(job->reader))
        status = store_counts(job, cache);
    return status;
}

/* Each worker learns the code for itself, so memory would grow with their number. When one outgrows
 * its share of the budget, half of them end and the rest get twice as much. */
static void *work(void *argument)
{
    struct worker *worker = argument;
    struct parallel_decoder *parallel = worker->parallel;
    struct code_cache *cache = worker->cache;
    pthread_mutex_lock(&parallel->lock);
    while (!parallel->quitting && worker < parallel->workers + parallel->active) {
        if (parallel->started == parallel->planned) {
            pthread_cond_wait(&parallel->changed, &parallel->lock);
            continue;
        }
        struct job *job = &parallel->jobs[parallel->started++ % parallel->job_count];
        unsigned active = parallel->active;
        cache->limits.bytes = parallel->cache->limits.bytes;
        if (active > FEWEST_WORKERS)
            cache->limits.bytes = MIN(cache->limits.bytes, CACHE_BUDGET / active);
        cache->has_been_dropped = false;
        pthread_mutex_unlock(&parallel->lock);
        job->status = run(job, cache, EVENT_BUDGET / MAX(active, 8));
        pthread_mutex_lock(&parallel->lock);
        if (cache->has_been_dropped)
            parallel->active = MIN(parallel->active, MAX(active / 2, FEWEST_WORKERS));
        job->done = true;
        pthread_cond_broadcast(&parallel->changed);
    }
    pthread_mutex_unlock(&parallel->lock);
    code_cache_forget(cache);
    return NULL;
}

/* Cuts the next job off what is unplanned. A buffer is cut only if much of it is left over. */
static void cut(struct parallel_decoder *parallel, struct job *job)
{
    struct capture_position *at = &parallel->unplanned;
    job->from = *at;
    job->warm_up = MIN(parallel->warm_up, at->position);
    for (job->size = 0; job->size < parallel->job_size &&
                        at->buffer < cw_capture_buffer_count(parallel->capture);) {
        uint64_t left = cw_capture_buffer(parallel->capture, at->buffer)->size - at->position;
        if (left > parallel->job_size + parallel->job_size / 2) {
            at->position += parallel->job_size;
            job->size += parallel->job_size;
        } else {
            *at = (struct capture_position){at->buffer + 1, 0};
            job->size += left;
        }
    }
    job->end = *at;
}

static void plan(struct parallel_decoder *parallel)
{
    pthread_mutex_lock(&parallel->lock);
    while (parallel->planned - parallel->retired < MIN(parallel->job_count, parallel->active + 2) &&
           parallel->unplanned.buffer < cw_capture_buffer_count(parallel->capture)) {
        struct job *job = &parallel->jobs[parallel->planned++ % parallel->job_count];
        checkpoint_free(job->checkpoint);
        job->checkpoint = NULL;
        job->taken = 0;
        job->done = false;
        cut(parallel, job);
        if (parallel->planned % parallel->active == 0)
            parallel->job_size = MIN(2 * parallel->job_size, parallel->full_job_size);
    }
    pthread_cond_broadcast(&parallel->changed);
    pthread_mutex_unlock(&parallel->lock);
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
    /* Equal jobs, as many for each thread, so that all finish together. They are as few as may be,
     * because each gives out the counts of all the code that it ran. */
    uint64_t rounds = total / threads / LONGEST_COUNT_JOB + 1;
    uint64_t size = MAX(total / threads / rounds, SHORTEST_COUNT_JOB);
    return size - size % CUT_ALIGNMENT;
}

static void start_workers(struct parallel_decoder *parallel, cw_decode_mode mode, unsigned threads)
{
    /* The caller's handlers are for the caller's threads. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    for (; parallel->worker_count < threads; parallel->worker_count++) {
        struct worker *worker = &parallel->workers[parallel->worker_count];
        worker->parallel = parallel;
        worker->cache = code_cache_new(parallel->cache->provider, mode);
        if (worker->cache)
            worker->cache->limits = parallel->cache->limits;
        if (!worker->cache || pthread_create(&worker->thread, NULL, work, worker)) {
            code_cache_free(worker->cache);
            break;
        }
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static void destroy(struct stage *stage)
{
    struct parallel_decoder *parallel = (struct parallel_decoder *)stage;
    pthread_mutex_lock(&parallel->lock);
    parallel->quitting = true;
    pthread_cond_broadcast(&parallel->changed);
    pthread_mutex_unlock(&parallel->lock);
    for (unsigned i = 0; i < parallel->worker_count; i++) {
        pthread_join(parallel->workers[i].thread, NULL);
        code_cache_free(parallel->workers[i].cache);
    }
    for (size_t i = 0; i < parallel->job_count; i++) {
        reader_free(parallel->jobs[i].reader);
        checkpoint_free(parallel->jobs[i].checkpoint);
        free(parallel->jobs[i].events.items);
    }
    reader_free(parallel->serial);
    statistics_free(&parallel->statistics);
    free(parallel->jobs);
    free(parallel);
}

/* Makes the next job the current one, with `serial` where its stored events end. */
static cw_status take_job(struct parallel_decoder *parallel)
{
    struct job *job = &parallel->jobs[parallel->retired % parallel->job_count];
    pthread_mutex_lock(&parallel->lock);
    while (!job->done)
        pthread_cond_wait(&parallel->changed, &parallel->lock);
    pthread_mutex_unlock(&parallel->lock);
    if (job->status != CW_OK)
        return job->status;

    parallel->current = job;
    struct reader *before = parallel->serial;
    if (job->checkpoint &&
        !checkpoint_join(job->checkpoint, job->reader->pipeline, before->pipeline)) {
        job->events.count = 0;
        reader_extend(before, job->end);
        parallel->warm_up = MIN(parallel->warm_up * 2, parallel->job_size);
        return CW_OK;
    }
    parallel->joins += job->checkpoint != NULL;
    parallel->serial = job->reader;
    job->reader = before;
    pipeline_adopt(parallel->serial->pipeline, parallel->cache);
    return CW_OK;
}

static cw_status retire_job(struct parallel_decoder *parallel)
{
    struct statistics *statistics = pipeline_statistics(parallel->serial->pipeline);
    bool merged = statistics_merge(&parallel->statistics, statistics);
    statistics_clear(statistics);
    parallel->progress += parallel->current->size;
    struct job *job = parallel->current;
    job->events.count = 0;
    /* A large program's counts and code would otherwise stay in memory once more for each job. */
    if (parallel->cache->counts) {
        free(job->events.items);
        memset(&job->events, 0, sizeof job->events);
        code_cache_forget(parallel->cache);
    }
    parallel->current = NULL;
    parallel->retired++;
    if (!parallel->stopped)
        plan(parallel);
    return merged ? CW_OK : CW_ERROR_MEMORY;
}

static cw_status read_jobs(struct stage *stage, cw_event *events, size_t capacity, size_t *count)
{
    struct parallel_decoder *parallel = (struct parallel_decoder *)stage;
    cw_status status = CW_OK;
    for (*count = 0; status == CW_OK && !*count;) {
        struct job *job = parallel->current;
        if (!job && (parallel->stopped || parallel->retired == parallel->planned))
            break;
        if (!job) {
            status = take_job(parallel);
        } else if (job->taken < job->events.count) {
            *count = MIN(capacity, job->events.count - job->taken);
            memcpy(events, job->events.items + job->taken, *count * sizeof *events);
            job->taken += *count;
        } else if (!reader_done(parallel->serial)) {
            status = reader_read(parallel->serial, events, capacity, count);
        } else {
            status = retire_job(parallel);
        }
    }
    return status;
}

/* Ends the capture within the job being read. */
static void stop(struct stage *stage)
{
    struct parallel_decoder *parallel = (struct parallel_decoder *)stage;
    parallel->stopped = true;
    if (parallel->current)
        reader_stop(parallel->serial);
}

static struct statistics *statistics_of(struct stage *stage)
{
    return &((struct parallel_decoder *)stage)->statistics;
}

static uint64_t progress_of(const struct stage *stage)
{
    return ((const struct parallel_decoder *)stage)->progress;
}

static bool is_contradicted(struct stage *stage)
{
    struct parallel_decoder *parallel = (struct parallel_decoder *)stage;
    return count_contradictions(parallel->capture, &parallel->statistics) ||
           count_contradictions(parallel->capture, pipeline_statistics(parallel->serial->pipeline));
}

uint64_t parallel_decoder_joins(const struct stage *stage)
{
    return ((const struct parallel_decoder *)stage)->joins;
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

struct stage *parallel_decoder_new(const cw_capture *capture, struct code_cache *cache,
                                   cw_decode_mode mode, unsigned threads, uint64_t job_size)
{
    static const struct stage_kind kind = {read_jobs,   stop,    statistics_of,
                                           progress_of, destroy, is_contradicted};
    if (threads < 2 || !gains_by_threads(capture, cache->counts || job_size))
        return NULL;
    uint64_t total = seekable_size(capture);
    job_size = job_size ? job_size : choose_job_size(total, cache->counts, threads);
    threads = (unsigned)MIN(MIN(threads, THREAD_LIMIT), total / job_size);
    struct parallel_decoder *parallel = threads < 2 ? NULL : malloc(sizeof *parallel);
    if (!parallel)
        return NULL;

    *parallel = (struct parallel_decoder){
        .stage = {&kind},
        .capture = capture,
        .cache = cache,
        /* What is left of a job that outgrows its memory is decoded on one thread. So with many
         * threads, whose shares are small, the first jobs are short. */
        .job_size = threads > 2 * FEWEST_WORKERS ? MIN(job_size, SHORTEST_COUNT_JOB) : job_size,
        .full_job_size = job_size,
        .active = threads,
        .warm_up = MIN(FIRST_WARM_UP * (cache->counts ? 4 : 1), job_size),
        .jobs = calloc(threads + 2, sizeof *parallel->jobs),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
        .serial = reader_new(capture, cache),
    };
    while (parallel->jobs && parallel->job_count < threads + 2 &&
           (parallel->jobs[parallel->job_count].reader = reader_new(capture, cache)))
        parallel->job_count++;
    if (parallel->serial && parallel->job_count)
        start_workers(parallel, mode, threads);
    if (!parallel->worker_count) {
        destroy(&parallel->stage);
        return NULL;
    }
    plan(parallel);
    return &parallel->stage;
}
