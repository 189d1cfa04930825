/* corewalk info: what is in a capture, how much of it decodes, and what was lost to what. */
#include <inttypes.h>

#include "common/command.h"
#include "format/rows.h"

enum {
    FORMAT_TEXT,
    FORMAT_JSON,
    FORMAT_CSV,
};

/* A recording has a buffer for each of its thousands of records. */
enum {
    MOST_BUFFERS_SHOWN = 16
};

/* What an ITM has in place of instructions. */
struct itm_counts {
    uint64_t writes, exceptions, samples, watchpoints;
};

struct survey {
    struct input input;
    uint64_t *selected;      /* instructions by source, if there is a selection */
    struct itm_counts *itms; /* by source */
    struct itm_counts all_itms;
};

static bool traces_instructions(const cw_source *source)
{
    return source->protocol != CW_PROTOCOL_ITM && source->protocol != CW_PROTOCOL_STM;
}

static cw_totals totals_of(const struct survey *survey, size_t source)
{
    cw_totals totals;
    cw_decoder_totals(survey->input.decoder, source, &totals);
    if (survey->selected && source != CW_NO_SOURCE)
        totals.instructions = survey->selected[source];
    return totals;
}

static uint64_t all_instructions(const struct survey *survey)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < cw_capture_source_count(survey->input.capture); i++)
        sum += totals_of(survey, i).instructions;
    return sum;
}

/* A large dump has a source ready for every ID that may turn up in it. */
static bool is_shown(const cw_source *source, const cw_totals *totals)
{
    return totals->bytes || source->name || source->cpu >= 0;
}

static uint64_t decoded_bytes(const cw_totals *totals)
{
    uint64_t lost = 0;
    for (int reason = 0; reason < CW_GAP_REASON_COUNT; reason++)
        lost += totals->losses[reason].bytes;
    return lost < totals->bytes ? totals->bytes - lost : 0;
}

static uint64_t buffer_size(const struct input *input, const cw_buffer *buffer)
{
    return buffer->size == UINT64_MAX ? cw_decoder_progress(input->decoder) : buffer->size;
}

static void json_losses(struct text *text, const char *key, const cw_totals *totals)
{
    json_array(text, key);
    for (int reason = 0; reason < CW_GAP_REASON_COUNT; reason++) {
        const cw_loss *loss = &totals->losses[reason];
        if (!loss->gaps)
            continue;
        json_object(text, NULL);
        json_string(text, "reason", cw_gap_reason_name(reason));
        json_number(text, "gaps", loss->gaps);
        json_number(text, "bytes", loss->bytes);
        json_hex(text, "first_offset", loss->first_offset);
        if (loss->first.address != CW_NO_ADDRESS)
            json_hex(text, "first_address", loss->first.address);
        json_end_object(text);
    }
    json_end_array(text);
}

static void add_source_cells(struct rows *rows, const cw_source *source, const cw_totals *totals)
{
    cell_number(rows, "id", source->id);
    cell_string(rows, "protocol", cw_protocol_name(source->protocol));
    cell_number(rows, "packets", totals->packets);
    cell_number(rows, "instructions", totals->instructions);
    cell_string(rows, "name", source->name);
    if (source->cpu >= 0)
        cell_number(rows, "cpu", source->cpu);
    cell_string(rows, "core", cw_core_profile_name(source->core));
    cell_number(rows, "bytes", totals->bytes);
    cell_number(rows, "decoded_bytes", decoded_bytes(totals));
    cell_number(rows, "syncs", totals->syncs);
    cell_number(rows, "cycles", totals->cycles);
}

/* A row for each source, with a column for the bytes that were lost to each reason. */
static int write_csv(struct survey *survey, struct text *text)
{
    struct text columns = {0};
    text_add(&columns,
             "id,protocol,packets,instructions,name,cpu,core,bytes,decoded_bytes,syncs,cycles");
    for (int reason = 0; reason < CW_GAP_REASON_COUNT; reason++)
        text_printf(&columns, ",%s", cw_gap_reason_name(reason));
    struct rows rows = rows_csv(text, text_terminated(&columns));
    for (size_t i = 0; i < cw_capture_source_count(survey->input.capture); i++) {
        const cw_source *source = cw_capture_source(survey->input.capture, i);
        cw_totals totals = totals_of(survey, i);
        if (!is_shown(source, &totals))
            continue;
        row_begin(&rows);
        add_source_cells(&rows, source, &totals);
        for (int reason = 0; reason < CW_GAP_REASON_COUNT; reason++)
            cell_number(&rows, cw_gap_reason_name(reason), totals.losses[reason].bytes);
        row_end(&rows);
    }
    rows_end(&rows);
    text_free(&columns);
    return input_conclude(&survey->input);
}

static void json_source(struct rows *rows, const cw_source *source, const cw_totals *totals,
                        const struct itm_counts *itm)
{
    if (!is_shown(source, totals))
        return;
    struct text *text = rows->text;
    row_begin(rows);
    add_source_cells(rows, source, totals);
    if (source->protocol == CW_PROTOCOL_ITM) {
        json_number(text, "writes", itm->writes);
        json_number(text, "exceptions", itm->exceptions);
        json_number(text, "samples", itm->samples);
        json_number(text, "watchpoints", itm->watchpoints);
    }
    json_losses(text, "losses", totals);
    json_object(text, "registers");
    for (int name = 0; name < CW_REGISTER_COUNT; name++)
        if (source->registers[name])
            json_hex(text, cw_register_name(name), source->registers[name]);
    json_end_object(text);
    row_end(rows);
}

static void json_buffer(struct text *text, const struct input *input, const cw_buffer *buffer)
{
    json_object(text, NULL);
    json_string(text, "name", buffer->name);
    json_hex(text, "offset", buffer->offset);
    json_number(text, "bytes", buffer_size(input, buffer));
    json_string(text, "framing", cw_framing_name(buffer->framing));
    json_end_object(text);
}

static void json_inferred(struct text *text, const cw_capture *capture)
{
    const cw_setting *settings;
    size_t count = cw_capture_inferred(capture, &settings);
    json_array(text, "inferred");
    for (size_t i = 0; i < count; i++) {
        json_open_string(text, NULL);
        text_printf(text, "--%s", settings[i].option);
        json_end_string(text);
        json_string(text, NULL, settings[i].value);
    }
    json_end_array(text);
}

static int write_json(struct survey *survey, struct text *text)
{
    struct input *input = &survey->input;
    json_begin(text);
    json_number(text, "instructions", all_instructions(survey));
    struct rows sources = rows_json(text, "sources");
    for (size_t i = 0; i < cw_capture_source_count(input->capture); i++) {
        cw_totals totals = totals_of(survey, i);
        json_source(&sources, cw_capture_source(input->capture, i), &totals, &survey->itms[i]);
    }
    rows_end(&sources);
    json_array(text, "buffers");
    for (size_t i = 0; i < cw_capture_buffer_count(input->capture); i++)
        json_buffer(text, input, cw_capture_buffer(input->capture, i));
    json_end_array(text);
    cw_totals framing = totals_of(survey, CW_NO_SOURCE);
    json_losses(text, "framing_losses", &framing);
    json_inferred(text, input->capture);
    const cw_finding *findings;
    size_t count = input_findings(input, &findings);
    json_findings(text, findings, count);
    json_end(text);
    return input_status(input);
}

static void add_title(struct output *output, const char *title)
{
    text_style(&output->text, output->colour, STYLE_BOLD);
    text_add(&output->text, title);
    text_style(&output->text, output->colour, STYLE_PLAIN);
    text_char(&output->text, '\n');
}

static void add_buffers(struct text *text, const struct input *input)
{
    size_t count = cw_capture_buffer_count(input->capture);
    uint64_t bytes_not_shown = 0;
    for (size_t i = 0; i < count; i++) {
        const cw_buffer *buffer = cw_capture_buffer(input->capture, i);
        if (i >= MOST_BUFFERS_SHOWN) {
            bytes_not_shown += buffer->size;
            continue;
        }
        text_add(text, "  ");
        text_escaped(text, buffer->name ? buffer->name : input->path);
        text_printf(text, ": %s, ", cw_framing_name(buffer->framing));
        text_amount(text, buffer_size(input, buffer), "byte");
        if (buffer->offset)
            text_printf(text, " at offset %#" PRIx64, buffer->offset);
        text_char(text, '\n');
    }
    if (count > MOST_BUFFERS_SHOWN) {
        text_printf(text, "  and %zu more, of ", count - MOST_BUFFERS_SHOWN);
        text_amount(text, bytes_not_shown, "byte");
        text_char(text, '\n');
    }
}

/* A row of the table that divides a source's bytes by what became of them. */
static void add_share(struct text *text, const char *fate, uint64_t bytes, uint64_t all_bytes)
{
    text_printf(text, "    %-15s", fate);
    if (all_bytes) {
        size_t start = text->size;
        text_grouped(text, bytes);
        text_align_right(text, start, 14);
        text_printf(text, " bytes %5.1f%%  ", 100.0 * (double)bytes / (double)all_bytes);
    }
}

static void add_losses(struct text *text, const cw_totals *totals)
{
    for (int reason = 0; reason < CW_GAP_REASON_COUNT; reason++) {
        const cw_loss *loss = &totals->losses[reason];
        if (!loss->gaps)
            continue;
        add_share(text, cw_gap_reason_name(reason), loss->bytes, totals->bytes);
        text_amount(text, loss->gaps, "gap");
        text_add(text, loss->gaps == 1 ? " at offset " : ", the first at offset ");
        text_hex(text, loss->first_offset);
        if (loss->first.address != CW_NO_ADDRESS) {
            text_add(text, ", address ");
            text_hex(text, loss->first.address);
        }
        text_char(text, '\n');
    }
}

static void add_itm_counts(struct text *text, const struct itm_counts *itm)
{
    text_amount(text, itm->writes, "write");
    text_add(text, ", ");
    text_amount(text, itm->exceptions, "exception");
    text_add(text, ", ");
    text_amount(text, itm->samples, "sample");
    if (itm->watchpoints) {
        text_add(text, ", ");
        text_amount(text, itm->watchpoints, "watchpoint");
    }
}

static void add_source(struct text *text, const cw_source *source, const cw_totals *totals,
                       const struct itm_counts *itm)
{
    if (!is_shown(source, totals))
        return;
    text_printf(text, "  id %u: %s", source->id, cw_protocol_name(source->protocol));
    if (source->protocol != CW_PROTOCOL_STM)
        text_printf(text, ", %s%s", cw_core_profile_name(source->core),
                    source->core == CW_CORE_UNKNOWN ? " profile" : "");
    if (source->cpu >= 0)
        text_printf(text, ", cpu %d", source->cpu);
    if (source->name) {
        text_add(text, ", ");
        text_escaped(text, source->name);
    }
    text_add(text, totals->bytes ? "\n" : ": no trace\n");
    if (!totals->bytes)
        return;
    add_share(text, "decoded", decoded_bytes(totals), totals->bytes);
    text_amount(text, totals->packets, "packet");
    if (source->protocol != CW_PROTOCOL_STM)
        text_add(text, ", ");
    if (source->protocol == CW_PROTOCOL_ITM)
        add_itm_counts(text, itm);
    if (traces_instructions(source))
        text_amount(text, totals->instructions, "instruction");
    if (totals->cycles) {
        text_add(text, ", ");
        text_amount(text, totals->cycles, "cycle");
    }
    text_char(text, '\n');
    add_losses(text, totals);
}

/* As a word that a shell takes back. */
static void add_quoted(struct text *text, const char *word)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+,-./:=@_";
    const char *quote = word[strspn(word, plain)] ? "'" : "";
    text_add(text, quote);
    for (const char *mark; (mark = strchr(word, '\'')); word = mark + 1) {
        text_escaped_bytes(text, word, mark - word);
        text_add(text, "'\\''");
    }
    text_escaped(text, word);
    text_add(text, quote);
}

static void add_inferred(struct output *output, const cw_capture *capture)
{
    const cw_setting *settings;
    size_t count = cw_capture_inferred(capture, &settings);
    if (!count)
        return;
    add_title(output, "Inferred");
    text_char(&output->text, ' ');
    for (size_t i = 0; i < count; i++) {
        text_printf(&output->text, " --%s ", settings[i].option);
        add_quoted(&output->text, settings[i].value);
    }
    text_char(&output->text, '\n');
}

static void add_total(struct text *text, const struct survey *survey)
{
    bool has_instructions = false, has_itm = false;
    uint64_t packets = 0;
    for (size_t i = 0; i < cw_capture_source_count(survey->input.capture); i++) {
        const cw_source *source = cw_capture_source(survey->input.capture, i);
        uint64_t own = totals_of(survey, i).packets;
        has_instructions |= own && traces_instructions(source);
        has_itm |= own && source->protocol == CW_PROTOCOL_ITM;
        packets += own;
    }
    text_add(text, "  ");
    if (has_instructions || !packets)
        text_amount(text, all_instructions(survey), "instruction");
    else if (!has_itm)
        text_amount(text, packets, "packet");
    if (has_itm) {
        text_add(text, has_instructions ? ", " : "");
        add_itm_counts(text, &survey->all_itms);
    }
    text_char(text, '\n');
}

static int write_text(struct survey *survey, struct output *output)
{
    struct input *input = &survey->input;
    struct text *text = &output->text;
    add_title(output, "Buffers");
    add_buffers(text, input);
    cw_totals totals = totals_of(survey, CW_NO_SOURCE);
    add_losses(text, &totals);
    add_title(output, "Sources");
    for (size_t i = 0; i < cw_capture_source_count(input->capture); i++) {
        totals = totals_of(survey, i);
        add_source(text, cw_capture_source(input->capture, i), &totals, &survey->itms[i]);
    }
    add_inferred(output, input->capture);
    add_title(output, "Total");
    add_total(text, survey);
    return input_conclude(input);
}

static void count_itm_event(struct itm_counts *itm, const cw_event *event)
{
    itm->writes += event->type == CW_EVENT_STIMULUS;
    itm->exceptions += event->type == CW_EVENT_EXCEPTION_TRACE &&
                       event->exception_trace.step == CW_EXCEPTION_ENTER;
    itm->samples += event->type == CW_EVENT_PC_SAMPLE;
    itm->watchpoints += event->type == CW_EVENT_WATCHPOINT;
}

static void count_event(struct survey *survey, const cw_event *event)
{
    if (event->type == CW_EVENT_RANGE) {
        if (survey->selected)
            survey->selected[event->source] += event->range.instructions;
    } else if (event->source != CW_NO_SOURCE &&
               cw_capture_source(survey->input.capture, event->source)->protocol ==
                   CW_PROTOCOL_ITM) {
        count_itm_event(&survey->itms[event->source], event);
        count_itm_event(&survey->all_itms, event);
    }
}

static void decode_all(struct survey *survey)
{
    struct input *input = &survey->input;
    cw_event events[EVENT_BATCH];
    size_t sources = cw_capture_source_count(input->capture);
    survey->itms = must(calloc(sources + 1, sizeof *survey->itms));
    if (input->selection)
        survey->selected = must(calloc(sources + 1, sizeof *survey->selected));
    /* Counts are faster, but only the totals say which source they came from. */
    bool needs_events = input->selection;
    for (size_t i = 0; i < sources; i++)
        needs_events |= cw_capture_source(input->capture, i)->protocol == CW_PROTOCOL_ITM;
    input_start(input, needs_events ? CW_DECODE_EVENTS : CW_DECODE_COUNTS);
    for (size_t count; (count = input_read(input, events, EVENT_BATCH));)
        for (size_t i = 0; needs_events && i < count; i++)
            count_event(survey, &events[i]);
}

static int run(const struct options *options, struct output *output)
{
    struct survey survey = {0};
    input_open(&survey.input, options, options->inputs[0], output);
    survey.input.irrelevant = (const char *const[]){"tasks-alike", NULL};
    decode_all(&survey);
    int status = options->format == FORMAT_JSON  ? write_json(&survey, &output->text)
                 : options->format == FORMAT_CSV ? write_csv(&survey, &output->text)
                                                 : write_text(&survey, output);
    input_close(&survey.input);
    free(survey.selected);
    free(survey.itms);
    return status;
}

const struct command info_command = {
    .name = "info",
    .summary = "what is in it, what was inferred, what was lost, and why",
    .description =
        "Decodes everything, and shows the buffers, the sources, and for each source how\n"
        "much was decoded and how much was lost to what.",
    .formats = (const char *const[]){"text", "json", "csv", NULL},
    .options = INPUT_OPTIONS,
    .run = run,
};
