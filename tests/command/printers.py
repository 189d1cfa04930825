"""Prints bytes as text: in layouts that are drawn at random, and as records."""
import textwrap

PREFIXES = ["", "", "", "00> ", "> ", "[   12.{row:06}] etb: ", "10:11:12.{milliseconds:03} -> ", "I ({row}) trace: ",
            "Dec 12 10:11:12 board kernel: ", "2027-01-02T10:11:12.{milliseconds:03}Z ", "TRACE "]
ADDRESSES = ["", "", "{address:08x}: ", "{address:#010x}  ", "{address:08X} = ", "{offset:04x}: ", "{offset:07o} ",
             "{address:#x} <etb+{offset}>:\t", "SD:{address:08X}|", "[{offset:04x}] ", "etb[{index}] = ", "{address:08x} | "]
NOTES_BEFORE = ["", "", "(gdb) x/64xw 0x20000000\n", "J-Link>mem32 20000000,100\n", "Trace buffer follows\n\n"]
NOTES_AFTER = ["", "", "(gdb) quit\n", "write pointer: 00000050\n", "done in 12 ms\n"]


def shown(row):
    return "".join(chr(byte) if 32 <= byte < 127 else "." for byte in row)


def numbers(data, size, order="little", signed=False):
    return [int.from_bytes(data[i:i + size], order, signed=signed) for i in range(0, len(data), size)]


def draw_number_style(chance):
    """Returns a word's size, whether it has a sign, and its format."""
    size = chance.choice([1, 1, 2, 4, 4, 8])
    fixed = [f"{{:0{2 * size}x}}", f"{{:0{2 * size}X}}", f"0x{{:0{2 * size}x}}"]
    style = chance.choice(3 * fixed + ["{:#x}", "{:x}", "{}", "{:d}", f"{{:0{2 * size}X}}h"] + ["{:08b}"] * (size == 1))
    return size, style == "{:d}", style


def draw_rows(chance, data):
    size, signed, style = draw_number_style(chance)
    columns = chance.choice([size, 8, 16, 16, 32])
    gap = chance.choice([" ", " ", "  ", "\t", ", ", ","])
    is_plain = style.startswith("{:0") and gap == " " and columns >= 16
    middle = chance.choice([gap, " - ", "  ", " | "]) if is_plain else gap
    text = chance.choice(["", "  {}", "  |{}|", " {}"]) if is_plain else ""
    start = chance.choice(PREFIXES) + chance.choice(ADDRESSES)
    lines = []
    for number, offset in enumerate(range(0, len(data), columns)):
        row = data[offset:offset + columns]
        words = [style.format(word) for word in numbers(row, size, signed=signed)]
        half = max(columns // size // 2, 1)
        lines.append(start.format(address=0x20000000 + offset, offset=offset, index=offset // size, row=number,
                                  milliseconds=number % 1000)
                     + middle.join(filter(None, [gap.join(words[:half]), gap.join(words[half:])]))
                     + text.format(shown(row)))
    return chance.choice(NOTES_BEFORE) + "\n".join(lines) + "\n" + chance.choice(NOTES_AFTER)


def draw_list(chance, data):
    size, signed, style = draw_number_style(chance)
    opening, closing = chance.choice([("$1 = {", "}"), ("[", "]"), ("trace = [", "]"), ("uint32_t etb[64] = {\n", "\n};")])
    items = ", ".join(style.format(word) for word in numbers(data, size, signed=signed))
    return opening + "\n  ".join(textwrap.wrap(items, chance.choice([60, 78, len(items)]))) + closing + "\n"


def draw_csv(chance, data):
    size, signed, style = draw_number_style(chance)
    heading, row = chance.choice([
        ("index,address,data", "{index},{address:#010x},{word}"),
        ("Index,Address,Data", "{index},0xe0042010,{word}"),
        ("", "{index},{address:#010x},{word}"),
        ('name,type,start_time,duration,"data"', '"Async Serial","data",{time:.7f},4.75e-06,{word}'),
        ("", '"Async Serial","data",{time:.7f},4.75e-06,{word}'),
        ("Time [s],Value,Parity Error,Framing Error", "{time:g},{word},,"),
        ("value,index", "{word},{index}"),
    ])
    lines = [row.format(index=i, address=0x20000000 + i * size, time=i * 5e-6, word=style.format(word))
             for i, word in enumerate(numbers(data, size, signed=signed))]
    return "\n".join([heading, *lines, ""]).replace(",", chance.choice(",,;\t"))


def draw_text(chance, data):
    return chance.choice([draw_rows, draw_rows, draw_rows, draw_list, draw_csv])(chance, data)


def draw_encoding(chance, text):
    text = text.replace("\n", chance.choice(["\n", "\n", "\r\n", "\r"]))
    return chance.choice([text.encode()] * 3 + [("\ufeff" + text).encode(name) for name in ("utf-8", "utf-16-le", "utf-16-be")])


def hard_wrapped(text, width):
    return "".join(line[i:i + width] + "\n" for line in text.splitlines() for i in range(0, len(line), width))


def intel_record(kind, offset, data=b""):
    fields = bytes([len(data)]) + offset.to_bytes(2, "big") + bytes([kind]) + data
    return ":" + (fields + bytes([-sum(fields) % 256])).hex().upper() + "\n"


def intel_hex(pieces):
    """`pieces` are pairs of an address and bytes."""
    return "".join(intel_record(4, 0, (address >> 16).to_bytes(2, "big")) + intel_record(0, address & 0xffff, data)
                   for address, data in pieces) + intel_record(1, 0)


def s_record(kind, address, data=b""):
    fields = address.to_bytes({2: 3, 3: 4, 7: 4}.get(kind, 2), "big") + data
    fields = bytes([len(fields) + 1]) + fields
    return f"S{kind}" + (fields + bytes([~sum(fields) % 256])).hex().upper() + "\n"


def s_records(pieces):
    return (s_record(0, 0, b"dump") + "".join(s_record(3 if address >> 16 else 1, address, data) for address, data in pieces)
            + s_record(5, len(pieces)) + s_record(7, 0))


def pieces_of(data, address, size=16):
    return [(address + i, data[i:i + size]) for i in range(0, len(data), size)]
