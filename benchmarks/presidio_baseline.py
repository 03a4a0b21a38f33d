"""Run Presidio for `masking.py`. It has its own environment, so it must not import seqdemo."""

import json
import sys

import tldextract
from presidio_analyzer import AnalyzerEngine
from presidio_analyzer.predefined_recognizers import KrRrnRecognizer, PhoneRecognizer

# Presidio has no type for street addresses; LOCATION is the closest.
_ENTITY_TYPES = """PERSON LOCATION PHONE_NUMBER EMAIL_ADDRESS US_SSN US_ITIN US_DRIVER_LICENSE
US_PASSPORT CREDIT_CARD IBAN_CODE US_BANK_NUMBER KR_RRN""".split()


def main() -> None:
    """Read a JSON list of texts from stdin, and write each one's ranges to stdout."""
    # By default, Presidio's mail recognizer downloads a suffix list. Use the bundled one.
    tldextract.extract = tldextract.TLDExtract(suffix_list_urls=())
    analyzer = AnalyzerEngine()  # with spaCy's en_core_web_lg, and no score threshold
    analyzer.registry.add_recognizer(KrRrnRecognizer(supported_language="en"))
    analyzer.registry.add_recognizer(PhoneRecognizer(supported_regions=["KR"]))
    ranges = [
        [(result.start, result.end) for result in analyzer.analyze(text, "en", _ENTITY_TYPES)]
        for text in json.load(sys.stdin)
    ]
    json.dump(ranges, sys.stdout)


if __name__ == "__main__":
    main()
