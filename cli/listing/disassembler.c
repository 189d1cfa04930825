/* Loads Capstone on demand: relocating its tables takes longer than decoding a small capture, and
 * only --asm needs it. */
#include "listing/disassembler.h"

/* Capstone 6 keeps the name CS_ARCH_ARM64 only on request. */
#define CAPSTONE_AARCH64_COMPAT_HEADER
#include <capstone.h>
#include <dlfcn.h>

#include "common/process.h"

#define STRING_OF(number) #number
#define LIBRARY_NAME(version) "libcapstone.so." STRING_OF(version)

#define FUNCTIONS(X) X(cs_open) X(cs_close) X(cs_malloc) X(cs_free) X(cs_disasm) X(cs_disasm_iter)

struct disassembler {
    void *library;
#define FUNCTION_POINTER(name) __typeof__(name) *(name);
    FUNCTIONS(FUNCTION_POINTER)

    csh handle; /* 0 until the first run */
    cs_arch architecture;
    cs_mode mode;
    cs_insn *instruction;
};

static void *loaded(void *result)
{
    if (!result)
        fail(EXIT_FAILURE, "--asm needs the Capstone library: %s", dlerror());
    return result;
}

bool disassembler_is_installed(void)
{
    void *library = dlopen(LIBRARY_NAME(CS_API_MAJOR), RTLD_LAZY | RTLD_NODELETE);
    return library && !dlclose(library);
}

struct disassembler *disassembler_new(void)
{
    struct disassembler *self = must(calloc(1, sizeof *self));
    self->library = loaded(dlopen(LIBRARY_NAME(CS_API_MAJOR), RTLD_LAZY));
#define FIND_FUNCTION(name) self->name = loaded(dlsym(self->library, #name));
    FUNCTIONS(FIND_FUNCTION)
    return self;
}

static void close_handle(struct disassembler *self)
{
    if (self->handle) {
        self->cs_free(self->instruction, 1);
        self->cs_close(&self->handle);
    }
}

void disassembler_free(struct disassembler *disassembler)
{
    if (!disassembler)
        return;
    close_handle(disassembler);
    dlclose(disassembler->library);
    free(disassembler);
}

static cs_mode mode_of(const cw_source *source, cw_isa isa)
{
    if (isa == CW_ISA_A64)
        return CS_MODE_ARM;
    cs_mode mode = isa == CW_ISA_T32 ? CS_MODE_THUMB : CS_MODE_ARM;
    if (source->core == CW_CORE_M)
        return mode | CS_MODE_MCLASS;
    bool armv8 = source->protocol == CW_PROTOCOL_ETM4 || source->protocol == CW_PROTOCOL_ETE;
    return armv8 ? mode | CS_MODE_V8 : mode;
}

void disassembler_start(struct disassembler *disassembler, const cw_source *source, cw_isa isa)
{
    struct disassembler *self = disassembler;
    cs_arch architecture = isa == CW_ISA_A64 ? CS_ARCH_ARM64 : CS_ARCH_ARM;
    cs_mode mode = mode_of(source, isa);
    if (!self->handle || architecture != self->architecture || mode != self->mode) {
        close_handle(self);
        if (self->cs_open(architecture, mode, &self->handle) != CS_ERR_OK)
            fail(EXIT_FAILURE, "this Capstone library cannot disassemble %s", cw_isa_name(isa));
        self->instruction = must(self->cs_malloc(self->handle));
        self->architecture = architecture;
        self->mode = mode;
    }
    /* cs_disasm, unlike cs_disasm_iter, forgets the IT block that the last run ended in. */
    cs_insn *none;
    if (isa == CW_ISA_T32)
        self->cs_disasm(self->handle, (const uint8_t *)"", 0, 0, 1, &none);
}

struct disassembly disassembler_next(struct disassembler *disassembler, const uint8_t *bytes,
                                     size_t size, uint64_t address)
{
    cs_insn *instruction = disassembler->instruction;
    if (!disassembler->cs_disasm_iter(disassembler->handle, &bytes, &size, &address, instruction))
        return (struct disassembly){0};
    return (struct disassembly){instruction->mnemonic, instruction->op_str};
}
