"""Find or download EuroVoc."""

from __future__ import annotations

import os
from pathlib import Path

from filelock import FileLock

from eurovoc import Thesaurus, ThesaurusError, read_xml_export
from harness.core.errors import HarnessError
from harness.system.locations import data_folder

URL = (
    "https://op.europa.eu/o/opportal-service/euvoc-download-handler?cellarURI=http%3A%2F%2F"
    "publications.europa.eu%2Fresource%2Fcellar%2Fb868cf85-c47b-11eb-a925-01aa75ed71a1.0001.07"
    "%2FDOC_1&fileName=eurovoc_xml.zip"
)
# Domains, subdomains and concepts of release 4.13, whose zip has no published checksum.
COUNTS = (21, 127, 7318)


def load_eurovoc() -> Thesaurus:
    """The release in the data folder, or else 4.13, downloaded."""
    folder = data_folder() / "eurovoc"
    archive = folder / "eurovoc_xml.zip"
    try:
        if any(folder.rglob("*.xml")):
            return read_xml_export(folder)
        if archive.is_file():
            return read_xml_export(archive)
    except ThesaurusError as error:
        raise HarnessError(f"{error} Without {folder} the next run downloads EuroVoc.") from None
    try:
        return _download(archive)
    except (HarnessError, ThesaurusError) as error:
        raise HarnessError(
            f"EuroVoc is not in {folder}. {error} Put eurovoc_xml.zip there yourself, or set "
            "HARNESS_DATA to a folder that holds eurovoc/."
        ) from None


def _download(archive: Path) -> Thesaurus:
    from harness.system.downloads import download

    archive.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(archive.with_name(f".{archive.name}.lock")):
        if archive.is_file():  # Another process has just fetched it.
            return read_xml_export(archive)
        url = os.environ.get("HARNESS_EUROVOC_URL") or URL
        unchecked = download(url, archive.with_name(f".unchecked-{archive.name}"))
        try:
            thesaurus = read_xml_export(unchecked)
            counts = (len(thesaurus.domains), len(thesaurus.subdomains), len(thesaurus.concepts))
            if counts != COUNTS:
                raise HarnessError(
                    f"The download is not EuroVoc 4.13: expected {COUNTS} domains, subdomains and "
                    f"concepts, found {counts}."
                )
            unchecked.replace(archive)
        finally:
            unchecked.unlink(missing_ok=True)
    return thesaurus
