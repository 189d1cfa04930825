/* The text of generic elements. */
#include <inttypes.h>

#include "text/text.h"

const char *generic_type_name(enum generic_type type)
{
#define NAME(constant, name) name,
    static const char *const names[] = {GENERIC_TYPES(NAME)};
    return names[type];
}

static char *put_isa(char *at, unsigned isa)
{
    static const char names[][sizeof "(ISA=A32) "] = {
        "(ISA=A32) ", "(ISA=T32) ", "(ISA=A64) ", "(ISA=TEE) ",
        "(ISA=Jaz) ", "(ISA=Cst) ", "(ISA=Unk) ",
    };
    return PUT(at, names[MIN(isa, ISA_UNKNOWN)]);
}

/* Nearly every line is one of these, so it does without printf. */
static char *put_range(char *at, const struct generic_element *element)
{
    static const char *const types[] = {"--- ",    "BR  ",    "iBR ",  "ISB ",
                                        "DSB.DMB", "WFI.WFE", "TSTART"};
    static const char *const subtypes[] = {NULL, "b+link ", "A64:ret ", "A64:eret ", "V7:impl ret"};
    at = put_hex(PUT(at, "exec range=0x"), element->start);
    at = put_hex(PUT(at, ":[0x"), element->end);
    at = put_decimal(PUT(at, "] num_i("), element->number);
    at = put_decimal(PUT(at, ") last_sz("), element->last_size);
    at = put_isa(PUT(at, ") "), element->isa);
    *at++ = element->last_executed ? 'E' : 'N';
    *at++ = ' ';
    at = put_text(at, NAME_IN(types, element->last_type, ""));
    at = put_text(at, NAME_IN(subtypes, element->last_subtype, ""));
    return element->last_conditional ? PUT(at, " <cond>") : at;
}

static char *put_context(char *at, const struct generic_element *element)
{
    static const char *const states[] = {"S; ", "N; ", "Root; ", "Realm; "};
    const struct generic_context *context = &element->context;
    at = put_isa(at, element->isa);
    if (context->has_level && context->level > LEVEL_UNKNOWN)
        at = put_format(at, "EL%d", context->level);
    at = put_format(at, "%s%d-bit; ", NAME_IN(states, context->security, ""),
                    context->aarch64 ? 64 : 32);
    if (context->has_vmid)
        at = put_format(at, "VMID=0x%x; ", context->vmid);
    return context->has_context_id ? put_format(at, "CTXTID=0x%x; ", context->context_id) : at;
}

static char *put_exception(char *at, const struct generic_element *element)
{
    if (element->has_return_address)
        at = put_format(at, "pref ret addr:0x%" PRIx64 "%s; ", element->end,
                        element->at_target ? " [addr also prev br tgt]" : "");
    return put_format(at, "excep num (0x%02x) ", element->number);
}

static char *put_time(char *at, uint64_t timestamp)
{
    return put_format(at, " [ TS=0x%012" PRIx64 "]; ", timestamp);
}

static char *put_stm(char *at, const struct generic_element *element)
{
    if (element->stm.global_error)
        return PUT(at, "{Global Error.}");
    if (element->stm.has_master)
        at = put_format(at, " (Ma:0x%02x; Ch:0x%02x) ", element->stm.master, element->stm.channel);
    else
        at = PUT(at, "(Ma:0x??; Ch:0x?\?) ");
    if (element->stm.bits)
        at = put_format(at, "0x%0*" PRIx64 "; ", element->stm.bits / 4, element->stm.value);
    at = put_text(at, element->stm.marked ? "+Mrk " : "");
    at = put_text(at, element->stm.trigger ? "Trig " : "");
    at = element->stm.has_timestamp ? put_time(at, element->timestamp) : at;
    at = put_text(at, element->stm.frequency ? "Freq" : "");
    return put_text(at, element->stm.master_error ? "{Master Error.}" : "");
}

static char *put_itm(char *at, const struct generic_element *element)
{
    static const char *const relations[] = {"TS Sync", "TS Delay", "Packet Delay",
                                            "TS and Packet Delay"};
    unsigned kind = element->itm.kind;
    at = put_text(at, element->itm.overflowed ? "ITM_OVERFLOW; " : "");
    if (kind < ITM_IS_LOCAL_TIME)
        return put_format(at, "%s: 0x%x; Data: 0x%0*x) ",
                          kind == ITM_IS_DWT ? "ITM_DWT (desc" : "ITM_SWIT (ch",
                          element->itm.source, 2 * MIN(element->itm.size, 8), element->itm.value);
    if (kind < ITM_IS_GLOBAL_TIME)
        return put_format(
            at, "ITM_TS_LOCAL ( TS delta: 0x%08x, { %s}; TS cumulative: 0x%016" PRIx64 ") ",
            element->itm.value, relations[kind - ITM_IS_LOCAL_TIME], element->timestamp);
    return put_format(at, "ITM_TS_GLOBAL ( TS: 0x%016" PRIx64 ") ", element->timestamp);
}

static char *put_payload(char *at, const struct generic_element *element)
{
    static const char *const unsync_reasons[] = {
        "undefined", "init-decoder", "reset-decoder",     "overflow",
        "discard",   "bad-packet",   "bad-program-image", "end-of-trace"};
    static const char *const trace_on_reasons[] = {"begin or filter", "overflow", "debug restart"};
    static const char *const transaction_steps[] = {"Init", "Start", "Commit", "Fail"};
    uint32_t number = element->number;
    switch (element->type) {
    case GENERIC_RANGE:
        return put_range(at, element);
    case GENERIC_NO_SYNC:
    case GENERIC_END:
        return put_format(at, " [%s]", NAME_IN(unsync_reasons, number, "undefined"));
    case GENERIC_TRACE_ON:
        return put_format(at, " [%s]", NAME_IN(trace_on_reasons, number, "undefined"));
    case GENERIC_CONTEXT:
        return put_context(at, element);
    case GENERIC_NO_PATH:
        return put_format(at, "first 0x%" PRIx64 ":[next 0x%" PRIx64 "] num_i(%u) ", element->start,
                          element->end, number);
    case GENERIC_NO_ACCESS:
        at = put_hex(PUT(at, " 0x"), element->start);
        at = put_hex(PUT(at, "; Memspace [0x"), number);
        at = put_memory_space(PUT(at, ":"), number);
        return PUT(at, "] ");
    case GENERIC_EXCEPTION:
        return put_exception(at, element);
    case GENERIC_TIMESTAMP:
        return put_time(at, element->timestamp);
    case GENERIC_EVENT:
        if (element->event.kind == EVENT_IS_NUMBERED)
            return put_format(at, " Numbered:%u; ", element->event.number);
        return put_text(at, element->event.kind == EVENT_IS_TRIGGER ? " Trigger; " : "");
    case GENERIC_STM:
        return put_stm(at, element);
    case GENERIC_MARKER:
        return put_format(at, " [Timestamp marker(0x%08x)]", element->marker.value);
    case GENERIC_TRANSACTION:
        return put_text(at, NAME_IN(transaction_steps, number, ""));
    case GENERIC_INSTRUMENTATION:
        return put_format(at, "EL%u; 0x%016" PRIx64, element->instrumentation.exception_level,
                          element->instrumentation.value);
    case GENERIC_ITM:
        return put_itm(at, element);
    default:
        return at;
    }
}

char *put_element(char *at, const struct generic_element *element)
{
    if (element->type >= GENERIC_TYPE_COUNT)
        return PUT(at, "OCSD_GEN_TRC_ELEM??: index out of range.");
    at = put_text(PUT(at, "OCSD_GEN_TRC_ELEM_"), generic_type_name(element->type));
    at = put_payload(PUT(at, "("), element);
    if (element->has_cycles) {
        at = put_decimal(PUT(at, " [CC="), element->cycles);
        at = PUT(at, "]; ");
    }
    return PUT(at, ")");
}

char *put_element_line(char *at, uint64_t index, uint8_t id, const struct generic_element *element)
{
    at = put_origin(at, index, id);
    at = put_element(PUT(at, "; "), element);
    return PUT(at, "\n");
}
