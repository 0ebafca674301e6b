"""The peer: dlt merges the same CSV into SQLite, as Arrow tables on a primary key. It only loads.

Runs in its own environment: `python dlt_load.py EVENTS.csv FOLDER`.
"""

import sys

import dlt
import pyarrow as pa
import pyarrow.csv

path, folder = sys.argv[1:]


@dlt.resource(write_disposition="merge", primary_key="referencia_externa")
def events():
    types = {"identificador_cliente": pa.string(), "valor_evento": pa.decimal128(17, 2)}
    options = pyarrow.csv.ReadOptions(block_size=8 * 2**20)
    for batch in pyarrow.csv.open_csv(
        path, options, convert_options=pyarrow.csv.ConvertOptions(column_types=types)
    ):
        yield pa.Table.from_batches([batch])


destination = dlt.destinations.sqlalchemy(f"sqlite:///{folder}/dlt.db", create_primary_keys=True)
dlt.pipeline("peer", pipelines_dir=folder, destination=destination, dataset_name="main").run(events())
