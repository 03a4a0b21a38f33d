"""DOCX through python-docx, and HWP and HWPX through python-hwpx. Both are imported on use.

The libraries open the packages. Their own text functions skip text boxes and footnotes, so the
text is collected from the XML.
"""

import zipfile
import zlib
from collections.abc import Iterable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, cast

from seqdemo.data.documents.document import (
    MAX_MARKUP_BYTES,
    PARAGRAPH_SEPARATOR,
    Document,
    ReadLimits,
)
from seqdemo.data.documents.element_text import Vocabulary, extract_element_text
from seqdemo.errors import UserError

_COMPOUND_FILE_SIGNATURE = b"\xd0\xcf\x11\xe0"
_HWP3_SIGNATURE = b"HWP Document File V"
_DOCX_VOCABULARY = Vocabulary(
    blocks=frozenset(["p", "tbl", "tr"]),
    cells=frozenset(["tc"]),
    text_elements=frozenset(["t"]),
    characters={"br": "\n", "cr": "\n", "tab": " ", "ptab": " ", "noBreakHyphen": "-"},
    floating=frozenset(["txbxContent"]),
    # Properties, tracked deletions, ruby text, and the second copy of each text box.
    ignored=frozenset(["pPr", "rPr", "del", "moveFrom", "rt", "Fallback"]),
)
# The relationship types of the parts with text besides the body, in output order.
_DOCX_SECONDARY_PARTS = ("footnotes", "endnotes", "comments", "header", "footer")
_HWPX_VOCABULARY = Vocabulary(
    blocks=frozenset(["p", "tbl", "tr"]),
    cells=frozenset(["tc"]),
    text_elements=frozenset(["t", "mainText"]),
    characters={"lineBreak": "\n", "tab": " ", "nbSpace": " ", "fwSpace": " ", "hyphen": "-"},
    floating=frozenset("drawText endNote fieldBegin footer footNote header hiddenComment".split()),
)


def read_docx(path: Path, limits: ReadLimits) -> Document:
    """Read the body, and then the footnotes, endnotes, comments, headers and footers."""
    from docx.opc.oxml import parse_xml
    from docx.opc.packuri import PACKAGE_URI
    from docx.opc.phys_pkg import PhysPkgReader

    if _has_signature(path, _COMPOUND_FILE_SIGNATURE):
        from hwpx.hwp5.cfb import CompoundFile

        is_encrypted = CompoundFile(path.read_bytes()).has_stream("EncryptedPackage")
        raise UserError("documents.encrypted" if is_encrypted else "documents.legacy_word")
    with zipfile.ZipFile(path) as archive:
        sizes = _check_package_size(archive, limits, (".rels",))
    package: Any = PhysPkgReader(str(path))  # a factory, whose subclasses have the methods
    with closing(package):
        [body_uri] = _list_related_parts(package, PACKAGE_URI, ["officeDocument"])
        uris = [body_uri, *_list_related_parts(package, body_uri, _DOCX_SECONDARY_PARTS)]
        limits.reserve_markup(sum(sizes[uri.membername] for uri in uris))
        blobs = [package.blob_for(uri) for uri in dict.fromkeys(uris)]
    texts = (extract_element_text(parse_xml(blob), _DOCX_VOCABULARY) for blob in blobs)
    return _join_parts(dict.fromkeys(texts))  # sections often repeat a header


def _list_related_parts(package: Any, source_uri: Any, kinds: Sequence[str]) -> list[Any]:
    """Return the URIs of the parts that `source_uri` refers to, in the order of `kinds`.

    `docx.Document` would load every part, and fail on a missing image, which Word tolerates.
    """
    from docx.opc.oxml import parse_xml
    from docx.opc.packuri import PackURI

    relationships_xml = package.rels_xml_for(source_uri)
    relationships = (
        cast(Any, parse_xml(relationships_xml)).Relationship_lst if relationships_xml else []
    )
    return [
        PackURI.from_rel_ref(source_uri.baseURI, relationship.target_ref)
        for kind in kinds
        for relationship in relationships
        if relationship.reltype.endswith(f"/{kind}")
    ]


def read_hangul(path: Path, limits: ReadLimits) -> Document:
    """Read HWP 5 or HWPX. The content decides, as either is often saved with the other's suffix."""
    if _has_signature(path, _HWP3_SIGNATURE):
        raise UserError("documents.legacy_hwp")
    is_binary = _has_signature(path, _COMPOUND_FILE_SIGNATURE)
    sections = _read_hwp_sections(path, limits) if is_binary else _read_hwpx_sections(path, limits)
    if not sections:
        raise UserError("documents.damaged", format="HWPX")
    for section in sections:
        _remove_tracked_deletions(section)
    return _join_parts(extract_element_text(section, _HWPX_VOCABULARY) for section in sections)


def _read_hwpx_sections(path: Path, limits: ReadLimits) -> list[Any]:
    from hwpx import TextExtractor

    with zipfile.ZipFile(path) as archive:
        _check_package_size(archive, limits, (".xml",))
        manifest_name = "META-INF/manifest.xml"
        if manifest_name in archive.namelist() and b"encryption-data" in archive.read(
            manifest_name
        ):
            raise UserError("documents.encrypted")
        return [section.element for section in TextExtractor(archive).iter_sections()]


def _read_hwp_sections(path: Path, limits: ReadLimits) -> list[Any]:
    """Return the sections as HWPX elements. Unlike the library's `convert`, it unpacks no image."""
    from hwpx import Hwp5Error
    from hwpx.hwp5.reader import read_hwp5
    from hwpx.hwp5.section_xml import ConversionReport, build_section, memo_bodies
    from lxml import etree

    content = path.read_bytes()
    _check_hwp_size(content, limits)
    try:
        sections = read_hwp5(content).sections
    except Hwp5Error as error:
        if error.code == "hwp5-distribution":
            raise UserError("documents.hwp_distribution") from error
        if error.code in ("hwp5-password", "hwp5-drm"):
            raise UserError("documents.encrypted") from error
        raise
    memos = memo_bodies(sections)
    return [
        etree.fromstring(build_section(section, ConversionReport(), memos, [], {}, [0]))
        for section in sections
    ]


def _check_hwp_size(content: bytes, limits: ReadLimits) -> None:
    """Reserve the unpacked size of the record streams, which the file does not declare."""
    from hwpx.hwp5.cfb import CompoundFile
    from hwpx.hwp5.fileheader import parse_file_header

    compound_file = CompoundFile(content)
    is_compressed = parse_file_header(compound_file.read("FileHeader")).compressed
    byte_count = 0
    for name in compound_file.stream_paths():
        if byte_count <= MAX_MARKUP_BYTES and name.startswith(("DocInfo", "BodyText", "ViewText")):
            stream = compound_file.read(name)
            byte_count += _count_inflated_bytes(stream) if is_compressed else len(stream)
    limits.reserve_markup(byte_count)


def _count_inflated_bytes(stream: bytes) -> int:
    try:
        return len(zlib.decompressobj(-zlib.MAX_WBITS).decompress(stream, MAX_MARKUP_BYTES + 1))
    except zlib.error:  # encrypted or damaged, which the library tells apart
        return 0


def _remove_tracked_deletions(section: Any) -> None:
    """Clear the text between each `deleteBegin` and `deleteEnd` marker, which may span runs."""
    is_deleted = False
    for text_element in section.iterfind(".//{*}t"):
        if is_deleted:
            text_element.text = None
        for marker in text_element:
            if marker.tag.endswith(("}deleteBegin", "}deleteEnd")):
                is_deleted = marker.tag.endswith("Begin")
            if is_deleted:
                marker.tail = None


def _check_package_size(
    archive: zipfile.ZipFile, limits: ReadLimits, parsed_suffixes: tuple[str, ...]
) -> dict[str, int]:
    """Reserve the parts with `parsed_suffixes`, and return each part's unpacked size by name."""
    sizes = {member.filename: member.file_size for member in archive.infolist()}
    limits.check_file_size(sum(sizes.values()))
    limits.reserve_markup(sum(sizes[name] for name in sizes if name.endswith(parsed_suffixes)))
    return sizes


def _has_signature(path: Path, signature: bytes) -> bool:
    with path.open("rb") as file:
        return file.read(len(signature)) == signature


def _join_parts(texts: Iterable[str]) -> Document:
    return Document(PARAGRAPH_SEPARATOR.join(filter(None, texts)))
