"""Running an exported query for real. Each function stores a frame as a table, and queries it."""

import os
import shutil
import socket
import sqlite3
import subprocess
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import duckdb
import pandas as pd
import psycopg


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


def _columns(frame):
    types = {"f": "DOUBLE PRECISION", "i": "BIGINT", "M": "TIMESTAMP", "b": "BOOLEAN"}
    return ", ".join(f"{quoted(n)} {types.get(c.dtype.kind, 'TEXT')}" for n, c in frame.items())


def _rows(frame):
    return frame.astype(object).where(frame.notna(), None).itertuples(index=False)


def fetched(connection, sql):
    cursor = connection.execute(sql)
    return pd.DataFrame(cursor.fetchall(), columns=[column[0] for column in cursor.description])


@contextmanager
def in_sqlite(frame, table):
    dates = {name: c.dt.strftime("%F %T.%f") for name, c in frame.select_dtypes("datetime").items()}
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.execute(f"CREATE TABLE {quoted(table)} ({_columns(frame)})")
        insert = f"INSERT INTO {quoted(table)} VALUES ({', '.join('?' * frame.shape[1])})"
        connection.executemany(insert, _rows(frame.assign(**dates)))
        yield connection


@contextmanager
def in_duckdb(frame, table):
    with duckdb.connect() as connection:
        connection.execute(f"CREATE TABLE {quoted(table)} ({_columns(frame)})")
        texts = dict.fromkeys(frame.select_dtypes(["category", "str"]), object)
        connection.register("given", frame.astype(texts))
        connection.execute(f"INSERT INTO {quoted(table)} SELECT * FROM given")
        yield connection


@contextmanager
def in_postgres(address, frame, table):
    with psycopg.connect(address) as connection:
        connection.execute(f"CREATE TEMPORARY TABLE {quoted(table)} ({_columns(frame)})")
        with connection.cursor().copy(f"COPY {quoted(table)} FROM STDIN") as copy:
            for row in _rows(frame):
                copy.write_row(row)
        connection.execute(f"ANALYZE {quoted(table)}")
        yield connection


def postgres_programs():
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")) or [shutil.which("initdb")]
    return found[-1] and Path(found[-1]).parent


@contextmanager
def postgres_server(programs):
    """The address of a new server on loopback, with default settings. It will not run as root."""
    user = "postgres" if hasattr(os, "geteuid") and os.geteuid() == 0 else None
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [programs / program, "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "-U", "tester", "-A", "trust", "-E", "UTF8", "--locale=C", "--no-sync")
        run("pg_ctl", "-l", "log", "-o", f"-h 127.0.0.1 -p {port} -k ''", "start")
        try:
            yield f"postgresql://tester@127.0.0.1:{port}/postgres"
        finally:
            run("pg_ctl", "-m", "immediate", "stop")
