"""The peer's side of benchmarks/ledger.py: price-parser finds an amount, and dateparser a date."""

import json
import sys
import time
from datetime import datetime

from dateparser.search import search_dates
from price_parser import Price

NOW = datetime.fromisoformat(sys.argv[1])
SETTINGS = {"RELATIVE_BASE": NOW, "PREFER_DATES_FROM": "past", "DATE_ORDER": "DMY"}


def read(text):
    amount, dates = Price.fromstring(text).amount, search_dates(text, ["pt"], SETTINGS)
    return str(amount or 0), f"{dates[0][1] if dates else NOW:%Y-%m-%d}"


texts = json.load(sys.stdin)
read("ontem 10")
started = time.perf_counter()
found = [read(text) for text in texts]
json.dump({"seconds": time.perf_counter() - started, "found": found}, sys.stdout)
