import threading

from panelplan.ui import workspace
from panelplan.ui.workspace import MOST_OF_A_KIND, Workspace


def test_a_change_made_while_files_are_being_read_is_not_overwritten(monkeypatch):
    space, edits = Workspace(), []

    def slow_revise(old, new, cache):
        if not edits:
            edits.append(threading.Thread(target=space.edit, args=({"goal.budget": 5.0},)))
            edits[0].start()
            edits[0].join(0.1)
        return new, ()

    monkeypatch.setattr(workspace, "revise", slow_revise)
    space.edit({"goal.target": 0.8})
    edits[0].join()
    assert (space.plan.goal.target, space.plan.goal.budget) == (0.8, 5)


def test_only_the_results_last_used_of_each_kind_are_kept():
    space = Workspace()
    space.remember(("evaluation",), lambda: "slow")
    for run in range(50):
        space.remember(("reading", "in use"), lambda run=run: run)
        space.remember(("reading", run), list)
    assert len(space.cache) == MOST_OF_A_KIND + 1
    assert (space.cache["reading", "in use"], space.cache["evaluation",]) == (0, "slow")
