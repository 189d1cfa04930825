#include "image/attributes.h"

#include "base/compiler.h"
#include "image/elf_file.h"

enum {
    TAG_FILE = 1,
    TAG_CPU_RAW_NAME = 4,
    TAG_CPU_NAME = 5,
    TAG_CPU_ARCH_PROFILE = 7,
    TAG_COMPATIBILITY = 32,
};

struct bytes_left {
    const uint8_t *next, *end;
    bool is_big_endian;
};

static uint64_t take_uleb128(struct bytes_left *bytes)
{
    uint64_t value = 0;
    for (unsigned shift = 0; bytes->next < bytes->end; shift += 7) {
        uint8_t byte = *bytes->next++;
        value |= shift < 64 ? (uint64_t)(byte & 0x7f) << shift : 0;
        if (byte < 0x80)
            break;
    }
    return value;
}

static void skip_string(struct bytes_left *bytes)
{
    while (bytes->next < bytes->end && *bytes->next++)
        continue;
}

/* Takes a part whose 32-bit length comes after `tag_size` bytes, and counts those and itself.
 * `part` gets what follows the length. */
static bool take_part(struct bytes_left *bytes, size_t tag_size, struct bytes_left *part)
{
    size_t left = (size_t)(bytes->end - bytes->next), header = tag_size + sizeof(uint32_t);
    if (left < header)
        return false;
    uint32_t length = (uint32_t)load(bytes->next + tag_size, sizeof length);
    length = bytes->is_big_endian ? __builtin_bswap32(length) : length;
    if (length < header || length > left)
        return false;
    *part = (struct bytes_left){bytes->next + header, bytes->next + length, bytes->is_big_endian};
    bytes->next += length;
    return true;
}

static uint64_t find_profile(struct bytes_left attributes)
{
    while (attributes.next < attributes.end) {
        uint64_t tag = take_uleb128(&attributes);
        bool is_string =
            tag == TAG_CPU_RAW_NAME || tag == TAG_CPU_NAME || (tag > TAG_COMPATIBILITY && tag % 2);
        uint64_t value = is_string ? 0 : take_uleb128(&attributes);
        if (tag == TAG_CPU_ARCH_PROFILE)
            return value;
        if (is_string || tag == TAG_COMPATIBILITY)
            skip_string(&attributes);
    }
    return 0;
}

/* The letter of Tag_CPU_arch_profile, or 0. Each vendor has subsections of its own, in any order
 * (Addenda to the ABI for the Arm Architecture, "Build attributes"). */
static uint64_t profile_letter(struct bytes_left section)
{
    static const char public_vendor[] = "aeabi";
    if (section.next == section.end || *section.next++ != 'A')
        return 0;
    for (struct bytes_left vendor, attributes; take_part(&section, 0, &vendor);) {
        if ((size_t)(vendor.end - vendor.next) < sizeof public_vendor ||
            memcmp(vendor.next, public_vendor, sizeof public_vendor) != 0)
            continue;
        skip_string(&vendor);
        for (const uint8_t *tag = vendor.next; take_part(&vendor, 1, &attributes);
             tag = vendor.next) {
            uint64_t letter = *tag == TAG_FILE ? find_profile(attributes) : 0;
            if (letter)
                return letter;
        }
    }
    return 0;
}

bool module_core_profile(const cw_module *module, cw_core_profile *profile)
{
    if (!module->elf)
        return false;
    *profile = CW_CORE_A;
    if (gelf_getclass(module->elf) == ELFCLASS64)
        return true;
    GElf_Shdr header;
    Elf_Scn *section = elf_section_of_type(module->elf, SHT_ARM_ATTRIBUTES, &header);
    const Elf_Data *data = section ? elf_rawdata(section, NULL) : NULL;
    if (!data || !data->d_buf)
        return false;
    const uint8_t *bytes = data->d_buf;
    uint64_t letter = profile_letter(
        (struct bytes_left){bytes, bytes + data->d_size, module->bytes[EI_DATA] == ELFDATA2MSB});
    *profile = letter == 'M' ? CW_CORE_M : letter == 'R' ? CW_CORE_R : CW_CORE_A;
    return letter == 'M' || letter == 'R' || letter == 'A';
}
