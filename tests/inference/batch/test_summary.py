"""The aggregate charts of a batch."""

from seqdemo.data.records import ClassifiedText
from seqdemo.data.topics import NEWS_TOPICS
from seqdemo.i18n import get_translator
from seqdemo.inference.batch.input_table import ResultRow
from seqdemo.inference.batch.summary import BatchSummary
from seqdemo.inference.mentions.table import get_topic


def test_unsure_news_counts_under_no_topic():
    record = ClassifiedText("hi", "sport", dict.fromkeys(NEWS_TOPICS, 1 / 11), unsure=True)
    summary = BatchSummary("classify")
    summary.add(ResultRow("1", {}, record.text, record=record))
    html = summary.render_html(get_translator("en"))
    assert "Not news, or unsure" in html
    assert "Sport" not in html
    assert get_topic(record) is None
