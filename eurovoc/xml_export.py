"""Read the Publications Office's XML export of EuroVoc."""

from __future__ import annotations

import zipfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

from eurovoc import limits
from eurovoc.terms import Term, ThesaurusError
from eurovoc.thesaurus import Thesaurus


def read_xml_export(path: str | Path, language: str = "en") -> Thesaurus:
    """Read EuroVoc's official XML export.

    Parameters
    ----------
    path : str or Path
        Its zip, or a folder that it was unpacked into.
    language : str
        The language of the names.

    Returns
    -------
    Thesaurus

    Raises
    ------
    ThesaurusError
        If a file is missing or cannot be read.
    """
    path = Path(path)
    try:
        if path.is_dir():
            paths = sorted(path.rglob("*"), reverse=True)
            files = {file.name.lower(): partial(file.open, "rb") for file in paths}
            return _Export(path, files).thesaurus(language)
        with zipfile.ZipFile(path) as archive:
            members = {
                PurePosixPath(name).name.lower(): partial(archive.open, name)
                for name in archive.namelist()
            }
            return _Export(path, members).thesaurus(language)
    except (OSError, zipfile.BadZipFile, zlib.error) as error:
        raise ThesaurusError(f"Cannot read the EuroVoc export {path}: {error}.") from None


class _Export:
    def __init__(self, path: Path, files: Mapping[str, Callable[[], IO[Any]]]) -> None:
        self.path, self.files = path, files

    def records(self, name: str) -> list[Element]:
        if name not in self.files:
            raise ThesaurusError(f"The EuroVoc export {self.path} lacks {name}.")
        with self.files[name]() as file:
            content = file.read(limits.XML_BYTES + 1)
        if len(content) > limits.XML_BYTES:
            raise ThesaurusError(
                f"{name} in {self.path} is past the limit of {limits.XML_BYTES / 1e6:g} MB."
            )
        try:
            # The files name DTDs that the export lacks. This parser never looks for them.
            return list(ElementTree.fromstring(content).iter("RECORD"))
        except (ParseError, DefusedXmlException) as error:
            raise ThesaurusError(f"{name} in {self.path} is not plain XML: {error}.") from None

    def pairs(self, name: str, first: str, second: str) -> list[tuple[str, str]]:
        pairs = [
            (_tidy(record.findtext(first)), _tidy(record.findtext(second)))
            for record in self.records(name)
        ]
        for number, pair in enumerate(pairs, 1):
            if not all(pair):
                raise ThesaurusError(
                    f"Record {number} of {name} in {self.path} lacks {first} or {second}."
                )
        return pairs

    def alternative_names(self, language: str) -> Mapping[str, set[str]]:
        names = defaultdict(set)
        for record in self.records(f"uf_{language}.xml"):
            other_names = {_tidy(element.text) for element in record.iter("UF_EL")} - {""}
            names[_tidy(record.findtext("DESCRIPTEUR_ID"))].update(other_names)
        return names

    def thesaurus(self, language: str) -> Thesaurus:
        domains = self.pairs(f"dom_{language}.xml", "DOMAINE_ID", "LIBELLE")
        subdomains = self.pairs(f"thes_{language}.xml", "THESAURUS_ID", "LIBELLE")
        concepts = self.pairs(f"desc_{language}.xml", "DESCRIPTEUR_ID", "LIBELLE")
        others = self.alternative_names(language)
        return Thesaurus(
            "EuroVoc",
            [
                *(Term("domain", code, name) for code, name in domains),
                *(Term("subdomain", code, name) for code, name in subdomains),
                *(Term("concept", id_, name, tuple(sorted(others[id_]))) for id_, name in concepts),
            ],
            domain_of=[(code, code[:2]) for code, _ in subdomains],
            memberships=self.pairs("desc_thes.xml", "DESCRIPTEUR_ID", "THESAURUS_ID"),
            broader=self.pairs("relation_bt.xml", "SOURCE_ID", "CIBLE_ID"),
            related=self.pairs("relation_rt.xml", "DESCRIPTEUR1_ID", "DESCRIPTEUR2_ID"),
        )


def _tidy(text: str | None) -> str:
    return " ".join((text or "").split())
