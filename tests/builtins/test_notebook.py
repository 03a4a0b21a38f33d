"""Execution of the notebook in docs/."""

import json

from tests.paths import PROJECT_DIRECTORY

NOTEBOOK_PATH = PROJECT_DIRECTORY / "docs/tour.ipynb"


def test_notebook_runs():
    variables = {}
    for cell in json.loads(NOTEBOOK_PATH.read_text(encoding="utf-8"))["cells"]:
        if cell["cell_type"] == "code":
            exec("".join(cell["source"]), variables)
    assert "<mark" in variables["entities"]._repr_html_()
    assert "손흥민" in list(variables["spans"].loc[102, "text"])
    assert list(variables["labeled"]["label"]) == ["business", "sport", "weather"]
    assert variables["ranking"].index[0] == 103
