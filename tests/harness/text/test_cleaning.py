import random
import unicodedata

import pytest

from harness.text.cleaning import clean, origins


@pytest.mark.parametrize(
    ("raw", "expected"),
    [
        (
            "Directive 91/664/EEC (1) and [ 23 ] Article 5(a)",
            "directive 91/664/eec and article 5(a)",
        ),
        ("<p>Wine</p><br/>and <a href='x'>beer</a>", "wine and beer"),
        ("if a < 5 and b > 3", "if a < 5 and b > 3"),
        ("\u201cState\u2014aid\u201d \u2018x\u2019", "\"state-aid\" 'x'"),
        ("  14\u00a0October\r\n\t2011 ", "14 october 2011"),
        ("Co\u0302te d'Ivoire", "c\u00f4te d'ivoire"),
        (
            str(["The Annex\nis replaced.", "It's \\ \xa0in force"]),
            "the annex is replaced. it's \\ in force",
        ),
        ("['One',\n \"Two\", ]", "one two"),
        ("['Not', a list]", "['not', a list]"),
        ("[]", ""),
        ("", ""),
    ],
)
def test_cleaning(raw, expected):
    assert clean(raw) == expected
    assert len(origins(raw)) == len(expected)


def test_each_clean_word_leads_back_to_the_users_own():
    raw = "['<b>\u0130zmir</b>  (12) Co\u0302te\\n\u201cWINE\u201d', 'Last']"
    cleaned, spans = clean(raw), origins(raw)
    words = {"i\u0307zmir": "\u0130zmir", "c\u00f4te": "Co\u0302te", "wine": "WINE", "last": "Last"}
    for word, given in words.items():
        start = cleaned.index(word)
        assert raw[spans[start, 0] : spans[start + len(word) - 1, 1]] == given


def test_any_mix_of_marks_is_normalised_and_stays_in_order():
    rng = random.Random(0)
    for _ in range(300):
        raw = "".join(rng.choices("aE1 \n\u0302\u0323\u0130\u1100\u1161\u212b", k=12))
        assert clean(raw) == " ".join(unicodedata.normalize("NFC", raw).split()).lower()
        spans = origins(raw)
        assert len(spans) == len(clean(raw))
        assert (spans[:, 0] < spans[:, 1]).all()
        assert (spans[:-1] <= spans[1:]).all()
