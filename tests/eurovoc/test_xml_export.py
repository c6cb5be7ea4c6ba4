import shutil

import pytest

from eurovoc import ThesaurusError, read_xml_export
from harness.data.builtin.demo import demo_thesaurus
from tests.support import write_xml_export


@pytest.fixture
def export(tmp_path):
    return write_xml_export(tmp_path / "outer" / "inner", demo_thesaurus())


def test_folder_and_zip_give_back_the_thesaurus(export):
    archive = shutil.make_archive("export", "zip", export.parent)
    expected = demo_thesaurus().to_json() | {"name": "EuroVoc"}
    for source in (export, export.parent, archive):
        assert read_xml_export(source).to_json() == expected


def test_a_missing_or_cut_file_is_named(export):
    (export / "desc_en.xml").write_text("<ROOT><RECORD>")
    with pytest.raises(ThesaurusError, match=r"desc_en\.xml in .* is not plain XML"):
        read_xml_export(export)
    (export / "thes_en.xml").unlink()
    with pytest.raises(ThesaurusError, match=r"lacks thes_en\.xml"):
        read_xml_export(export)


def test_entities_are_refused(export):
    (export / "dom_en.xml").write_text('<!DOCTYPE R [<!ENTITY a "b">]><R>&a;</R>')
    with pytest.raises(ThesaurusError, match="EntitiesForbidden"):
        read_xml_export(export)
