"""The EuroVoc thesaurus on anytree: readers, subtrees, ancestors and category lists."""

from eurovoc.lists import CategoryList, category_lists
from eurovoc.outline import from_outline
from eurovoc.skos import SKOS_FORMATS, read_skos
from eurovoc.terms import Level, Term, ThesaurusError
from eurovoc.thesaurus import TermNode, Thesaurus
from eurovoc.xml_export import read_xml_export

__all__ = [
    "SKOS_FORMATS",
    "CategoryList",
    "Level",
    "Term",
    "TermNode",
    "Thesaurus",
    "ThesaurusError",
    "category_lists",
    "from_outline",
    "read_skos",
    "read_xml_export",
]
