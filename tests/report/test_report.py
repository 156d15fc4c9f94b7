import io
import json
from dataclasses import replace

import docx
import numpy as np
import pandas as pd
import pytest

from empd_core.cost import Prices
from panelplan import Cohort, prepare
from panelplan.advice import advise
from panelplan.dataset import without_samples
from panelplan.report import report_files
from panelplan.report.charts import tradeoff as charts
from panelplan.report.charts.spec import Band, Line
from panelplan.report.charts.use import hundred_patients
from panelplan.report.contents import compose
from panelplan.report.justification import justification_section
from panelplan.report.outputs import answer_json
from panelplan.report.overview import overview
from panelplan.report.panel_files import panel_files
from panelplan.report.results import cost_table
from panelplan.settings import Design, Goal, Method
from panelplan.study import plan_study

ODD = '#panic("x") $a^{$ <b>*B*</b> _ \\ Опухоль\x07'


def planned(effect, goal=Goal(), case="tumour"):
    values = np.random.default_rng(3).normal(8, 1, (24, 300))
    values[12:, :8] += effect
    samples = [f"s{i:02}" for i in range(24)]
    genes = [f"{case}{i}" if i < 3 else f"g{i}" for i in range(300)]
    sheet = pd.DataFrame({"class": ["normal"] * 12 + [case] * 12}, samples)
    cohort = Cohort(pd.DataFrame(values, samples, genes), sheet, "log", "class")
    method = Method(repeats=7, phase1_sizes=(3, 10), panel_sizes=(5, 20), seed=4)
    return plan_study(prepare(cohort), method, goal), cohort


def read(study, cohort):
    files = report_files(study, cohort)
    assert files["report.pdf"].startswith(b"%PDF")
    word = docx.Document(io.BytesIO(files["report.docx"]))
    headings = [p.text for p in word.paragraphs if p.style.name == "Heading 1"]
    return " ".join(p.text for p in word.paragraphs), headings


def test_a_measured_plan_states_its_record_and_keeps_names_as_text():
    study, cohort = planned(3, case=ODD)
    text, headings = read(study, cohort)
    assert advise(study).headline in text
    assert "7 repeats, with random seed 4" in text
    assert "in 12 folds" in text
    assert ODD[:-1] in text
    assert {"The panel", "Model specification", "Costs"} <= set(headings)


def test_a_forecast_is_called_one():
    text, _ = read(*planned(3, Goal(study_size=60)))
    assert "forecast, not measured" in text
    assert "60 cases and 60 controls" in text


def test_no_signal_justifies_nothing():
    text, headings = read(*planned(0))
    assert "No sample size can be justified" in text
    assert not {"The panel", "Model specification", "Costs"} & set(headings)


def test_a_missed_target_is_not_justified_by_choosing_a_design():
    study, cohort = planned(2, Goal(target=1, absolute=True, assurance=1))
    study = replace(study, chosen=Design(3, 20))
    text, _ = read(study, cohort)
    assert "It was chosen by the planner" in text
    assert "chosen by that rule" not in text


def test_costs_match_a_sum_by_hand():
    study, _ = planned(3)
    amounts = [float(row[4].replace(",", "")) for row in cost_table(study, Design(10, 5)).rows]
    by_hand = [20 * 400, 24 * 300, 24 * 20, 24 * 10 * 1.5, 2000, 10 * 50]
    assert amounts == pytest.approx([*by_hand, sum(by_hand)])


def test_each_cost_is_its_printed_price_times_its_printed_quantity():
    study, _ = planned(3, Goal(prices=Prices(assay_per_gene=1.125, prevalence=0.09)))
    for row in cost_table(study, Design(10, 5)).rows[:-1]:
        price, quantity, amount = (float(cell.replace(",", "")) for cell in row[2:5])
        assert price * quantity == pytest.approx(amount)


def test_the_methods_name_a_sample_that_was_left_out():
    study, cohort = planned(3)
    cohort = without_samples(cohort, ["s05"])
    blocks = compose(plan_study(prepare(cohort), study.method), cohort).blocks
    methods = next(b.text for b in blocks if "steps of preparation" in getattr(b, "text", ""))
    assert "s05" in methods


def test_the_order_lists_hold_every_gene_that_is_costed():
    study, _ = planned(3)
    files, genes = panel_files(study.panel), study.design.genes
    order = pd.read_csv(io.BytesIO(files["order.csv"]))
    assert order.role.tolist() == ["marker"] * genes + ["reference"] * 5
    assert files["order.txt"].decode().split() == order.gene.tolist()
    assert files["panel.txt"].decode().split() == order.gene[:genes].tolist()


@pytest.mark.parametrize(
    ("effect", "goal", "verdict"),
    [(0, Goal(), "profile_more"), (2, Goal(1, True, 1), "not_reached")],
)
def test_answer_json_has_no_design_where_none_is_given(effect, goal, verdict):
    answer = json.loads(answer_json(planned(effect, replace(goal, budget=16_000))[0]))
    assert (answer["verdict"], answer["design"], answer["expected"]) == (verdict, None, None)
    assert answer["cautions"] == []
    profiles = sum(answer["to_profile"].values())
    if verdict == "profile_more":
        assert profiles and answer["next_look"]["cost"] == profiles * (400 + 300)
    else:
        assert (profiles, answer["next_look"]) == (0, None)


@pytest.mark.parametrize("assurance", [0.05, 0.8, 0.99])
def test_the_forecast_frontier_lies_in_its_band(assurance):
    designs = planned(2, Goal(0.8, True, assurance, 60))[0].designs
    band, line = charts.frontier(designs).layers[:2]
    assert isinstance(band, Band) and isinstance(line, Line) and any(line.y)
    assert all(
        m is None or a <= m <= b for a, m, b in zip(band.low, line.y, band.high, strict=True)
    )
    assert charts.accuracy_by_patients(designs, 5).y.range[1] < 1.01


def test_the_number_in_a_cell_says_which_side_of_the_frontier_it_is_on():
    study, _ = planned(2, Goal(study_size=60))
    midway = round(study.designs.rows.low.median(), 2)  # so that designs fall on both sides
    designs = replace(study, goal=Goal(midway, True, study_size=60)).designs
    cells = np.array(charts.design_map(designs, None).layers[0].text).T.ravel()
    shown = [cell.split("(")[1].rstrip(")") for cell in cells]
    passes = [text.isdecimal() and int(text) >= 80 for text in shown]
    assert passes == designs.rows.reaches_target.tolist() and len(set(passes)) == 2


def text_of(blocks):
    cells = [" ".join(row) for block in blocks for row in getattr(block, "rows", ())]
    return " ".join([*(getattr(block, "text", "") for block in blocks), *cells])


def test_a_found_size_is_justified_by_the_target_and_mapped_by_its_rate():
    study, _ = planned(2, Goal(sensitivity=0.9, specificity=0.5, external=True, study_size="auto"))
    answer, first_page = advise(study), text_of(overview(study, []))
    for name in ("Sensitivity", "Specificity", "Area under the ROC curve"):
        assert f"{name} {dict(answer.figures)[name]}" in first_page
    assert "specificity of at least 50% at a threshold set for a sensitivity of 90%" in first_page
    text = text_of(justification_section(study))
    assert "is the smallest that meets the target" in text and "by the planner" not in text
    assert answer.other_sizes.pass_marks_text in text

    designs, design = study.designs, study.design
    cells = charts.design_map(designs, design).layers[0].z
    at = designs.panel_sizes.index(design.genes), designs.phase1_sizes.index(design.patients)
    assert cells[at] == answer.expected["specificity"]
    assert "95% relative accuracy" in charts.papers_frontier(designs).title


def test_the_picture_has_a_mark_for_each_of_100_patients():
    use = advise(planned(1.5, Goal(prices=Prices(prevalence=0.2)))[0]).use
    marks = {layer.name.split(":")[0]: layer for layer in hundred_patients(use).layers}
    assert len({at for layer in marks.values() for at in zip(layer.x, layer.y, strict=True)}) == 100
    assert len(marks["Cases found"].x) == round(20 * use.sensitivity)
    assert len(marks["Controls cleared"].x) == round(80 * use.specificity)
