from pathlib import Path

import pytest
from streamlit.testing.v1 import AppTest

from panelplan import AmbiguousInput, read_cohort
from panelplan.ui import data_state
from tests.data.planted import is_case, measured

PAGE = Path(__file__).parents[2] / "pages" / "data.py"


@pytest.fixture
def app(tmp_path):
    """The Data page, beside an empty page to visit."""
    (tmp_path / "pages").mkdir()
    (tmp_path / "pages" / "data.py").write_text(PAGE.read_text())
    (tmp_path / "pages" / "tradeoff.py").write_text("")
    (tmp_path / "main.py").write_text(
        "import streamlit as st\nst.navigation(['pages/data.py', 'pages/tradeoff.py']).run()"
    )
    return AppTest.from_file(tmp_path / "main.py", default_timeout=60).run()


def upload(app, cohort, *, sheet=True):
    matrix = cohort.values.T.rename_axis("gene").to_csv().encode()
    app.file_uploader[0].set_value([("matrix.csv", matrix, "text/csv")])
    return upload_sheet(app, cohort) if sheet else app.run()


def upload_sheet(app, cohort):
    sheet = cohort.samples.rename_axis("sample").to_csv().encode()
    return app.file_uploader[1].set_value(("sheet.csv", sheet, "text/csv")).run()


def press(app, label):
    return next(button for button in app.button if button.label == label).click().run()


def in_use(app):
    assert not app.exception
    return app.session_state["workspace"].dataset


def test_the_example_is_one_click_away(app):
    assert in_use(app) is None
    press(app, "Use the example")
    assert in_use(app).classes == ("NEG", "BCR/ABL")
    assert "37 patients" in app.success[0].value
    assert len(app.get("plotly_chart")) == 2


def test_a_matrix_asks_for_its_sheet(app):
    cohort = measured("counts", patient=[*"abcdefghijkl" * 2])
    upload(app, cohort, sheet=False)
    assert "Upload a sample sheet" in app.info[0].value
    upload_sheet(app, cohort)
    assert (in_use(app).classes, in_use(app).groups.max()) == (("normal", "tumour"), 11)
    app.selectbox("data-patient").set_value("").run()
    assert in_use(app).groups is None
    assert "12 patients gave more than one sample" in app.warning[0].value


def test_a_label_coded_in_numbers_among_the_genes_can_be_chosen(app):
    table = measured("log").values.assign(resp=is_case(24) * 1).rename_axis("sample")
    app.file_uploader[0].set_value([("table.csv", table.to_csv().encode(), "text/csv")]).run()
    app.selectbox("data-label").set_value("resp").run()
    assert (in_use(app).classes, len(in_use(app).genes)) == (("0", "1"), 300)


def test_labels_merge_and_a_label_is_in_one_group_only(app):
    upload(app, measured("log", **{"class": [*"abc" * 8]}))
    assert in_use(app) is None
    app.multiselect("data-cases").set_value(["a", "b"]).run()
    app.multiselect("data-controls").set_value(["c"]).run()
    assert in_use(app).classes == ("c", "a + b")
    app.multiselect("data-controls").set_value(["c", "b"]).run()
    assert in_use(app).classes == ("b + c", "a")


def test_choices_survive_another_page_and_a_rerun_computes_nothing(app, monkeypatch):
    upload(app, measured("log"))
    press(app, "Swap cases and controls")
    app.selectbox("data-normalisation").set_value("quantile").run()
    app.multiselect("data-leave-out").set_value(["s000"]).run()
    dataset = in_use(app)
    assert (dataset.classes, len(dataset.y)) == (("tumour", "normal"), 23)
    for step in ("read_cohort", "prepare", "check_quality"):
        monkeypatch.delattr(data_state, step)
    app.switch_page("pages/tradeoff.py").run().switch_page("pages/data.py").run()
    assert in_use(app) is dataset
    assert app.multiselect("data-cases").value == ["normal"]
    assert app.selectbox("data-normalisation").value == "quantile"


def test_new_data_starts_from_the_defaults(app):
    upload(app, measured("log"))
    press(app, "Swap cases and controls")
    app.selectbox("data-normalisation").set_value("quantile").run()
    upload(app, measured("log", seed=1))
    assert in_use(app).classes == ("normal", "tumour")
    assert app.selectbox("data-normalisation").value == "none"


def test_a_sheet_that_is_no_longer_shown_does_not_label_new_data(app):
    upload(app, measured("log"))
    dataset = in_use(app)
    app.switch_page("pages/tradeoff.py").run().switch_page("pages/data.py").run()
    upload(app, measured("log", seed=1), sheet=False)
    assert in_use(app) is dataset
    assert not app.success


@pytest.mark.parametrize(
    "spoil",
    [
        lambda app: upload(app, measured("log", **{"class": "all alike"})),
        lambda app: upload(app, measured("log", 4)),
        lambda app: app.file_uploader[0].set_value([("empty.csv", b"", "text/csv")]).run(),
        lambda app: app.selectbox("data-batch").set_value("plate").run(),
    ],
)
def test_bad_input_leaves_the_loaded_data_in_place(app, spoil):
    dataset = in_use(upload(app, measured("log", plate=is_case(24))))
    spoil(app)
    assert in_use(app) is dataset
    assert (len(app.error), len(app.success)) == (1, 0)
    press(app, "Go back to that")
    assert in_use(app) is dataset
    assert not app.error
    assert "No design will be given" in app.warning[0].value  # the plate is the class


def test_an_ambiguous_file_becomes_a_question_whose_answer_can_be_changed(app, monkeypatch):
    def unsure(*files, scale=None, **options):
        if scale is None:
            raise AmbiguousInput("Counts or not?", option="scale", choices=["counts", "linear"])
        return read_cohort(*files, scale=scale, **options)

    monkeypatch.setattr(data_state, "read_cohort", unsure)
    upload(app, measured("counts"))
    assert app.selectbox("data-reading-scale").value is None
    for scale, transform in (("counts", "log2"), ("linear", "arcsinh")):
        app.selectbox("data-reading-scale").set_value(scale).run()
        assert in_use(app).preprocessor.recipe.transform == transform


def test_the_planner_overrules_the_reader(app):
    cohort = measured("log")
    gene = cohort.values.columns[0]
    cohort.values["ERCC-00002"] = cohort.values[gene] + 1
    upload(app, cohort)
    assert app.dataframe[0].value.iloc[0].tolist() == [
        "ERCC-00002",
        "Set aside as spike-in controls",
    ]
    app.multiselect("data-leave-out").set_value(["s000"]).run()
    app.multiselect("data-use").set_value(["ERCC-00002"]).run()
    app.multiselect("data-set_aside").set_value([gene, "s000"]).run()
    assert ("ERCC-00002" in in_use(app).genes, gene in in_use(app).genes) == (True, False)
    assert len(in_use(app).y) == 23


def test_reference_genes_can_be_named(app):
    cohort = measured("counts")
    genes = tuple(cohort.values.sum().nlargest(2).index)
    upload(app, cohort).multiselect("data-references").set_value(genes).run()
    recipe = in_use(app).preprocessor.recipe
    assert (recipe.normalisation, set(recipe.references)) == ("loading", set(genes))


def test_one_sample_is_a_question(app):
    app.file_uploader[0].set_value([("A.txt", b"TP53\t5\nMYC\t90\nEGFR\t0\n", "text/csv")]).run()
    assert "Only one sample was read" in app.warning[0].value
    assert in_use(app) is None


def test_a_technical_difference_can_be_declared_biological(app):
    upload(app, measured("log", batch=is_case(24)))
    assert "No design will be given" in app.warning[0].value
    assert not app.success
    app.checkbox("data-biological").check().run()
    assert (in_use(app).technical, len(app.success)) == (None, 1)
    app.checkbox("data-biological").uncheck().run()
    assert in_use(app).technical
