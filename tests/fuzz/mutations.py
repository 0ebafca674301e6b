"""Changes to a valid input that keep enough of its structure to get past the first check."""

import gzip
import io
import json
import re
import zipfile
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet

NUMBERS = [
    *("0", "-0", "-1", "00", "0.001", "1.500", "1,500", "1e5", "1E+11", "1e-99", "1e99", "1e400", "9e9999"),
    *("1e999999999", "1e-999999999", "1e99999999999999999999", "0e999999", "999999999999999.99", "9" * 16),
    *("-999999999999999.99", "9" * 19, "9" * 40, "9" * 400, "9" * 5000, f"0.{'0' * 400}1", "NaN", "Infinity"),
    *map(str, (13, 31, 32, 60, 99, 1899, 1900, 2199, 2200, 9999, 2**16, 2**20, 2**31, 2**32, 2**63, 2**64)),
]
DATES = [
    *("0000-00-00", "0001-01-01", "0001-01-01T00:00:00+23:59", "9999-12-31", "9999-12-31T23:59:59-23:59"),
    *("1900-01-01", "2199-12-31T23:59:59", "2018-11-04", "2018-11-04T00:30:00", "2025-02-30", "29/02/2100"),
    *("2025-12-01T24:00:00", "2025-12-01T23:59:60Z", "2025-12-01T10:00:00+99:99"),
    *("12/13/2025", "31/12", "24:00"),
]
CHARACTERS = [
    *"\0\t\n\r\v\x1a\x1b\x1e\x1f\x7f\x85\xa0 \"'\\/,;|.:-+=%$#&*?@_()[]{}<>0aZ",
    *"²½ºßçİǅ٣๓①\u0301\u200b\u2028\u202e\u2212\ufb01\ufdfa\ufeff\ufffd\uffff\uff11\U0001d7d8\U0001f4b8",
]
WORDS = [
    *("", "null", "true", "R$", "US$", "Total", "Saldo anterior", "Saldo", "texto", "data", "valor", "tipo"),
    *(f"\x1e{name}" for name in ("line", "problem", "kind", "indicator", "skip", "twin", "place", "[", "1")),
    *("\\u0000", "\\ud800", "&#0;", "&#xD800;", "_x0000_", "_xD800_", "<![CDATA[", "<!--", "%s", "{0}", "{{"),
    *("\r\n", "http://[", "//a:b/", "?page=", "../", "cpf", "52998224725", "529.982.247-25"),
]
ODD = [*NUMBERS, *DATES, *CHARACTERS, *WORDS]
_ENCODINGS = ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252", "cp850", "mac-roman"]
_LONGEST_RUN = 2**16
_STRETCH = 200_000
_SPLITS = [r"\w+|\W", r"[^,;\t|\n<>\"]+|.|\n", r".*\n|.+", r"\S+\s*|\s+", r"[0-9]+|[^0-9]+"]


def _times(random, size):
    return max(2, random.choice([8, 40, 300, 300, 2000, 2000, 9000, _LONGEST_RUN]) // max(size, 1))


def edited(random, text, others=()):
    """One to four changes to its words, cells, lines or numbers. `others` are more words to use."""
    for _ in range(random.choice([1, 1, 2, 4])):
        pieces = re.findall(random.choice(_SPLITS), text) or [""]
        at, other = random.randrange(len(pieces)), random.randrange(len(pieces))
        piece, odd = pieces[at], random.choice(others if others and random.random() < 0.6 else ODD)
        span = "".join(pieces[at : at + random.randint(1, 4)])
        match random.randrange(12):
            case 0 | 1:
                pieces[at] = odd
            case 2:
                pieces[at] = random.choice([odd + piece, piece + odd])
            case 3:  # a record of fixed width keeps its positions
                start = random.randrange(len(piece) + 1)
                pieces[at] = (piece[:start] + odd + piece[start + len(odd) :])[: len(piece)]
            case 4:
                pieces[at] = ""
            case 5:
                pieces[at], pieces[other] = pieces[other], piece
            case 6:
                pieces.insert(other, span)
            case 7:
                pieces = [odd[:40] if each == piece else each for each in pieces]
            case 8:
                pieces = random.choice([pieces[:at], pieces[at:]]) if random.random() < 0.5 else pieces
            case 9:
                pieces[at] = span * _times(random, len(span))
            case 10:
                run = random.choice([odd, *piece[:2]])
                pieces[at] = (
                    random.choice(["", piece]) + run * _times(random, len(run)) + random.choice(["x", piece])
                )
            case 11:
                pieces[at] = re.sub("[0-9]+", random.choice(NUMBERS), piece, count=1)
        text = "".join(pieces)[: 2 * _LONGEST_RUN]
    return text


def stretched(random, data):
    """One character, word or line many times over, where work that is not linear shows as a hang."""
    if data.startswith(b"PK"):
        members = unzipped(data)
        name = random.choice([name for name in members if re.search("sheet|Strings|styles|book", name)])
        return zipped(members | {name: stretched(random, members[name])})
    text, inside = data.decode("latin-1"), {b"{": '"', b"[": '"', b"<": '>"'}.get(data[:1])
    pieces = re.findall(random.choice(_SPLITS), text)
    at, most = random.randrange(len(pieces)), 3
    if inside and random.random() < 0.8:  # within a string, so that the document stays well formed
        pieces = re.findall(r"\w+|\W", text)
        starts = [at for at in range(1, len(pieces)) if pieces[at - 1] in inside and pieces[at].isalnum()]
        at, most = random.choice(starts), 1
    span = "".join(pieces[at : at + random.randint(1, most)])
    run = random.choice([span, span, span[0], span[-1], *random.sample([*" 01a.,-/(", "1 ", "1.", "a "], 3)])
    size = random.choice([_STRETCH, _STRETCH, _STRETCH // 100, _STRETCH // 1000])
    pieces[at] = run * (size // len(run)) + random.choice(["", "", "x", "!"]) + pieces[at]
    return "".join(pieces).encode("latin-1")


def damaged(random, data):
    """Bytes flipped, lost or set to a large count. Binary formats keep their index at the end."""
    changed = bytearray(data)
    for _ in range(random.choice([1, 1, 2, 8])):
        at = random.randint(random.choice([0, len(changed) // 2]), len(changed))
        new = random.choice(
            [random.randbytes(1), random.randbytes(1), b"\0", b"\xff\xff\xff\x7f", b"\xfe\xff\x7f"]
        )
        changed[at : at + random.choice([len(new)] * 9 + [0, 50])] = new
    return bytes(changed)


def text(random, data):
    return edited(random, data.decode()).encode()


def text_file(random, data):
    changed = edited(random, data.decode())
    encoded = changed.encode(random.choice(_ENCODINGS) if random.random() < 0.15 else "utf-8", "replace")
    return damaged(random, encoded) if random.random() < 0.1 else encoded


class _Written(str):
    """JSON text that Python has no value for."""


def _json(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(key)}: {_json(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_json, value)) + "]"
    return value if isinstance(value, _Written) else json.dumps(value)


def _places(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from _places(value[key])


def _odd_value(random, old, places):
    holder, key = random.choice(places)
    depth = random.choice([1, 2, 31, 33, 200, 300, 900, 5000])
    match random.randrange(10):
        case 0:
            return random.choice([None, True, False, [], {}, [None], [[]], [{}], "", "\ud800", "a\0b"])
        case 1 | 2:
            return _Written(random.choice(NUMBERS))
        case 3 | 4:
            return random.choice(ODD)
        case 5:
            return _Written(_json(holder[key]))
        case 6:
            opening, closing = random.choice([("[", "]"), ('{"a":', "}"), ('{"data":[', "]}")])
            return _Written(opening * depth + _json(old) + closing * depth)
        case 7:
            items = old if isinstance(old, list) and old else [old]
            return _Written(_json(items * _times(random, len(_json(items)))))
    return edited(random, old if isinstance(old, str) else _json(old))


def json_value(random, data):
    """Mostly valid JSON, with a value or a key changed."""
    if random.random() < 0.15:
        return text_file(random, data)
    root = [json.loads(data, parse_float=_Written)]
    for _ in range(random.choice([1, 1, 2, 3])):
        holder, key = random.choice(places := list(_places(root)))
        if isinstance(holder, dict) and random.random() < 0.25:
            moved = holder.pop(key)
            if random.random() < 0.6:
                holder[random.choice([edited(random, key), str(random.choice(places)[1])])] = moved
        else:
            holder[key] = _odd_value(random, holder[key], places)
    return _json(root[0]).encode()


def json_lines(random, data):
    lines = data.splitlines()
    at = random.randrange(len(lines))
    lines[at] = json_value(random, lines[at])
    return b"\n".join(lines) if random.random() < 0.7 else text_file(random, data)


def gzipped(random, data):
    content = text_file(random, gzip.decompress(data))
    cut = random.randint(0, len(content))
    packed = gzip.compress(content[:cut], mtime=0) + gzip.compress(content[cut:], mtime=0)
    return damaged(random, packed) if random.random() < 0.5 else packed


def unzipped(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(members, level=1):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, level)
    return file.getvalue()


_XML_PARTS = [r"(?<=>)[^<]+", r"(?<=>)[^<]+", r'(?<==")[^"]*', r"<c .*?</c>", r"<row.*?</row>", r"<[^<>]*/>"]
_CELLS = ["XFD1", "XFD1048576", "ZZZ9", "A0", "A1:XFD1048576"]
_ATTRIBUTES = [*NUMBERS, *_CELLS, *"sbden", "str", "hidden"]


def workbook(random, data):
    """Mostly well-formed XML in a sound zip, with a text, an attribute or an element changed."""
    if random.random() < 0.1:
        return damaged(random, data)
    members = unzipped(data)
    sheets = [name for name in members if "sheets/" in name]
    for _ in range(random.choice([1, 1, 3])):
        name = random.choice(sheets if random.random() < 0.75 else list(members))
        xml = members[name].decode()
        if not (found := list(re.finditer(random.choice(_XML_PARTS), xml))):
            continue
        old = random.choice(found)
        if old[0].startswith("<"):
            new = old[0] * random.choice([0, 2, _times(random, len(old[0]))])
        else:
            new = random.choice([random.choice(_ATTRIBUTES), edited(random, old[0])])
            new = re.sub(r'[\x00-\x08\x0b-\x1f<&"\uffff]', lambda c: f"_x{ord(c[0]):04X}_", new)
        members[name] = (xml[: old.start()] + new + xml[old.end() :]).encode()
    return zipped(members)


def _odd_column(random, size):
    def of(values, kind=None):
        return pa.array(random.choices([*values, None], k=size), kind)

    longs, ints = (
        of([0, -1, 2**63 - 1, -(2**63), 10**15], pa.int64()),
        of([0, -1, 2**31 - 1, -(2**31)], pa.int32()),
    )
    unit = random.choice(["s", "ms", "us", "ns"])
    floats = of([0.1, -0.0, 1e308, 5e-324, 2.0**63, float("inf"), float("nan")])
    column = random.choice(
        [
            *(longs, longs.view(pa.uint64()), longs.view(pa.duration(unit)), longs.view(pa.time64("ns"))),
            longs.view(pa.timestamp(unit, random.choice([None, "UTC", "Mars/Olympus", "+99:99"]))),
            *(ints.view(pa.date32()), ints.view(pa.time32("ms")), pa.nulls(size), of([True])),
            floats.cast(random.choice([pa.float16(), pa.float32(), pa.float64()]), safe=False),
            of([Decimal("9" * 38), Decimal(0)], pa.decimal256(76, 38)),
            of([b"\xff\0", b""], random.choice([pa.binary(), pa.large_binary()])),
            of([b"\xff" * 16], pa.binary(16)).view(pa.uuid()),
            of(ODD, random.choice([pa.string(), pa.large_string(), pa.string_view()])),
            of(ODD, pa.string()).dictionary_encode(),
            of([[("a", 1)], []], pa.map_(pa.string(), pa.int8())),
        ]
    )
    for _ in range(random.choice([0, 0, 0, 1, 2, 40])):
        nested = pa.StructArray.from_arrays([column], [random.choice(WORDS)])
        column = random.choice([nested, pa.ListArray.from_arrays(range(size + 1), column)])
    return column


def parquet(random, data):
    """A column of another type or name, or damage to the pages or the footer."""
    if random.random() < 0.4:
        return damaged(random, data)
    table = pyarrow.parquet.read_table(pa.BufferReader(data), use_threads=False)
    at = random.randrange(table.num_columns)
    name = table.column_names[at] if random.random() < 0.85 else edited(random, table.column_names[at])
    table = table.set_column(at, name, _odd_column(random, len(table)))
    try:
        pyarrow.parquet.write_table(table, file := io.BytesIO(), compression=random.choice(["none", "zstd"]))
    except pa.ArrowException:  # not every Arrow type can be written
        return damaged(random, data)
    return damaged(random, file.getvalue()) if random.random() < 0.2 else file.getvalue()


def any_file(random, data):
    for start, mutate in (
        (b"PK", workbook),
        (b"PAR1", parquet),
        (b"\x1f\x8b", gzipped),
        (b'{"cpf', json_lines),
    ):
        if data.startswith(start):
            return mutate(random, data)
    return (json_value if data.startswith((b"[", b"{")) else text_file)(random, data)
