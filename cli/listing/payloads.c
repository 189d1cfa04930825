/* The fields of each type of event. docs/commands.md lists them. */
#include "listing/payloads.h"

static void describe_gap(const struct fields *fields, const cw_event *event)
{
    const cw_gap *gap = &event->gap;
    field_label(fields, "reason", cw_gap_reason_name(gap->reason));
    field_address(fields, "address", event->view, gap->address);
    field_hex(fields, "offset", event->offset);
    if (fields->json) {
        json_string(fields->text, "detail", gap->detail);
    } else if (gap->detail) {
        text_add(fields->text, ": ");
        text_add(fields->text, gap->detail);
    }
}

static void describe_context(const struct fields *fields, const cw_context *context)
{
    if (context->flags & CW_CONTEXT_HAS_LEVEL)
        field_number(fields, "el", context->exception_level);
    field_label(fields, "security", cw_security_state_name(context->security));
    field_label(fields, "isa", cw_isa_name(context->isa));
    if (context->flags & CW_CONTEXT_HAS_CONTEXT_ID)
        field_number(fields, "context_id", context->context_id);
    if (context->flags & CW_CONTEXT_HAS_VMID)
        field_number(fields, "vmid", context->vmid);
}

static void describe_identity(const struct fields *fields, const char *name, unsigned number,
                              int interrupt)
{
    if (name)
        field_label(fields, "name", name);
    field_number(fields, "number", number);
    if (interrupt >= 0)
        field_number(fields, "interrupt", interrupt);
}

static void describe_exception(const struct fields *fields, const cw_event *event)
{
    const cw_exception *exception = &event->exception;
    describe_identity(fields, exception->name, exception->number, exception->interrupt);
    field_flag(fields, "at_target", exception->flags & CW_EXCEPTION_AT_TARGET);
    field_flag(fields, "tail_chained", exception->flags & CW_EXCEPTION_TAIL_CHAINED);
    field_flag(fields, "fault_pending", exception->flags & CW_EXCEPTION_FAULT_PENDING);
    field_address(fields, "return", event->view, exception->return_address);
}

static void describe_unknown_path(const struct fields *fields, const cw_event *event)
{
    const cw_unknown_path *path = &event->unknown_path;
    if (path->instructions)
        field_number(fields, "instructions", path->instructions);
    field_address(fields, "start", event->view, path->start);
    if (path->next != CW_NO_ADDRESS)
        field_hex(fields, "next", path->next);
}

static void describe_data(const struct fields *fields, const cw_event *event)
{
    const cw_data *data = &event->data;
    if (data->flags & (CW_DATA_LOAD | CW_DATA_STORE))
        field_label(fields, "access", data->flags & CW_DATA_LOAD ? "load" : "store");
    if (data->address != CW_NO_ADDRESS)
        field_hex(fields, "address", data->address);
    if (data->flags & CW_DATA_HAS_VALUE)
        field_hex(fields, "value", data->value);
    if (data->size)
        field_number(fields, "size", data->size);
    if (data->word)
        field_number(fields, "word", data->word);
    field_flag(fields, "big_endian", data->flags & CW_DATA_BIG_ENDIAN);
    field_flag(fields, "coprocessor", data->flags & CW_DATA_COPROCESSOR);
    field_flag(fields, "stack_frame", data->flags & CW_DATA_STACK_FRAME);
    field_flag(fields, "failed", data->flags & CW_DATA_FAILED);
    field_flag(fields, "out_of_order", data->flags & CW_DATA_OUT_OF_ORDER);
    field_flag(fields, "suppressed", data->flags & CW_DATA_SUPPRESSED);
    field_address(fields, "instruction", event->view, data->instruction);
}

static void describe_timestamp(const struct fields *fields, const cw_timestamp *timestamp)
{
    field_hex(fields, "value", timestamp->value);
    field_seconds(fields, timestamp->value);
    if (timestamp->has_cycles)
        field_number(fields, "cycles", timestamp->cycles);
    field_flag(fields, "frequency_changed", timestamp->frequency_changed);
    field_flag(fields, "local", timestamp->local);
}

static void describe_time(const struct fields *fields, uint64_t time)
{
    if (time == CW_NO_TIME)
        return;
    field_hex(fields, "time", time);
    field_seconds(fields, time);
}

static void describe_stimulus(const struct fields *fields, const cw_stimulus *stimulus)
{
    field_number(fields, "master", stimulus->master);
    field_number(fields, "channel", stimulus->channel);
    field_number(fields, "bits", stimulus->bits);
    field_hex(fields, "value", stimulus->value);
    field_flag(fields, "marked", stimulus->marked);
    describe_time(fields, stimulus->time);
}

static void describe_exception_trace(const struct fields *fields, const cw_exception_trace *trace)
{
    field_label(fields, "step", cw_exception_step_name(trace->step));
    describe_identity(fields, trace->name, trace->number, trace->interrupt);
    describe_time(fields, trace->time);
}

static void describe_pc_sample(const struct fields *fields, const cw_event *event)
{
    field_label(fields, "state", cw_sample_state_name(event->pc_sample.state));
    field_address(fields, "address", event->view, event->pc_sample.address);
    describe_time(fields, event->pc_sample.time);
}

static void describe_watchpoint(const struct fields *fields, const cw_event *event)
{
    const cw_watchpoint *watchpoint = &event->watchpoint;
    field_number(fields, "comparator", watchpoint->comparator);
    if (watchpoint->pc_size) {
        field_hex(fields, "pc", watchpoint->pc);
        field_number(fields, "pc_size", watchpoint->pc_size);
    }
    if (watchpoint->pc_size == sizeof watchpoint->pc)
        field_place(fields, event->view, watchpoint->pc);
    if (watchpoint->address_size) {
        field_hex(fields, "address", watchpoint->address);
        field_number(fields, "address_size", watchpoint->address_size);
    }
    if (watchpoint->value_size) {
        field_label(fields, "access", watchpoint->write ? "write" : "read");
        field_hex(fields, "value", watchpoint->value);
        field_number(fields, "value_size", watchpoint->value_size);
    }
    describe_time(fields, watchpoint->time);
}

static void describe_counter_wrap(const struct fields *fields, const cw_counter_wrap *wrap)
{
    static const char *const names[] = {"cpi", "exception", "sleep", "load_store", "fold", "cycle"};
    field_number(fields, "counters", wrap->counters);
    field_flag(fields, "pmu", wrap->pmu);
    for (size_t i = 0; i < sizeof names / sizeof *names && !wrap->pmu; i++)
        field_flag(fields, names[i], wrap->counters >> i & 1);
    describe_time(fields, wrap->time);
}

void describe_payload(const struct fields *fields, const cw_event *event)
{
    switch (event->type) {
    case CW_EVENT_GAP:
        describe_gap(fields, event);
        break;
    case CW_EVENT_TRACE_ON:
        field_label(fields, "reason", cw_trace_on_reason_name(event->trace_on));
        break;
    case CW_EVENT_CONTEXT:
        describe_context(fields, &event->context);
        break;
    case CW_EVENT_EXCEPTION:
        describe_exception(fields, event);
        break;
    case CW_EVENT_ADDRESS:
        field_address(fields, "address", event->view, event->address);
        break;
    case CW_EVENT_UNKNOWN_PATH:
        describe_unknown_path(fields, event);
        break;
    case CW_EVENT_DATA:
        describe_data(fields, event);
        break;
    case CW_EVENT_TIMESTAMP:
        describe_timestamp(fields, &event->timestamp);
        break;
    case CW_EVENT_CYCLES:
        if (!event->cycles.unknown)
            field_number(fields, "count", event->cycles.count);
        field_flag(fields, "unknown", event->cycles.unknown);
        break;
    case CW_EVENT_TRIGGER:
        field_number(fields, "events", event->trigger.events);
        break;
    case CW_EVENT_TRANSACTION:
        field_label(fields, "step", cw_transaction_step_name(event->transaction));
        break;
    case CW_EVENT_INSTRUMENTATION:
        field_number(fields, "el", event->instrumentation.exception_level);
        field_hex(fields, "value", event->instrumentation.value);
        break;
    case CW_EVENT_STIMULUS:
        describe_stimulus(fields, &event->stimulus);
        break;
    case CW_EVENT_FREQUENCY:
        field_number(fields, "hertz", event->frequency);
        break;
    case CW_EVENT_EXCEPTION_TRACE:
        describe_exception_trace(fields, &event->exception_trace);
        break;
    case CW_EVENT_PC_SAMPLE:
        describe_pc_sample(fields, event);
        break;
    case CW_EVENT_WATCHPOINT:
        describe_watchpoint(fields, event);
        break;
    case CW_EVENT_COUNTER_WRAP:
        describe_counter_wrap(fields, &event->counter_wrap);
        break;
    default:
        break;
    }
}
