"""Canonical entity types, which unify tag sets: PS, PER and PERSON are all PER."""

from collections.abc import Collection

_ALIASES_BY_TYPE = {
    "PER": ["PS", "PERSON"],
    "ORG": ["OG", "ORGANIZATION", "ORGANISATION"],
    "LOC": ["LC", "LOCATION"],
    "DATE": ["DT", "DAT"],
    "TIME": ["TI", "TIM"],
    "NUM": ["QT"],
    "EVENT": ["EVT"],
}
_TYPES_BY_ALIAS = {
    alias: entity_type for entity_type, aliases in _ALIASES_BY_TYPE.items() for alias in aliases
}

# The canonical types of the built-in taggers.
STANDARD_TYPES = frozenset(
    """AFW ANM CARDINAL CVL DATE EVENT FAC FLD GPE LANGUAGE LAW LOC MAT MONEY NORP NUM ORDINAL ORG
    PER PERCENT PLT PRODUCT QUANTITY TIME TRM WORK_OF_ART""".split()
)

LOCATION_TYPES = ("GPE", "LOC", "FAC")

# The OntoNotes types that a coarser tag set labels as LOC or NUM.
_PARENT_TYPES = dict.fromkeys(("GPE", "FAC"), "LOC") | dict.fromkeys(
    ("CARDINAL", "MONEY", "ORDINAL", "PERCENT", "QUANTITY"), "NUM"
)

_KONEC_PREFIXES_BY_TYPE = {
    "PER": "PS",
    "FLD": "FD TR",
    "AFW": "AF AFA AFW",
    "ORG": "OG OGG",
    "LOC": "LC LCP LCG",
    "CVL": "CV",
    "DAT": "DT",
    "TIM": "TI",
    "NUM": "QT",
    "EVT": "EV",
    "ANM": "AM",
    "PLT": "PT",
    "MAT": "MT",
    "TRM": "TM TMM TMI TMIG",
}
_KONEC_TYPES_BY_PREFIX = {
    prefix: coarse_type
    for coarse_type, prefixes in _KONEC_PREFIXES_BY_TYPE.items()
    for prefix in prefixes.split()
}


def get_coarse_konec_type(label: str) -> str:
    """Map one of KoNEC's 150 fine types, such as OGG_POLITICS, to one of its 14 coarse types.

    Any other `label` is returned unchanged.
    """
    prefix, _, subtype = label.partition("_")
    return _KONEC_TYPES_BY_PREFIX.get(prefix, label) if subtype else label


def get_canonical_type(label: str) -> str:
    """Return the canonical type of `label`, or `label` if it is not a known alias."""
    coarse_type = get_coarse_konec_type(label)
    return _TYPES_BY_ALIAS.get(coarse_type, coarse_type)


def is_standard_type(label: str) -> bool:
    """Return whether `label` names a type of the built-in taggers, and not a user's own."""
    return get_canonical_type(label) in STANDARD_TYPES


def is_person_type(label: str) -> bool:
    """Return whether `label` is the person type of any tag set."""
    return get_canonical_type(label) == "PER"


def get_comparable_type(label: str, dataset_types: Collection[str]) -> str:
    """Return the canonical type as which a dataset with `dataset_types` annotates `label`.

    This is LOC or NUM for one of their subtypes that the dataset lacks, if it has that parent type.
    """
    entity_type = get_canonical_type(label)
    parent_type = _PARENT_TYPES.get(entity_type)
    if parent_type and parent_type in dataset_types and entity_type not in dataset_types:
        return parent_type
    return entity_type


def find_coarsened_labels(
    model_labels: Collection[str], dataset_labels: Collection[str]
) -> dict[str, str]:
    """Map each of `model_labels` that the dataset annotates as its parent type to that label.

    A dataset with GPE distinguishes the kinds of location, so its LOC does not cover FAC.
    """
    labels_by_type = {get_canonical_type(label): label for label in dataset_labels}
    if "GPE" in labels_by_type:
        labels_by_type.pop("LOC", None)
    return {
        label: labels_by_type[_PARENT_TYPES[label]]
        for label in model_labels
        if label not in labels_by_type and _PARENT_TYPES.get(label) in labels_by_type
    }
