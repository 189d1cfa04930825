"""Turns the library's preprocessed headers into ctypes, so that no layout or signature is written twice.

It reads only as much of C as those headers use, and refuses the rest.
"""
import ctypes
import re
from typing import Any, NamedTuple

SCALARS: dict[str, Any] = {
    "void": None, "char": ctypes.c_char, "_Bool": ctypes.c_bool, "int": ctypes.c_int, "unsigned": ctypes.c_uint,
    "size_t": ctypes.c_size_t, "double": ctypes.c_double,
    **{f"{sign}int{bits}_t": getattr(ctypes, f"c_{sign}int{bits}") for sign in ("", "u") for bits in (8, 16, 32, 64)}}

INLINE_FUNCTION = re.compile(r"static inline [^{]*\{(.*?)^\}", re.DOTALL | re.MULTILINE)
IGNORED = re.compile(r'__attribute__\(\(visibility\("default"\)\)\)|\bconst\b|^#.*', re.MULTILINE)


class Variable(NamedTuple):
    """A member or a parameter."""
    name: str
    type: Any
    base: str  # the name of its type, without pointers or dimensions
    bits: int = 0  # of a bit-field


class Function(NamedTuple):
    result: Any
    parameters: list[Variable]


class Declarations:
    def __init__(self, text: str) -> None:
        self.types = dict(SCALARS)
        self.constants: dict[str, int] = {}
        self.enums: dict[str, list[int]] = {}
        self.functions: dict[str, Function] = {}
        self._tokens: list[str] = re.findall(r"\w+|<<|\S", IGNORED.sub("", INLINE_FUNCTION.sub("", text)))[::-1]
        while self._tokens:
            self._declaration()

        # What the inline wrappers pass as the last arguments of each function that ends in _sized.
        self.sizes: dict[str, tuple[int, ...]] = {}
        for body in INLINE_FUNCTION.findall(text):
            for name in re.findall(r"\w+_sized", body):
                bases = {each.name: each.base for each in self.functions[name].parameters}
                self.sizes[name] = tuple(ctypes.sizeof(self.types[bases.get(operand, operand)])
                                         for operand in re.findall(r"sizeof[ (*]+(\w+)", body))

    def _accept(self, token: str) -> bool:
        return self._tokens[-1] == token and bool(self._tokens.pop())

    def _expect(self, token: str) -> None:
        if not self._accept(token):
            raise ImportError(f"cannot read corewalk's headers at: {' '.join(self._tokens[:-12:-1])}")

    def _number(self) -> int:
        token = self._tokens.pop()
        value = self.constants[token] if token in self.constants else int(token, 0)
        return value << self._number() if self._accept("<<") else value

    def _declaration(self) -> None:
        is_typedef = self._accept("typedef")
        base = self._type()
        if self._accept(";"):
            return
        declared = self._variable(base)
        if self._accept("("):
            function = Function(declared.type, self._parameters())
            if is_typedef:
                self.types[declared.name] = None  # so that a pointer to it is a pointer to void
            else:
                self.functions[declared.name] = function
        else:
            self.types[declared.name] = declared.type
        self._expect(";")

    def _type(self) -> str:
        """Reads a type's name or its definition, and returns the name."""
        word = self._tokens.pop()
        if word not in ("enum", "struct", "union"):
            return word
        name = f"unnamed_{len(self.types)}" if self._tokens[-1] == "{" else self._tokens.pop()
        if word == "enum":
            self._enumerators(name)
        else:
            self.types.setdefault(name, type(name, (ctypes.Union if word == "union" else ctypes.Structure,), {}))
            if self._accept("{"):
                self._members(self.types[name])
        return name

    def _enumerators(self, name: str) -> None:
        self.types[name], self.enums[name] = ctypes.c_uint, []
        self._expect("{")
        value = -1
        while not self._accept("}"):
            constant = self._tokens.pop()
            self.constants[constant] = value = self._number() if self._accept("=") else value + 1
            if constant != f"{name.upper()}_COUNT":
                self.enums[name].append(value)
            if self._tokens[-1] != "}":
                self._expect(",")

    def _members(self, struct: Any) -> None:
        members: list[Variable] = []
        while not self._accept("}"):
            base = self._type()
            members.append(Variable(base, self.types[base], base) if self._tokens[-1] == ";" else self._variable(base))
            while self._accept(","):
                members.append(self._variable(base))
            self._expect(";")
        struct.members = members
        struct._anonymous_ = [each.name for each in members if each.name.startswith("unnamed_")]
        struct._fields_ = [(each.name, each.type, each.bits) if each.bits else each[:2] for each in members]

    def _variable(self, base: str) -> Variable:
        if self._accept("("):  # a pointer to a function
            name = self._variable("void").name
            self._expect(")")
            self._expect("(")
            self._parameters()
            return Variable(name, ctypes.c_void_p, "void")
        kind = self.types[base]
        while self._accept("*"):
            kind = {None: ctypes.c_void_p, ctypes.c_char: ctypes.c_char_p}.get(kind) or ctypes.POINTER(kind)
        name = "" if self._tokens[-1] == ")" else self._tokens.pop()
        if self._accept("["):
            kind *= self._number()
            self._expect("]")
        return Variable(name, kind, base, self._number() if self._accept(":") else 0)

    def _parameters(self) -> list[Variable]:
        parameters = [self._variable(self._type())]
        while self._accept(","):
            parameters.append(self._variable(self._type()))
        self._expect(")")
        return [each for each in parameters if each.type is not None]
