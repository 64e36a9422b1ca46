import json
from pathlib import Path

MESSY = """Export
id;city;spend;day;won
01;北京;1,5;13/01/2024;yes
02;Lima;NA;14/01/2024;no
03;Lima;7;;no
04;;2;;
"""


def test_describe(run):
    Path("t.csv").write_text(MESSY, "utf-8")
    result = run("describe t.csv")
    assert result.stdout.splitlines()[3:] == [
        "column  kind     missing  distinct  values",
        "id      nominal     0.0%         4  01 (1), 02 (1), 03 (1), ...",
        "city    nominal    25.0%         2  Lima (2), 北京 (1)",
        "spend   number     25.0%         3  1.5 to 7",
        "day     date       50.0%         2  2024-01-13 to 2024-01-14",
        "won     nominal    25.0%         2  no (2), yes (1)",
    ]
    assert "separator=';', header_row=2, decimal=',', day_first=True" in result.stdout
    assert "skipped the rows above it" in result.stderr


def test_describe_with_a_target(run):
    Path("t.csv").write_text(MESSY, "utf-8")
    assert "no 2 (66.7%), yes 1 (33.3%), unlabelled 1" in run("describe t.csv --target won").stdout
    facts = json.loads(run("describe t.csv --target won --number id --json").stdout)
    by_name = {column["name"]: column for column in facts["columns"]}
    assert round(by_name["city"]["information_gain"], 3) == 0.918
    assert (by_name["id"]["range"], facts["settings"]["decimal"]) == ([1, 4], ",")


def test_terminal_codes_in_a_file_are_shown_and_not_obeyed(run):
    Path("t.csv").write_text("a\n\x1b[2Jx\n")
    assert "\\x1b[2Jx" in run("describe t.csv").stdout


def test_convert_there_and_back(run):
    for step in ("train.csv a.arff", "a.arff b.xlsx", "b.xlsx c.parquet", "c.parquet d.csv"):
        run(f"convert {step}")
    assert Path("d.csv").read_bytes() == Path("train.csv").read_bytes()
    assert "also an input" in run("convert d.csv ./d.csv", code=2).stderr
