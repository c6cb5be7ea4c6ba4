import pytest

from harness import Document, HarnessError
from harness.backbones import resolve_backbone
from harness.neural import Segment, load_tokenizer
from harness.neural.segments import SegmentTokenizer
from tests.support import run_demo


def reading(folder, **settings):
    segment = Segment(fields=("title", "body"), clean=True, **settings)
    return SegmentTokenizer(resolve_backbone(str(folder)), segment)


@pytest.mark.parametrize("most", [3, 5, 6, 9, 512])
@pytest.mark.parametrize(("separated", "joint"), [(True, " [SEP] "), (False, " ")])
def test_tokens_are_those_of_the_joined_text(tiny_bert, most, separated, joint):
    document = Document("1", "Decision (1) on WINE", body="<p>Sugar and xyz, 2004.</p>")
    (found,) = reading(tiny_bert, max_tokens=most, separated=separated).sequences([document])
    plain = load_tokenizer(resolve_backbone(str(tiny_bert)))
    text = f"decision on wine{joint}sugar and xyz, 2004."
    assert found.ids.tolist() == plain(text, truncation=True, max_length=most)["input_ids"]


def test_a_users_own_sep_stays_text(tiny_bert):
    (found,) = reading(tiny_bert, max_tokens=50).sequences([Document("1", "a [SEP] b")])
    assert found.ids.tolist().count(found.ids[-1]) == 1


def test_places_point_into_the_text_as_given(tiny_bert):
    document = Document("1", "  Decision [1]\n<i>WINE</i>", body="['Sugar', 'on and on']")
    places = reading(tiny_bert, max_tokens=7, separated=True).places(document)
    shown = [place and getattr(document, place[0])[place[1] : place[2]] for place in places]
    assert shown == [None, "Decision", "WINE", None, "Sugar", "on", None]


def test_more_tokens_than_the_backbone_reads_are_refused(tiny_bert):
    with pytest.raises(HarnessError, match="512 tokens at most"):
        changes = {"segment.max_tokens": 513}
        run_demo("embedding_similarity", backbone=tiny_bert, overrides=changes)
