import sys

import pytest

from panelplan.cli import main
from panelplan.cli.inputs import Inputs
from panelplan.errors import InputError
from tests.planted import is_case, measured


@pytest.fixture
def inspect(tmp_path, monkeypatch, capsys):
    """Runs the command beside a matrix and its sheet; gives the exit status and the output."""
    cohort = measured("counts", plate=is_case(24), kind=["a", "b", "c", "d,e"] * 6)
    monkeypatch.chdir(tmp_path)
    cohort.values.T.rename_axis("gene").to_csv("matrix.csv")
    cohort.samples.rename_axis("sample").to_csv("sheet.csv")

    def run(arguments):
        monkeypatch.setattr(sys, "argv", ["panelplan", "inspect", *arguments.split()])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, "".join(capsys.readouterr())

    return run


@pytest.mark.parametrize(
    ("arguments", "status", "expected"),
    [
        ("--example", 0, "Cases (BCR/ABL): 37 patients"),
        ("matrix.csv", 0, "Add a sample sheet"),
        ("matrix.csv --samples sheet.csv --label class", 0, "Warning: The batch 'plate'"),
        ("matrix.csv --samples sheet.csv --label class --leave-out s000", 0, "(normal): 11"),
        ("matrix.csv --samples sheet.csv --label kind --classes a,b d,e", 0, "Cases (a + b): 12"),
        ("matrix.csv --samples sheet.csv --label kind --classes a z", 2, "the label 'z'"),
        ("matrix.csv --samples sheet.csv --label class --batch plate", 2, "confounded"),
        ("matrix.csv --samples sheet.csv --label class --transform sqrt", 2, "arcsinh, log2"),
        ("matrix.csv --set-aside s003", 0, "Set aside on request (1): s003."),
        ("matrix.csv --list-all", 0, "s022, s023"),
        ("matrix.csv --use typo", 2, "typo cannot be used"),
        ("matrix.csv --samples sheet.csv --label class --biological", 0, "The planner declared"),
        ("matrix.csv --example", 2, "--example replaces"),
        ("--example --label colour", 2, "no label column 'colour'"),
        ("", 2, "add --example"),
    ],
)
def test_inspect(inspect, arguments, status, expected):
    code, output = inspect(arguments)
    assert expected in output
    assert code == status


def test_reference_genes_replace_the_default_normalisation():
    recipe = Inputs(normalise_by="ACTB, GAPDH,").plan().data.recipe
    assert (recipe.references, recipe.normalisation) == (("ACTB", "GAPDH"), None)


def test_one_sample_is_a_question(inspect, tmp_path):
    (tmp_path / "A.txt").write_text("TP53\t5\nMYC\t90\nEGFR\t0\n")
    assert "Only one sample was read, A." in inspect("A.txt")[1]
    with pytest.raises(InputError, match="Only one sample"):
        Inputs([tmp_path / "A.txt"]).load()[1].prepare()
