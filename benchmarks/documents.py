"""Time 1,000 one-page documents against their plain text: python -m benchmarks.documents DATA

Reading is timed on all documents, and each model on a sample of their texts. Times are CPU time.
"""

import html
import json
import os
import sys
import tempfile
import time
from collections import deque
from itertools import batched
from pathlib import Path

import docx
import psutil
from hwpx import HwpxDocument
from reportlab.lib.styles import ParagraphStyle
from reportlab.pdfbase import cidfonts, pdfmetrics
from reportlab.platypus import Paragraph, SimpleDocTemplate

import seqdemo
from benchmarks.features.measurement import read_cpu_seconds
from benchmarks.timing import read_news_sentences
from recipes.corpus_files import read_lines
from seqdemo.data.formats.rows import ReadOptions
from seqdemo.inference.batch.input_table import InputTable

_DOCUMENT_COUNT = 1000
_DISTINCT_COUNT = 8  # the other documents are links to these; no reader has a cache
_SENTENCES_PER_PAGE = 20
_SUFFIXES = (".txt", ".pdf", ".docx", ".hwpx", ".hwp", ".html", ".md")
_MODELS = ("ner", "headlines")
_KOREAN_FONT = "HYSMyeongJo-Medium"


def read_pages(data_directory: Path) -> list[list[str]]:
    """Return the paragraphs of each distinct page. Half of the pages are Korean."""
    sentence_count = _SENTENCES_PER_PAGE * _DISTINCT_COUNT // 2
    lines = read_lines(data_directory / "klue-ner/train.jsonl.gz")
    sentences = [json.loads(line)["text"] for line in lines[:sentence_count]]
    sentences += read_news_sentences(data_directory)[:sentence_count]
    pages = batched(sentences, _SENTENCES_PER_PAGE)
    return [[" ".join(paragraph) for paragraph in batched(page, 4)] for page in pages]


def write_document(path: Path, paragraphs: list[str]) -> None:
    """Write `paragraphs` in the format of `path`. A Korean PDF is wrapped inside words."""
    match path.suffix:
        case ".pdf":
            is_korean = any("가" <= character <= "힣" for character in paragraphs[0])
            korean_options = {"fontName": _KOREAN_FONT, "wordWrap": "CJK"} if is_korean else {}
            style = ParagraphStyle("body", spaceAfter=6, **korean_options)
            flowables = [Paragraph(html.escape(text), style) for text in paragraphs]
            SimpleDocTemplate(str(path)).build(flowables)
        case ".docx":
            word_document = docx.Document()
            for text in paragraphs:
                word_document.add_paragraph(text)
            word_document.save(str(path))
        case ".hwp" | ".hwpx":
            hangul_document = HwpxDocument.new()
            for text in paragraphs:
                hangul_document.add_paragraph(text)
            hangul_document.save_to_path(path)
        case ".html":
            path.write_text("".join(f"<p>{html.escape(text)}" for text in paragraphs), "utf-8")
        case _:
            path.write_text("\n\n".join(paragraphs), "utf-8")


def measure_reading(suffix: str, pages: list[list[str]]) -> tuple[float, float]:
    """Return the CPU seconds to read the documents, and this process's memory growth in MB."""
    options = ReadOptions("ner", labeled=False, max_bytes=None)
    with tempfile.TemporaryDirectory() as directory:
        paths = [Path(directory, f"{index}{suffix}") for index in range(_DOCUMENT_COUNT)]
        for path, paragraphs in zip(paths, pages, strict=False):
            write_document(path, paragraphs)
        InputTable.scan(Path(directory), options)  # imports the reader
        for index, path in enumerate(paths[len(pages) :]):
            os.link(paths[index % len(pages)], path)
        start_bytes = psutil.Process().memory_info().rss
        start_seconds = read_cpu_seconds()  # includes the worker process that reads PDFs
        table = InputTable.scan(Path(directory), options)
        deque(table.read_rows(), maxlen=0)
        seconds = read_cpu_seconds() - start_seconds
    if table.error_count:
        raise RuntimeError(f"{table.error_count} {suffix} files could not be read.")
    return seconds, (psutil.Process().memory_info().rss - start_bytes) / 1e6


def estimate_model_seconds(name: str, pages: list[list[str]]) -> float:
    """Return the seconds that the model `name` takes on `pages`, scaled to all documents."""
    model = seqdemo.load(name)
    model([paragraphs[0] for paragraphs in pages])
    start_time = time.process_time()
    model(["\n\n".join(paragraphs) for paragraphs in pages])
    return (time.process_time() - start_time) * _DOCUMENT_COUNT / len(pages)


def main(data_directory: Path) -> None:
    """Print each format's reading time, and its total with each model relative to plain text."""
    pdfmetrics.registerFont(cidfonts.UnicodeCIDFont(_KOREAN_FONT))
    pages = read_pages(data_directory)
    model_seconds = {name: estimate_model_seconds(name, pages) for name in _MODELS}
    print(", ".join(f"{name} {seconds:.0f} s" for name, seconds in model_seconds.items()))
    measurements = {suffix: measure_reading(suffix, pages) for suffix in _SUFFIXES}
    text_seconds, _ = measurements[".txt"]
    for suffix, (seconds, megabytes) in measurements.items():
        ratios = "  ".join(
            f"{name} {(seconds + model_time) / (text_seconds + model_time):.2f}×"
            for name, model_time in model_seconds.items()
        )
        print(f"{suffix:6}{seconds:6.1f} s {megabytes:+5.0f} MB  {ratios}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
