"""The types of personal data, which are also the names in their placeholders."""

from seqdemo.errors import UserError

PERSON = "PERSON"
PHONE = "PHONE"
EMAIL = "EMAIL"
ADDRESS = "ADDRESS"
ID = "ID"  # resident and foreigner registration, social security and driver's license numbers
PASSPORT = "PASSPORT"
CARD = "CARD"
ACCOUNT = "ACCOUNT"
MASK_TYPES = (PERSON, PHONE, EMAIL, ADDRESS, ID, PASSPORT, CARD, ACCOUNT)


def parse_mask_types(text: str) -> list[str]:
    """Return the types in the comma-separated `text`, which is case-insensitive.

    Raises:
        UserError: `text` names no type, or an unknown one.
    """
    names = [name.strip() for name in text.split(",") if name.strip()]
    for name in names or [text]:
        if name.upper() not in MASK_TYPES:
            raise UserError("masking.unknown_type", value=name, types=MASK_TYPES)
    return [name.upper() for name in names]
