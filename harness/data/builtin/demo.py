"""A small synthetic corpus and thesaurus. Its metrics say nothing about real text."""

from __future__ import annotations

import random
from functools import cache

from eurovoc import Term, Thesaurus
from harness.core.documents import Document
from harness.data.corpus import Corpus
from harness.data.formats.rows import Example
from harness.data.names import SPLITS
from harness.data.plugin import DatasetInfo, DatasetPlugin

SEED = 57
SIZES = (600, 150, 150)

# Domain > subdomain > families. A family is a broader concept and then its narrower ones;
# "name/other" gives an alternative name. Like EuroVoc, it has names with commas and a concept
# in two subdomains.
_OUTLINE = {
    "farming": {
        "crops": ["cereal/grain; wheat; barley; sweet corn/maize", "fruit; apple; table grape"],
        "livestock": ["cattle/bovine; dairy cow; calf", "poultry; laying hen; duck; honey bee"],
        "food and drink": ["sugar; white sugar; raw sugar", "beverage/drink; wine; fruit juice"],
    },
    "commerce": {
        "customs": ["tariff/duty; import quota; export refund", "inspection; border check"],
        "banking": ["credit/loan; interest rate; mortgage", "fees, fines and levies; late payment"],
        "transport": ["shipping; harbour/port; ferry; fuel oil", "railway/train; freight wagon"],
    },
    "nature": {
        "energy": [
            "fuel; fuel oil; natural gas; coal",
            "electricity/power; wind farm; solar panel",
        ],
        "pollution": ["waste/rubbish; plastic bag; sewage", "air, soil and water; smoke; noise"],
    },
}
_KINDS = ("Regulation", "Decision", "Directive")
_VERBS = ("on", "concerning", "amending the rules for", "laying down measures for")
_FILLERS = (
    "The committee has given its opinion.",
    "Member states shall report each year.",
    "The present rules should be made simpler.",
    "This act applies from the day after its publication.",
)
_SENTENCES = ("The market for {} has changed.", "Rules on {} are needed.", "Aid covers {}.")


def demo_thesaurus() -> Thesaurus:
    terms, domain_of, memberships, broader = [], [], [], []
    concepts: dict[str, Term] = {}
    for domain_number, (domain, subdomains) in enumerate(_OUTLINE.items(), 1):
        terms.append(Term("domain", f"{domain_number}0", domain))
        for number, (subdomain, families) in enumerate(subdomains.items(), 1):
            code = f"{domain_number}00{number}"
            terms.append(Term("subdomain", code, subdomain))
            domain_of.append((code, code[:2]))
            for family in families:
                ids = []
                for entry in family.split("; "):
                    name, *others = entry.split("/")
                    new = Term("concept", str(len(concepts) + 1), name, tuple(others))
                    ids.append(concepts.setdefault(name, new).id)
                memberships += [(id_, code) for id_ in ids]
                broader += [(id_, ids[0]) for id_ in ids[1:]]
    return Thesaurus(
        "synthetic demo thesaurus",
        [*terms, *concepts.values()],
        domain_of=domain_of,
        memberships=memberships,
        broader=broader,
    )


@cache
def demo_corpus() -> Corpus:
    """Acts that name most of their labels, drawn with a long tail and some unseen in training."""
    rng = random.Random(SEED)
    concepts = list(demo_thesaurus().concepts.values())
    rng.shuffle(concepts)
    seen = concepts[:-3]
    train, validation, test = SIZES
    return Corpus(
        {
            "train": [_act(rng, n, seen) for n in range(train)],
            "validation": [_act(rng, train + n, concepts) for n in range(validation)],
            "test": [_act(rng, train + validation + n, concepts) for n in range(test)],
        }
    )


def _act(rng: random.Random, number: int, concepts: list[Term]) -> Example:
    weights = [1 / (rank + 4) for rank in range(len(concepts))]
    labels = list(dict.fromkeys(rng.choices(concepts, weights, k=rng.randint(1, 4))))
    names = [rng.choice((term.name, term.name, *term.alternative_names)) for term in labels]
    in_title = [name for name in names if rng.random() < 0.85] or names[:1]
    sentences = [rng.choice(_SENTENCES).format(name) for name in names if rng.random() < 0.85]
    sentences += [rng.choice(_SENTENCES).format(rng.choice(concepts).name), rng.choice(_FILLERS)]
    rng.shuffle(sentences)
    document = Document(
        id=f"synthetic-{number:04}",
        title=f"{rng.choice(_KINDS)} {rng.choice(_VERBS)} {' and '.join(in_title)}",
        recitals=" ".join(sentences),
        body=rng.choice(_FILLERS),
    )
    return Example(document, tuple(sorted(term.id for term in labels)))


class Demo(DatasetPlugin):
    info = DatasetInfo(
        description="A small synthetic corpus and thesaurus, generated from a seed",
        source="Generated",
        licence="MIT",
        citation="None",
        languages=("en",),
        documents=dict(zip(SPLITS, SIZES, strict=True)),
        labels=48,
        tasks=("concepts", "subdomains", "domains"),
        fingerprint="98ffa133c3e49f04",
        synthetic=True,
    )

    def load(self) -> Corpus:
        return demo_corpus()

    def thesaurus(self) -> Thesaurus:
        return demo_thesaurus()
