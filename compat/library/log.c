/* The error log, which the printers write to as well. The API has one for the whole process. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "library/library.h"

enum {
    MESSAGE_CAPACITY = 2048
};

static struct {
    ocsd_err_severity_t verbosity;
    bool exists; /* whether it has anywhere to go */
    int outputs;
    char *path;
    FILE *file;

    const struct print_callback *callback;

    pthread_mutex_t lock; /* trees on several threads may all write the file and the last error */
    struct {
        ocsd_err_t code;
        ocsd_trc_index_t index;
        uint8_t id;
        char text[MESSAGE_CAPACITY];
    } last;
} the_log = {
    .verbosity = OCSD_ERR_SEV_ERROR,
    .lock = PTHREAD_MUTEX_INITIALIZER,
    .last = {OCSD_OK, OCSD_BAD_TRC_INDEX, OCSD_BAD_CS_SRC_ID, ""},
};

ocsd_err_t give_text(char *buffer, int size, const char *text)
{
    if (!buffer || size <= 0)
        return OCSD_ERR_INVALID_PARAM_VAL;
    snprintf(buffer, size, "%s", text);
    return OCSD_OK;
}

static void print_to_file(const char *text)
{
    pthread_mutex_lock(&the_log.lock);
    if (!the_log.file)
        the_log.file = fopen(the_log.path ? the_log.path : "ocsd_trace_decode.log", "ae");
    if (the_log.file) {
        fputs(text, the_log.file);
        fflush(the_log.file);
    }
    pthread_mutex_unlock(&the_log.lock);
}

void log_print(const struct tree_handle *handle, const char *text)
{
    const struct print_callback *callback =
        handle && handle->print_callback.print ? &handle->print_callback : the_log.callback;
    if (the_log.outputs & C_API_MSGLOGOUT_FLG_STDOUT)
        fputs(text, stdout);
    if (the_log.outputs & C_API_MSGLOGOUT_FLG_STDERR)
        fputs(text, stderr);
    if (the_log.outputs & C_API_MSGLOGOUT_FLG_FILE)
        print_to_file(text);
    if (callback && callback->print)
        callback->print(callback->context, text, (int)strlen(text));
}

void log_message(const char *source, ocsd_err_severity_t severity, const char *message)
{
    char *line;
    if (severity <= the_log.verbosity && asprintf(&line, "%s : %s", source, message) >= 0) {
        log_print(NULL, line);
        free(line);
    }
}

void log_error(const char *source, ocsd_err_severity_t severity, unsigned code, uint64_t index,
               uint8_t id, const char *message)
{
    if (severity > the_log.verbosity)
        return;
    char text[MESSAGE_CAPACITY];
    char *at = put_error_heading(text, (enum severity)severity, code, index, id);
    snprintf(at, text + sizeof text - at, "%s", message);

    pthread_mutex_lock(&the_log.lock);
    the_log.last.code = code < OCSD_ERR_LAST ? code : OCSD_ERR_FAIL;
    the_log.last.index = (ocsd_trc_index_t)index;
    the_log.last.id = id;
    memcpy(the_log.last.text, text, sizeof text);
    pthread_mutex_unlock(&the_log.lock);
    log_message(source, severity, text);
}

void log_forget(const struct tree_handle *handle)
{
    if (the_log.callback == &handle->print_callback)
        the_log.callback = NULL;
}

static void set_path(char *path)
{
    if (the_log.file)
        fclose(the_log.file);
    the_log.file = NULL;
    free(the_log.path);
    the_log.path = path;
}

ocsd_err_t ocsd_def_errlog_init(ocsd_err_severity_t verbosity, int create_output_logger)
{
    the_log.verbosity = verbosity;
    if (create_output_logger) {
        the_log.exists = true;
        the_log.outputs = C_API_MSGLOGOUT_FLG_STDERR;
        the_log.callback = NULL;
        set_path(NULL);
    }
    return OCSD_OK;
}

ocsd_err_t ocsd_def_errlog_config_output(int output_flags, const char *log_file_name)
{
    if (!the_log.exists)
        return OCSD_ERR_NOT_INIT;
    the_log.outputs = output_flags;
    the_log.callback = NULL;
    if (!log_file_name)
        return OCSD_OK;
    the_log.outputs &= ~C_API_MSGLOGOUT_FLG_FILE;
    set_path(strdup(log_file_name));
    if (the_log.path && the_log.path[0])
        the_log.outputs |= C_API_MSGLOGOUT_FLG_FILE;
    return the_log.path ? OCSD_OK : OCSD_ERR_MEM;
}

ocsd_err_t ocsd_def_errlog_set_strprint_cb(dcd_tree_handle_t handle, void *p_context,
                                           FnDefLoggerPrintStrCB p_str_print_cb)
{
    if (!the_log.exists || !handle)
        return OCSD_ERR_NOT_INIT;
    struct tree_handle *self = handle;
    self->print_callback = (struct print_callback){p_str_print_cb, p_context};
    the_log.callback = &self->print_callback;
    return OCSD_OK;
}

void ocsd_def_errlog_msgout(const char *msg)
{
    if (msg)
        log_print(NULL, msg);
}

void ocsd_err_str(ocsd_err_t err, char *buffer, int buffer_size)
{
    char text[LINE_CAPACITY];
    *put_error_heading(text, SEVERITY_ERROR, err, NO_INDEX, NO_ID) = '\0';
    give_text(buffer, buffer_size, text);
}

ocsd_err_t ocsd_get_last_err(ocsd_trc_index_t *index, uint8_t *chan_id, char *message,
                             int message_len)
{
    pthread_mutex_lock(&the_log.lock);
    if (index)
        *index = the_log.last.index;
    if (chan_id)
        *chan_id = the_log.last.id;
    give_text(message, message_len, the_log.last.text);
    ocsd_err_t code = the_log.last.code;
    pthread_mutex_unlock(&the_log.lock);
    return code;
}
