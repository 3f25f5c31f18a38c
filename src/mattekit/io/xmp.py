"""XMP packets: reading a field, adding one, and dropping those that must not pass to an output."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

_RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
_ADOBE = "http://ns.adobe.com/"
_SPACES = {
    "dc": "http://purl.org/dc/elements/1.1/",
    "photoshop": _ADOBE + "photoshop/1.0/",
    "Iptc4xmpCore": "http://iptc.org/std/Iptc4xmpCore/1.0/xmlns/",
}
_LISTS = {
    "dc:creator": "Seq",
    "dc:subject": "Bag",
    **dict.fromkeys(("dc:rights", "dc:title", "dc:description"), "Alt"),
}
_BLANK = f'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="{_RDF}"/></x:xmpmeta>'

# These match a field's namespace followed by its name.
_CREDITS = re.compile(
    r".*/(dc/elements/1\.1/(creator|rights)|photoshop/1\.0/Credit|xap/1\.0/rights/\w+)$"
    r"|https?://creativecommons\.org/ns#"
)
_OUTDATED = re.compile(
    # Previews, depth and gain maps, and the attachments that hold them.
    r".*(Thumbnails|HasExtendedXMP)$|http://ns\.google\.com/photos/|.*(hdr-gain-map|HDRGainMap)"
    # Raw settings would be applied again, and the rest describes the old pixels or the old file.
    r"|.*/(camera-raw-|darktable\.sf\.net/|schemas/regions/)"
    r"|.*/tiff/1\.0/(?!(Make|Model|Artist|Copyright|ImageDescription|Software|DateTime)$)"
    r"|.*/(exif/1\.0/(Pixel.Dimension|ColorSpace)|dc/elements/1\.1/format)$"
    r"|.*/photoshop/1\.0/(ColorMode|ICCProfile|DocumentAncestors|LegacyIPTCDigest)$"
)
_PICTURE = re.compile(r"""[>"']\s*(/9j/|iVBORw0KGg)""")  # JPEG and PNG in base 64, under whatever name


class Packet:
    """One that is not XML counts as empty, as it does in other programs."""

    def __init__(self, data: bytes) -> None:
        from xml.dom import minidom
        from xml.parsers.expat import ExpatError

        self._document = minidom.parseString(_BLANK)
        with suppress(ExpatError, ValueError, LookupError):
            parsed = minidom.parseString(data.strip(b"\0 \r\n"))
            if parsed.getElementsByTagNameNS(_RDF, "RDF"):
                self._document = parsed
        self._root: Any = self._document.getElementsByTagNameNS(_RDF, "RDF")[0]

    def values(self, field: str) -> list[str]:
        """The texts of a field such as "dc:creator"."""
        prefix, name = field.split(":")
        texts = []
        for _, node in self._fields():
            if (node.namespaceURI, node.localName) == (_SPACES[prefix], name):
                items = (
                    [] if node.nodeType == node.ATTRIBUTE_NODE else node.getElementsByTagNameNS(_RDF, "li")
                )
                texts += [
                    "".join(part.nodeValue or "" for part in item.childNodes) for item in items or [node]
                ]
        return [text.strip() for text in texts if text.strip()]

    def add_if_absent(self, field: str, texts: list[str]) -> None:
        texts = [
            clean for text in texts if (clean := re.sub(r"[\0-\x08\x0b-\x1f\ufffe\uffff]", " ", text).strip())
        ]
        if not texts or self.values(field):
            return
        prefix, kind = field.partition(":")[0], _LISTS.get(field)
        self._drop(
            lambda node: node.namespaceURI + node.localName == field.replace(prefix + ":", _SPACES[prefix])
        )
        description = self._child(self._root, _RDF, "rdf:Description")
        for attribute, value in (("xmlns:rdf", _RDF), (f"xmlns:{prefix}", _SPACES[prefix])):
            description.setAttributeNS("http://www.w3.org/2000/xmlns/", attribute, value)
        holder = self._child(description, _SPACES[prefix], field)
        holder = self._child(holder, _RDF, f"rdf:{kind}") if kind else holder
        for text in texts if kind in ("Seq", "Bag") else texts[:1]:
            item = self._child(holder, _RDF, "rdf:li") if kind else holder
            if kind == "Alt":
                item.setAttribute("xml:lang", "x-default")
            item.appendChild(self._document.createTextNode(text))

    def prune(self, everything: bool) -> None:
        """Leave the creator and copyright, or `everything` that still holds of a cut-out."""

        def unwanted(node: Any) -> bool:
            name = node.namespaceURI + node.localName
            text = f">{node.value}" if node.nodeType == node.ATTRIBUTE_NODE else node.toxml()
            return bool(
                _OUTDATED.match(name) or _PICTURE.search(text) or not (everything or _CREDITS.match(name))
            )

        self._drop(unwanted)

    def to_bytes(self) -> bytes:
        """Nothing if it has no fields."""
        used = {description for description, _ in self._fields()}
        if not used:
            return b""
        for node in list(self._root.childNodes):
            if node in used:
                node.setAttributeNS(_RDF, f"{node.prefix}:about", "")  # all must name the same thing
            else:
                self._root.removeChild(node)
        body = self._document.documentElement.toxml()  # type: ignore[union-attr]
        return f'<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>{body}<?xpacket end="w"?>'.encode()

    def _fields(self) -> Iterator[tuple[Any, Any]]:
        """Each field, which is an attribute or an element, with the description that holds it."""
        for description in self._root.childNodes:
            if description.nodeType == description.ELEMENT_NODE:
                for node in [*description.attributes.values(), *description.childNodes]:
                    if node.namespaceURI and not node.namespaceURI.startswith("http://www.w3.org/"):
                        yield description, node

    def _drop(self, unwanted: Any) -> None:
        for description, node in self._fields():
            if unwanted(node):
                attribute = node.nodeType == node.ATTRIBUTE_NODE
                (description.removeAttributeNode if attribute else description.removeChild)(node)

    def _child(self, parent: Any, space: str, name: str) -> Any:
        return parent.appendChild(self._document.createElementNS(space, name))
