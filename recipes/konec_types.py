"""Mapping of KoNEC's 150 fine types onto the 18 OntoNotes types.

KoNEC also annotates generic nouns (버스, 정부, 결승전), which OntoNotes does not, and it annotates
bands as people. The mapping therefore depends on the surface form as well as on the fine type.
"""

from functools import cache

import regex

from seqdemo.data.morphology import analyze_morphemes

# A key of the form "PS" covers every fine type with that prefix.
_FINE_TYPES_BY_TYPE = {
    "PERSON": "PS_NAME PS_CHARACTER PS_PET",
    "ORG": "OGG",
    "GPE": "LCP",
    "LOC": "LCG LC_OTHERS LC_SPACE",
    "FAC": "AF_BUILDING AF_CULTURAL_ASSET AF_ROAD",
    "NORP": "CV_TRIBE",
    "PRODUCT": "AFW AF_TRANSPORT AF_WEAPON TMI_HW TMI_MODEL TMI_SERVICE TMI_SW",
    "WORK_OF_ART": "AFA",
    "EVENT": "EV",
    "LAW": "CV_LAW",
    "LANGUAGE": "CV_LANGUAGE",
    "DATE": "DT QT_AGE",
    "TIME": "TI",
    "MONEY": "QT_PRICE",
    "PERCENT": "QT_PERCENTAGE",
    "QUANTITY": "QT_LENGTH QT_SIZE QT_SPEED QT_TEMPERATURE QT_VOLUME QT_WEIGHT",
    "ORDINAL": "QT_ORDER QT_ALBUM",
    "CARDINAL": "QT_COUNT QT_MAN_COUNT QT_OTHERS QT_SPORTS",
}
_TYPES_BY_FINE_TYPE = {
    fine_type: entity_type
    for entity_type, fine_types in _FINE_TYPES_BY_TYPE.items()
    for fine_type in fine_types.split()
}

# Most forms of these types are generic, so a form needs a proper noun or a model number.
_MOSTLY_GENERIC_FINE_TYPES = ("AF_TRANSPORT", "AF_WEAPON", "TMI_HW")
# These types have no OntoNotes counterpart, although some of their forms are names (신라면).
_PARTLY_NAMED_FINE_TYPES = (
    "CV_FOOD",
    "CV_DRINK",
    "CV_CLOTHING",
    "CV_FUNDS",
    "CV_PRIZE",
    "TMM_DRUG",
)
# These types mix organizations with their buildings.
_VENUE_FINE_TYPES = ("OGG_HOTEL", "OGG_ART", "OGG_LIBRARY")
_MODEL_NUMBER_PATTERN = regex.compile(r"[A-Za-z]-?\d|KTX")
_GENERIC_FORM_PATTERNS = {
    "ORG": regex.compile(
        r"경찰서?|검찰|정부|법원|재판부|특검|[시군구도]|남북|[남북]측|여야|[여야]당|.*당국"
    ),
    "EVENT": regex.compile(
        r"(준?결승|예선|본선|개막|친선|[전후]반|연장|평가|\d+강)전?"
        r"|(조별|홈|원정)? ?(경기|리그|예선)?"
        r"|\d+ ?(차전|회[초말]?|라운드|세트|쿼터)|태풍|공청회|인사|선수|정상회담|전당대회"
    ),
    "WORK_OF_ART": regex.compile(r"드라마|영화"),
    "MONEY": regex.compile(r"총"),
    "PRODUCT": regex.compile(r"트윗|페이|디도스|블랙박스|마이크|태블릿PC|페리|.*(무기|지뢰|보트)"),
}
_LAW_PATTERN = regex.compile(r".+(법|법률|법안|조약|협정|협약|조례|시행령|\d조)")
_FACILITY_PATTERN = regex.compile(
    r".+(역|공항|항|광장|공원|공단|시장|터미널|휴게소|[구기]장|월드|랜드|유원지|해수욕장|[대철]교|문)"
)
_REGION_PATTERN = regex.compile(r".*(지역|구역|해역|수역)")
_RELIGION_PATTERN = regex.compile(r"이슬람교?|가톨릭|(기독|천주|개신|불|힌두|유대)교|(수니|시아)파")
# The platforms that KoNEC annotates as services or as companies, depending on the sentence.
_PLATFORMS = frozenset(
    "트위터 페이스북 페북 네이버 인스타그램 유튜브 일베 위키트리 웨이보 구글 다음 인터파크".split()
)
# The bands in KLUE's training sentences.
_BANDS = frozenset(
    """소녀시대|엑소|EXO|미쓰에이|빅뱅|원더걸스|에이핑크|인피니트|신화|슈퍼주니어|트와이스|크레용팝
    |AOA|포미닛|카라|쥬얼리|아이콘|비틀즈|비틀스|블락비|레드벨벳|걸스데이|티아라|퀸|지오디|god
    |제국의 아이들|샤이니|마마무|노브레인|파이브돌스|마룬파이브|마룬5|타히티|엠블랙|투애니원|2NE1
    |유투|주주클럽|엠씨더맥스|너바나|모모이로클로버Z|여자친구|레이디스 코드|레이디스코드|CLC
    |타이니지|몬스타엑스|유키스|터보|들국화|위너|버스터리드|태티서|리쌍|씨엔블루|버즈|동방신기|JYJ
    |2PM|2AM|씨스타|비스트|EXID|방탄소년단|에프엑스|f(x)|애프터스쿨|시크릿|틴탑|빅스|비투비|B1A4
    |갓세븐|GOT7|러블리즈|나인뮤지스|달샤벳|다비치|악동뮤지션|버스커버스커|버스커 버스커|에픽하이
    |젝스키스|핑클|H.O.T|HOT|S.E.S|SES|코요태|룰라|다이나믹듀오|다이나믹 듀오|혁오|장미여관|넥스트
    |오렌지캬라멜|브라운아이드걸스|FT아일랜드|서태지와 아이들|콜드플레이|원디렉션|헬로비너스|스텔라
    |레인보우|베스티|국카스텐|자우림|플라이투더스카이|아이오아이|세븐틴|오마이걸""".replace(
        "\n    ", ""
    ).split("|")
)


def get_listed_type(fine_type: str) -> str | None:
    """Return the OntoNotes type that `fine_type` maps to whatever the form, or None."""
    return _TYPES_BY_FINE_TYPE.get(fine_type) or _TYPES_BY_FINE_TYPE.get(fine_type.split("_")[0])


def _is_named_product(form: str) -> bool:
    [analysis] = analyze_morphemes([form])
    has_proper_noun = any(tag == "NNP" for *_, tag in analysis)
    return has_proper_noun or bool(_MODEL_NUMBER_PATTERN.search(form))


@cache
def get_ontonotes_type(form: str, fine_type: str) -> str | None:
    """Return the OntoNotes type of the KoNEC entity `form`, or None if it is not a name."""
    entity_type = get_listed_type(fine_type)
    if entity_type is None:
        return None
    generic_pattern = _GENERIC_FORM_PATTERNS.get(entity_type)
    if generic_pattern and generic_pattern.fullmatch(form):
        return None
    if fine_type in _MOSTLY_GENERIC_FINE_TYPES and not _is_named_product(form):
        return None
    if entity_type == "LAW" and not _LAW_PATTERN.fullmatch(form):
        return None
    if entity_type == "PERSON" and form in _BANDS:
        return "ORG"
    if entity_type == "PRODUCT" and form in _PLATFORMS:
        return "ORG"
    if fine_type == "OGG_RELIGION" and _RELIGION_PATTERN.fullmatch(form):
        return "NORP"
    if entity_type == "PERCENT" and form.endswith("배"):
        return "CARDINAL"
    is_facility = _FACILITY_PATTERN.fullmatch(form) and not _REGION_PATTERN.fullmatch(form)
    return "FAC" if fine_type == "LC_OTHERS" and is_facility else entity_type


def is_mapping_ambiguous(form: str, fine_type: str) -> bool:
    """Return whether `get_ontonotes_type` is too unreliable for `form` to be a training label."""
    if fine_type in _PARTLY_NAMED_FINE_TYPES:
        return _is_named_product(form)
    if fine_type == "LC_OTHERS":  # towns, districts, regions and venues
        return get_ontonotes_type(form, fine_type) == "LOC"
    return fine_type in _VENUE_FINE_TYPES
