"""Where a CNAB return keeps each field, in the manuals' own positions: from 1, with both ends included."""

from dataclasses import dataclass, replace

Span = tuple[int, int]


@dataclass(frozen=True)
class Fields:
    """In CNAB 240, positions count through segment T and on through its segment U, which starts at 241."""

    our_number: Span
    your_number: Span
    occurrence: Span
    date: Span
    credit_date: Span
    due_date: Span
    face_value: Span
    paid: Span
    interest: Span
    fee: Span
    reductions: tuple[Span, ...]
    settlements: str  # the occurrences that are payments
    doubtful: str = ""  # those about a cheque or a reversal, which a person should look at
    spellings: tuple[Span, ...] = ()  # our number with its portfolio, or with its check digit or without
    payer: Span | None = None
    nets_fee: bool = False  # `paid` is what the bank credited
    beside_paid: tuple[Span, ...] = ()  # what the payer paid on top of `paid`
    details: Span | None = None  # in the trailer: how many detail records, then their face values' sum
    face_total: Span | None = None
    settled: Span | None = None  # in the trailer: how many settlements, then their sum
    settled_total: Span | None = None


def _u(first: int, last: int) -> Span:
    return 240 + first, 240 + last


_FEBRABAN = Fields(
    our_number=(38, 57),
    your_number=(59, 73),
    occurrence=(16, 17),
    date=_u(138, 145),
    credit_date=_u(146, 153),
    due_date=(74, 81),
    face_value=(82, 96),
    paid=_u(78, 92),
    interest=_u(18, 32),
    fee=(199, 213),
    reductions=(_u(33, 47), _u(48, 62)),
    settlements="06 17",
    doubtful="44 45 50",
    spellings=((38, 56), (46, 56), (46, 57)),
    payer=(133, 148),
)
_COMMON = Fields(
    our_number=(63, 73),
    your_number=(117, 126),
    occurrence=(109, 110),
    date=(111, 116),
    credit_date=(296, 301),
    due_date=(147, 152),
    face_value=(153, 165),
    paid=(254, 266),
    interest=(267, 279),
    fee=(176, 188),
    reductions=((228, 240), (241, 253)),
    settlements="06 07 08 15 17",
    spellings=((63, 70), (63, 72), (63, 82), (71, 81), (71, 82)),
)
_BRADESCO = replace(
    _COMMON, our_number=(71, 82), spellings=((71, 81),), settlements="06 15 17", doubtful="16 22 40"
)
_SMALL_BANK = replace(_COMMON, spellings=((63, 72),), settlements="06 08")

# By record length, then by bank. A bank that is not listed is read by the entry under "".
LAYOUTS = {
    240: {
        "": _FEBRABAN,
        "033": replace(
            _FEBRABAN,
            our_number=(41, 53),
            spellings=((41, 52),),
            your_number=(55, 69),
            due_date=(70, 77),
            face_value=(78, 92),
            payer=(128, 143),
            fee=(194, 208),
        ),
        "085": replace(_FEBRABAN, settlements="06 17 76 77"),
        "104": replace(
            _FEBRABAN,
            our_number=(40, 56),
            spellings=((40, 57), (42, 56)),
            your_number=(59, 69),
            settlements="06 46",
            doubtful="44 47",
        ),
        "341": replace(
            _FEBRABAN,
            our_number=(41, 48),
            spellings=((41, 49), (38, 48), (38, 49)),
            your_number=(59, 68),
            settlements="06 08",
            doubtful="",
            nets_fee=True,
        ),
        "756": replace(_FEBRABAN, our_number=(38, 47), spellings=((38, 46), (38, 57))),
    },
    400: {
        "": _COMMON,
        "001": replace(
            _COMMON,
            our_number=(64, 80),
            spellings=((71, 80),),
            credit_date=(176, 181),
            fee=(182, 188),
            settlements="05 06 07 08 15",
            doubtful="44 46",
        ),
        "004": replace(_COMMON, our_number=(63, 70), spellings=((63, 69),), settlements="06 07 08"),
        "033": replace(_COMMON, our_number=(63, 70), spellings=((63, 69),), settlements="06 07 08 17"),
        "041": replace(_COMMON, our_number=(63, 72), spellings=((63, 70),), settlements="06 07 08 15"),
        "070": replace(
            _COMMON,
            our_number=(71, 82),
            spellings=(),
            your_number=(93, 105),
            date=(111, 118),
            credit_date=(300, 307),
            due_date=(149, 156),
            face_value=(157, 169),
            paid=(258, 270),
            interest=(271, 283),
            fee=(180, 192),
            settlements="05 06 15 16",
            settled=(87, 91),
            settled_total=(92, 103),
        ),
        "077": replace(
            _COMMON,
            our_number=(71, 81),
            spellings=(),
            your_number=(98, 107),
            occurrence=(90, 91),
            date=(92, 97),
            credit_date=(173, 178),
            due_date=(119, 124),
            face_value=(125, 137),
            paid=(160, 172),
            interest=(0, 0),
            fee=(0, 0),
            settlements="06",
        ),
        "104": replace(
            _COMMON,
            our_number=(57, 73),
            spellings=((59, 73),),
            credit_date=(294, 299),
            settlements="21 22 35",
            doubtful="33 36",
            beside_paid=((267, 279), (280, 292)),
        ),
        "133": replace(_BRADESCO, settlements="06 17", doubtful="44 45 50"),
        "136": replace(
            _COMMON,
            our_number=(52, 62),
            spellings=(),
            your_number=(280, 305),
            fee=(182, 188),
            settlements="01 06 09",
            doubtful="07",
        ),
        "224": _SMALL_BANK,
        "237": replace(_BRADESCO, settled=(87, 91), settled_total=(92, 103)),
        "336": replace(_SMALL_BANK, settlements="06 07 08 75", doubtful="65 69"),
        "341": replace(
            _COMMON,
            our_number=(63, 70),
            spellings=((86, 93), (86, 94), (83, 93), (83, 94)),
            settlements="06 07 08",
            doubtful="69 76",
            nets_fee=True,
            details=(213, 220),
            face_total=(221, 234),
        ),
        "435": _SMALL_BANK,
        "633": _SMALL_BANK,
        "643": _SMALL_BANK,
        "712": _BRADESCO,
        "748": replace(
            _COMMON, our_number=(48, 62), spellings=((48, 55),), credit_date=(0, 0), settlements="06 15 17"
        ),
        "756": replace(
            _COMMON, spellings=((63, 74),), credit_date=(176, 181), fee=(182, 188), settlements="05 06 15"
        ),
    },
}
