"""The peer: dlt merges the same events, as Arrow tables on a primary key. It only loads.

Runs in its own environment: `python dlt_load.py FILE_OR_URL sqlite|duckdb|POSTGRES_URL FOLDER`.

It loads Parquet: into PostgreSQL through ADBC, and into SQLite by inserts, as dlt turns ADBC off there.
DuckDB merges by `upsert`, which SQLite's destination lacks. An API's pages go through Arrow's JSON reader.
"""

import sys
from urllib.parse import urljoin

import dlt
import pyarrow as pa
import pyarrow.csv
import pyarrow.json
import requests

BLOCK, PAGES_IN_A_TABLE = 8 * 2**20, 100
SCHEMA = pa.schema(
    {
        "referencia_externa": pa.string(),
        "identificador_cliente": pa.string(),
        "data_evento": pa.timestamp("us", "UTC"),
        "tipo_evento": pa.string(),
        "valor_evento": pa.decimal128(17, 2),
    }
)
PAGE = pa.schema({"data": pa.list_(pa.struct(SCHEMA)), "links": pa.struct({"next": pa.string()})})


def from_file(path):
    if path.endswith(".csv"):
        types = pa.csv.ConvertOptions(column_types=SCHEMA)
        batches = pa.csv.open_csv(path, pa.csv.ReadOptions(block_size=BLOCK), convert_options=types)
    else:
        batches = pa.json.open_json(path, pa.json.ReadOptions(block_size=BLOCK), pa.json.ParseOptions(SCHEMA))
    for batch in batches:
        yield pa.Table.from_batches([batch])


def from_api(url):
    session, tables = requests.Session(), []
    options = pa.json.ReadOptions(use_threads=False), pa.json.ParseOptions(PAGE)
    while url:
        page = pa.json.read_json(pa.BufferReader(session.get(url).content), *options)
        tables.append(pa.Table.from_struct_array(page["data"][0].values))
        url = (link := page["links"][0]["next"].as_py()) and urljoin(url, link)
        if not url or len(tables) == PAGES_IN_A_TABLE:
            yield pa.concat_tables(tables).combine_chunks()
            tables = []


source, store, folder = sys.argv[1:]
if store == "sqlite":
    destination = dlt.destinations.sqlalchemy(f"sqlite:///{folder}/dlt.db", create_primary_keys=True)
elif store == "duckdb":
    destination = dlt.destinations.duckdb(f"{folder}/dlt.duckdb")
else:
    destination = dlt.destinations.postgres(store)
events = dlt.resource(
    from_api(source) if source.startswith("http:") else from_file(source),
    name="events",
    write_disposition={
        "disposition": "merge",
        "strategy": "upsert" if store == "duckdb" else "delete-insert",
    },
    primary_key="referencia_externa",
)
pipeline = dlt.pipeline("peer", pipelines_dir=folder, destination=destination, dataset_name="main")
pipeline.run(events, loader_file_format="parquet")
