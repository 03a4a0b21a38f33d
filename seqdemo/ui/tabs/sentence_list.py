"""The Similarity tab's list of sentences: its heat map, near-duplicates and ranking."""

from dataclasses import dataclass

import numpy as np
from markupsafe import Markup
from numpy.typing import NDArray

from seqdemo.data.normalization import has_words
from seqdemo.data.number_formats import format_similarity
from seqdemo.data.records import DUPLICATE_THRESHOLD, MAX_SIMILARITY
from seqdemo.errors import UserError
from seqdemo.i18n import Translator
from seqdemo.inference import rendering
from seqdemo.inference.model import Model
from seqdemo.progress import ProgressCallback
from seqdemo.ui.components.heat_map import render_heat_map
from seqdemo.ui.components.model_picker import ModelPicker
from seqdemo.ui.components.panel import AnalysisPanel
from seqdemo.ui.components.panel_layout import create_panel_layout
from seqdemo.ui.components.result_export import ResultExport
from seqdemo.ui.components.workbench import create_card
from seqdemo.ui.page import ComponentValues, Page, split_input_lines

MAX_SENTENCES = 100
_MAX_QUOTED_LINE_CHARACTERS = 40


@dataclass(frozen=True)
class SimilarityMatrix:
    """The pairwise `scores` of `sentences`, and each sentence's score against `query`, if any."""

    sentences: list[str]
    query: str
    scores: NDArray[np.floating]
    query_scores: NDArray[np.floating] | None


class HeatMapPanel(AnalysisPanel[SimilarityMatrix]):
    """Compares all sentences of a list, finds near-duplicates, and ranks them against a query."""

    name = "heat-map"
    task = "similarity"
    submit_key = "compare_all"
    text_fields = ("list", "query")
    analyzes_on_input = False
    result_test_id = "heat-map-result"

    def __init__(self, page: Page, picker: ModelPicker) -> None:
        super().__init__(page, picker)
        with create_panel_layout():
            with create_card("panel-input"):
                self.add_text_input(
                    lambda translator: translator("sentence_list", limit=MAX_SENTENCES), 5
                )
                self.add_text_input("list_query", 1)
                self.add_buttons()
            with create_card("panel-output"):
                self.add_result_area()
                self.chart = self.create_html("chart", visible=False)
                self.export = ResultExport(self)
        self.secondary_outputs.append(self.chart)

    def bind_events(self) -> None:
        super().bind_events()
        self.export.bind_events()

    def analyze(
        self, model: Model, texts: list[str], progress: ProgressCallback
    ) -> SimilarityMatrix:
        sentence_lines, query = texts
        sentences = split_input_lines(sentence_lines, MAX_SENTENCES)
        if len(sentences) < 2:
            raise UserError("analysis.too_few_sentences")
        for sentence in sentences:
            if not has_words(sentence):
                line = rendering.truncate_text(sentence, _MAX_QUOTED_LINE_CHARACTERS)
                raise UserError("analysis.line_without_words", line=line)
        has_query = has_words(query)
        inputs = [*sentences, query] if has_query else sentences
        scores = model.get_embedder().compute_similarity_matrix(inputs, progress)
        count = len(sentences)
        query_scores = scores[count, :count] if has_query else None
        return SimilarityMatrix(sentences, query, scores[:count, :count], query_scores)

    def render_result(
        self, result: SimilarityMatrix, values: ComponentValues, translator: Translator
    ) -> ComponentValues:
        chart = _render_matrix(result)
        return {self.result_html: _render_tables(result, translator), self.chart: chart}

    def render_export(
        self, result: SimilarityMatrix, values: ComponentValues, translator: Translator
    ) -> Markup:
        html = Markup()
        if result.query_scores is not None:
            html += rendering.render_note(translator("saved_query", query=result.query))
        html += _render_tables(result, translator)
        return html + _render_matrix(result)


def _render_matrix(matrix: SimilarityMatrix) -> Markup:
    column_labels = [str(index + 1) for index in range(len(matrix.sentences))]
    scores = matrix.scores.tolist()
    return render_heat_map(
        matrix.sentences, column_labels, scores, MAX_SIMILARITY, format_similarity
    )


def _render_tables(matrix: SimilarityMatrix, translator: Translator) -> Markup:
    html = _render_ranking(matrix, translator) + _render_duplicates(matrix, translator)
    return html + rendering.render_note(translator("heat_map_scale"), "aside")


def _render_ranking(matrix: SimilarityMatrix, translator: Translator) -> Markup:
    if matrix.query_scores is None:
        return Markup()
    order = np.argsort(-matrix.query_scores, kind="stable")
    rows = [
        (rank, matrix.sentences[index], format_similarity(matrix.query_scores[index]))
        for rank, index in enumerate(order, 1)
    ]
    return rendering.render_table(map(translator, ("rank", "row_text", "similarity")), rows)


def _render_duplicates(matrix: SimilarityMatrix, translator: Translator) -> Markup:
    """Render each sentence that nearly repeats an earlier one, with its closest match."""
    sentences = matrix.sentences
    rows = []
    for index in range(1, len(sentences)):
        closest_index = matrix.scores[index, :index].argmax()
        score = matrix.scores[index, closest_index]
        if score >= DUPLICATE_THRESHOLD:
            rows.append((sentences[index], sentences[closest_index], format_similarity(score)))
    header = map(translator, ("row_text", "duplicate_candidate", "similarity"))
    return rendering.render_table(header, rows) if rows else Markup()
