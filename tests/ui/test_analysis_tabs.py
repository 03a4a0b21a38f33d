"""The Entities, Parts of speech, Similarity and Headlines tabs, in Chromium."""

import re

from playwright.sync_api import expect

from tests.samples import FILLER_SENTENCE
from tests.ui.browser_actions import (
    get_entity_marks,
    get_result,
    open_details,
    open_model_picker,
    open_options,
    open_tab,
    submit_texts,
)

MARKUP = '<b>Kim</b> & "Lee" **x** $x$ ${1+1} {{value}}'
# Gradio's frontend wraps its reactive state in proxies. unproxy_listeners.js exempts the listeners.
COUNT_PROXIES = """
window.proxyCounts = {all: 0, listeners: 0};
window.Proxy = new Proxy(Proxy, {
    construct(constructor, [target, handler]) {
        proxyCounts.all++;
        if (Object.hasOwn(target, "backend_fn")) proxyCounts.listeners++;
        return new constructor(target, handler);
    },
});"""


def set_ime_composition(cdp_session, text):
    parameters = {"text": text, "selectionStart": 1, "selectionEnd": 1}
    cdp_session.send("Input.imeSetComposition", parameters)


def check_initial_layout(page):
    page.set_viewport_size({"width": 1440, "height": 900})
    mark = page.locator("#entities-answer mark").first
    expect(mark).to_have_text(re.compile(r"박서연Person \d+%"))
    expect(mark.locator("i")).to_be_hidden()
    mark.focus()
    expect(mark.locator("i")).to_be_visible()
    input_box = page.locator("#entities-text1").bounding_box()
    result_box = get_result(page).bounding_box()
    assert result_box["x"] > input_box["x"] + input_box["width"]
    assert result_box["y"] < 300
    page.wait_for_function("[...document.fonts].some((font) => font.status === 'loaded')")
    expect(page.locator("#entities-model")).to_be_hidden()
    expect(page.locator("#threshold")).to_be_hidden()
    expect(page.locator("#device")).to_contain_text(re.compile("ONNX Runtime int8|torch fp16"))
    page.get_by_role("button", name="History").click()
    expect(get_entity_marks(page).first).to_have_text("Marie Curie")


def check_legend_threshold_table_and_tokens(page):
    submit_texts(page, "entities", "😀 이수진이 부산으로 갔다.")
    expect(get_entity_marks(page)).to_have_text(["이수진", "부산"])
    page.locator("#entities-legend").get_by_role("button", name="Country or city").click()
    expect(get_entity_marks(page)).to_have_text(["부산"])
    open_details(page, "entities")
    expect(page.locator("#entities-table td")).to_have_text(
        ["부산", "Country or city", re.compile("%"), "7", "9"]
    )
    page.locator("#show-tokens input").check()
    expect(page.locator("#entities-tokens")).to_contain_text("B-PERSON")
    page.get_by_role("button", name="메신저").click()
    expect(get_entity_marks(page).first).to_have_text("민지")
    open_options(page, "entities")
    threshold = page.locator("#threshold input[type=number]")
    default_threshold = threshold.input_value()
    threshold.fill("100")
    expect(page.locator("#entities-answer")).to_contain_text("Hidden by the confidence threshold")
    expect(get_entity_marks(page)).to_have_count(0)
    threshold.fill(default_threshold)
    expect(get_entity_marks(page).first).to_have_text("민지")


def check_picker_accepts_built_in_model_or_hub_id(page):
    page.get_by_role("button", name="회사 소식").click()
    expect(get_entity_marks(page).first).to_have_text("박서연")
    model_dropdown = open_model_picker(page, "entities")
    model_dropdown.click()
    page.get_by_role("option", name="Korean, 14 types").click()
    expect(page.locator("#entities-legend")).to_contain_text("Role or culture")
    expect(page.locator("#entities-answer")).to_contain_text("This model is for Korean")
    model_dropdown.fill("<i>no")
    model_dropdown.press("Enter")
    expect(page.locator("#entities-answer")).to_contain_text("There is no model '<i>no'")
    model_dropdown.fill("dslim/bert-base-NER")
    model_dropdown.press("Enter")
    submit_texts(page, "entities", "Ann Lee speaks German.")
    expect(page.locator("#entities-legend")).to_contain_text("Other name", timeout=180_000)


def check_entity_markup_is_escaped(page):
    output = submit_texts(page, "entities", f"{MARKUP}\nsecond  line")
    expect(output).to_contain_text("second")
    displayed_text = output.locator(".sq-text").evaluate(
        """(element) => {
            element.querySelectorAll("small").forEach((caption) => caption.remove());
            return element.innerText;
        }"""
    )
    assert displayed_text == f"{MARKUP}\nsecond  line"


def check_headline_markup_is_escaped(page):
    expect(submit_texts(page, "headlines", f"{MARKUP}\n{MARKUP}").locator("td").first).to_have_text(
        MARKUP
    )
    expect(page.locator("#headlines-chart tbody th").first).to_contain_text(MARKUP)


def check_korean_ime_input(page):
    text_box = page.locator("#entities-text1 textarea")
    text_box.fill("")
    cdp_session = page.context.new_cdp_session(page)
    for compositions in ["ㅂ부", "ㅅ사산", "ㅇ에", " ", "ㄱ가갔", "ㄷ다"]:
        for composition in compositions:
            set_ime_composition(cdp_session, composition)
        cdp_session.send("Input.insertText", {"text": compositions[-1]})
    page.locator("#entities-go").click()
    expect(get_entity_marks(page)).to_have_text(["부산"])
    expect(text_box).to_have_value("부산에 갔다")


def check_long_text_pagination_and_length_limit(page):
    output = submit_texts(page, "entities", FILLER_SENTENCE * 200 + "Then Angela Merkel spoke.")
    expect(page.locator("#entities-pager")).to_contain_text("Page 1 of 4")
    page.locator("#entities-pager").get_by_role("button", name="Last").click()
    expect(get_entity_marks(page)).to_have_text(["Angela Merkel"])
    submit_texts(page, "entities", "word " * 60_001)
    expect(output).to_contain_text("the limit is 300,000")
    expect(page.locator("#entities-pager")).to_be_hidden()


def check_notes_for_empty_text_and_unsupported_language(page):
    expect(submit_texts(page, "entities", " ")).to_contain_text("Type or paste")
    expect(submit_texts(page, "entities", "東京に行きました")).to_contain_text("Korean and English")


def check_parts_of_speech(page):
    output = submit_texts(page, "pos", "Dogs barked. 아이가 밥을 먹었다.")
    expect(output.locator(".sq-chip").first).to_have_text("DogsNounNOUN · NNS")
    expect(output.locator(".sq-sentence")).to_have_count(2)
    morphemes = output.locator(".sq-chip", has_text="먹었다").locator(".sq-morphemes > span")
    expect(morphemes).to_have_text(["먹Verb", "었Ending", "다Ending"])
    page.locator("#pos-legend").get_by_role("button", name="Verb").click()
    expect(output.locator(".sq-chip:not(.sq-plain) b")).to_have_text(["barked", "먹었다"])
    open_details(page, "pos")
    expect(page.locator("#pos-chart .sq-bars i")).to_have_count(3)
    expect(page.locator("#pos-key-words td")).to_have_text(
        ["Nouns", "dogs, 아이, 밥", "Verbs", "barked, 먹다"]
    )
    expect(page.locator("#pos-glossary")).to_contain_text("Particle that marks the object")
    expect(page.locator("#pos-glossary")).to_contain_text("밥/NNG + 을/JKO")


def check_pair_verdicts(page):
    output = submit_texts(page, "similarity", "The shop is open.", "The shop is not open.")
    expect(output).to_contain_text("contradicts", timeout=180_000)
    expect(output).not_to_contain_text("same")
    expect(
        submit_texts(page, "similarity", "A girl plays the violin.", "A child makes music.")
    ).to_contain_text("follows")
    page.locator("#swap").click()
    expect(page.locator("#similarity-text1 textarea")).to_have_value("A child makes music.")
    expect(output).not_to_contain_text("follows")


def check_heat_map(page):
    open_details(page, "similarity")
    expect(page.locator("#heat-map-chart tbody td")).to_have_count(36)
    submit_texts(page, "heat-map", "\n".join(f"Room {number}" for number in range(100)))
    expect(page.locator("#heat-map-chart tbody th")).to_have_count(100)
    expect(submit_texts(page, "heat-map", "a\n" * 101)).to_contain_text("the limit is 100")


def check_headline_topics(page):
    output = page.locator("#headlines-answer")
    expect(output.locator("td").nth(1)).to_have_text("Health")
    expect(output).to_contain_text("Politics, World, Business, Technology, Science")
    expect(page.locator("#headlines-chart .sq-bars span").first).to_have_text("Health")
    expect(page.locator("#headlines-chart")).to_contain_text("Every other topic is below 1%")
    submit_texts(page, "headlines", "Aple unviels new iphnoe\n\n프로야구 두산 5연승\n123\nHi, Mom")
    expect(output.locator("td:nth-child(2)")).to_contain_text(
        ["Technology", "Sport", "No topic", "Not news, or unsure"]
    )
    expect(page.locator("#headlines-chart thead th")).to_have_count(11)


def check_word_alignment(page):
    submit_texts(page, "similarity", "The dog is asleep.", "개가 자고 있다.")
    expect(page.locator("#similarity-explanation")).to_contain_text("dog ↔ 개가")
    aligned_words = page.locator("#similarity-explanation .sq-chip").first
    expect(aligned_words).to_be_hidden()
    page.locator("#similarity-explanation summary").click()
    expect(aligned_words).to_be_visible()


def check_typed_topics(page):
    page.locator("#headlines-topics input").fill("<b>weather</b>, cooking")
    submit_texts(page, "headlines", "Heavy snow is expected\nHow to bake bread")
    expect(page.locator("#headlines-answer td:nth-child(2)")).to_have_text(
        ["<b>weather</b>", "cooking"]
    )
    page.locator("#headlines-explanation").get_by_role("button", name="Next").click()
    expect(page.locator("#headlines-explanation figcaption")).to_have_text("Why “cooking”")


def check_error_follows_language_and_clears_with_cause(page):
    output = submit_texts(page, "heat-map", "One sentence")
    expect(output).to_contain_text("at least two sentences")
    page.locator("#language").get_by_text("한국어").click()
    expect(output).to_contain_text("문장을 두 개 이상")
    page.locator("#heat-map-text1 textarea").fill("One sentence\nAnother sentence")
    expect(output).to_contain_text("입력이 바뀌었습니다")
    expect(output).not_to_contain_text("문장을 두 개 이상")


def check_live_analysis_preserves_ime_composition(page):
    text_box = page.locator("#entities-text1 textarea")
    cdp_session = page.context.new_cdp_session(page)
    text_box.fill("")
    text_box.press_sequentially("Ann flew to Oslo.")
    expect(get_entity_marks(page)).to_have_text(["Ann", "Oslo"])
    text_box.fill("")
    for syllable in "서울에 갔다":
        set_ime_composition(cdp_session, syllable)
        if syllable == "에":  # the result arrives while this syllable is still being composed
            expect(page.locator("#entities-answer")).to_contain_text("서울")
        cdp_session.send("Input.insertText", {"text": syllable})
    expect(page.locator("#entities-answer")).to_contain_text("에 갔다")
    expect(text_box).to_have_value("서울에 갔다")


def test_entities_tab(page):
    check_initial_layout(page)
    check_korean_ime_input(page)
    check_live_analysis_preserves_ime_composition(page)
    check_entity_markup_is_escaped(page)
    check_long_text_pagination_and_length_limit(page)
    check_notes_for_empty_text_and_unsupported_language(page)
    check_legend_threshold_table_and_tokens(page)
    check_picker_accepts_built_in_model_or_hub_id(page)


def test_pos_headlines_and_similarity_tabs(page):
    open_tab(page, "Parts of speech", "#pos-answer .sq-chip")
    check_parts_of_speech(page)

    open_tab(page, "Headlines", "#headlines-answer td")
    check_headline_topics(page)
    check_headline_markup_is_escaped(page)
    check_typed_topics(page)

    open_tab(page, "Similarity", "#similarity-answer .sq-score")
    check_pair_verdicts(page)
    check_word_alignment(page)
    check_heat_map(page)
    check_error_follows_language_and_clears_with_cause(page)


def test_language_follows_locale_and_persists_and_listeners_are_not_proxied(open_page, url):
    page = open_page(url, "ko-KR")
    expect(page.get_by_role("tab", name="품사")).to_be_visible()
    expect(page.locator("#entities-legend")).to_contain_text("인물")
    expect(open_model_picker(page, "entities")).to_have_value("자동 (언어에 따라)")
    page.locator("#language").get_by_text("English").click()
    expect(page.locator("#entities-legend")).to_contain_text("Person")
    page.add_init_script(COUNT_PROXIES)
    page.reload()
    expect(page.locator("#entities-legend")).to_contain_text("Person")
    expect(page.locator("#entities-go")).to_have_text("Analyse")
    assert page.evaluate("proxyCounts.all") > 0
    assert page.evaluate("proxyCounts.listeners") == 0


def test_offline_error_names_missing_encoder(start, open_page, tmp_path):
    page = open_page(start(HF_HUB_CACHE=str(tmp_path), HF_HUB_OFFLINE="1"))
    expect(page.locator("#entities-answer")).to_contain_text("roberta-base is not on this machine")
