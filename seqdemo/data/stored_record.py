"""The type of a record inside a stored dataclass."""

from typing import Annotated

from pydantic import PlainSerializer, PlainValidator

from seqdemo.data.records import Record, parse_record

# Stored in the documented form of `Record.to_dict`.
StoredRecord = Annotated[
    Record, PlainValidator(parse_record), PlainSerializer(lambda record: record.to_dict())
]
