"""`lastro`."""

from pathlib import Path
from typing import Annotated

import typer

from lastro.cli import browser, credit, credit_init, ledger, research, serve
from lastro.cli.output import FAILED, AsJson, clear_errors, print_json, print_table, say
from lastro.core.errors import UsageError

app = typer.Typer(
    help="Lastro: a back office in which every cent is counted once.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
credit.app.command()(credit_init.init)
app.add_typer(credit.app, name="credit")
app.add_typer(research.app, name="research")
app.add_typer(browser.app, name="browser")
app.add_typer(ledger.app, name="ledger")
app.command()(serve.serve)


@app.command()
def contracts(
    name: Annotated[str | None, typer.Argument(help="Print this contract's JSON Schema.")] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write each schema as DIR/NAME.json.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print every schema, by name.")] = False,
) -> None:
    """List the data contracts, or give their JSON Schemas."""
    from data_contracts.base import dumps
    from data_contracts.catalog import CONTRACTS

    with clear_errors(as_json):
        if name and name not in CONTRACTS:
            raise UsageError(f"no contract is named {name}; the names are {', '.join(CONTRACTS)}")
        schemas = {key: model.model_json_schema() for key, model in CONTRACTS.items() if name in (None, key)}
        if out:
            try:
                out.mkdir(parents=True, exist_ok=True)
                for key, schema in schemas.items():
                    (out / f"{key}.json").write_bytes(dumps(schema, indent=True) + b"\n")
            except OSError as error:
                raise UsageError(f"--out: cannot write in {out}: {error.strerror}") from None
    if as_json or (name and not out):
        print_json(schemas[name] if name else schemas)
    elif out:
        say(f"Wrote {len(schemas)} schema(s) in {out}.")
    else:
        rows = (
            (key, model.__name__, (model.__doc__ or "").split("\n")[0]) for key, model in CONTRACTS.items()
        )
        print_table(["=Name", "=Model", "Holds"], rows)


@app.command()
def doctor(
    file: Annotated[Path | None, typer.Argument(help="A sources file to check as well.")] = None,
    live: Annotated[
        bool, typer.Option("--live", help="Also send one real request to each market service.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Check the settings, the store and the Prefect server. Exits 1 if a check fails."""
    from lastro.cli.doctor import diagnose

    with clear_errors(as_json):
        found = diagnose(file, live=live)
    if as_json:
        print_json(found)
    else:
        states = {"ok": "ok", "aviso": "warning", "falha": "FAILED"}
        print_table(
            ["Check", "=State", "Detail"], ((c.nome, states[c.estado], c.detalhe) for c in found.verificacoes)
        )
    if any(check.estado == "falha" for check in found.verificacoes):
        raise typer.Exit(FAILED)


def main() -> None:
    app(prog_name="lastro")
