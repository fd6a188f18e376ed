"""The design's signals, each counted once in the module that drives it, from Verilator's parse."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element, fromstring

from hopelab.errors import FirmwareError
from hopelab.hardware.design import RAM, TOP, Design
from hopelab.hardware.verilate import parse

_PLAIN_WIRES = ("varref", "sel", "const")  # connections that hold no logic
_COUNTERS = ("int", "integer")  # the types of loop variables, which are unrolled


class Signal(NamedTuple):
    path: tuple[str, ...]  # its instances and blocks from the top, and then its name
    module: str
    bits: int


@dataclass(frozen=True)
class Signals:
    all: tuple[Signal, ...]
    operations: dict[int, str]  # what a step of the program can do, by its code

    @classmethod
    def of(cls, design: Design) -> "Signals":
        tree = _Tree(fromstring(parse(design.sources, TOP, design.settings)))
        if exits := [*tree.root.iter("finish"), *tree.root.iter("stop")]:
            raise FirmwareError(
                f"{tree.place_of(exits[0])} has $finish, $stop, $error or $fatal, "
                "which would end the lab's own process"
            )
        found = tuple(tree.signals(tree.modules[TOP], (TOP,), set()))
        kinds = tree.root.iterfind(".//enumdtype[@name='rlwe_pkg::operation_e']/enumitem")
        return cls(found, {_number(item[0]): item.attrib["name"] for item in kinds})

    @property
    def modules(self) -> list[str]:
        return sorted({signal.module for signal in self.all})

    @property
    def bits(self) -> int:
        return sum(signal.bits for signal in self.all)

    def files(self) -> dict[str, str]:
        """One keeps Verilator from optimising them away; the other lists them for toggles.h."""
        kept = sorted({(signal.module, signal.path[-1]) for signal in self.all})
        rules = "".join(f'public_flat_rd -module "{at}" -var "{name}"\n' for at, name in kept)
        numbers = {module: number for number, module in enumerate(self.modules)}
        rows = "".join(f"SIGNAL({numbers[each.module]}, {_member(each)})\n" for each in self.all)
        return {"signals.vlt": f"`verilator_config\n{rules}", "signals.inc": rows}


def _member(signal: Signal) -> str:
    return "__DOT__".join(signal.path).replace("[", "__BRA__").replace("]", "__KET__")


def _number(constant: Element) -> int:
    """Its name is such as 3'h2."""
    return int(constant.attrib["name"].split("h")[1], 16)


class _Tree:
    def __init__(self, root: Element) -> None:
        self.root = root
        self.modules = {each.attrib["name"]: each for each in root.iter("module")}
        self._types = {each.attrib["id"]: each for each in root.iterfind(".//typetable//*[@id]")}

    def signals(self, module: Element, path: tuple[str, ...], fed: set[str]) -> Iterator[Signal]:
        """`fed` has the inputs that come out of logic with no name of its own."""
        name = module.attrib["origName"]
        outputs = module.iterfind(".//port[@direction='out']//varref")
        driven_below = {each.attrib["name"] for each in outputs}
        for at, item in _items(module, path):
            if item.tag == "instance":
                ports = item.iterfind("port[@direction='in']")
                logic = {p.attrib["name"] for p in ports for e in p if e.tag not in _PLAIN_WIRES}
                yield from self.signals(self.modules[item.attrib["defName"]], at, logic)
                continue
            kind = self._types[item.attrib["dtype_id"]]
            is_elsewhere = (
                at[-1] not in fed if item.get("dir") == "input" else at[-1] in driven_below
            )
            is_constant = (
                item.attrib.keys() & {"param", "localparam"} or item.get("vartype") in _COUNTERS
            )
            is_macro = name == RAM and kind.tag == "unpackarraydtype"
            if not (is_elsewhere or is_constant or is_macro):
                yield Signal(at, name, self._bits(kind))

    def place_of(self, node: Element) -> str:
        file, line, *_ = node.attrib["loc"].split(",")
        (found,) = self.root.iterfind(f"files/file[@id='{file}']")
        return f"{Path(found.attrib['filename']).name}:{line}"

    def _bits(self, kind: Element) -> int:
        if kind.tag == "basicdtype":
            return abs(int(kind.get("left", 0)) - int(kind.get("right", 0))) + 1
        if kind.tag in ("structdtype", "uniondtype"):
            return (sum if kind.tag == "structdtype" else max)([*map(self._bits, kind)])
        ends = [*map(_number, kind.iterfind("range/const"))]
        count = abs(ends[0] - ends[1]) + 1 if ends else 1
        return count * self._bits(self._types[kind.attrib["sub_dtype_id"]])


def _items(block: Element, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Element]]:
    """A module's variables and instances, through its generate blocks."""
    for item in block:
        inside = (*path, item.attrib["name"]) if "name" in item.attrib else path
        if item.tag == "begin":
            yield from _items(item, inside)
        elif item.tag in ("var", "instance"):
            yield inside, item
