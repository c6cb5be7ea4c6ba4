"""Small synthetic corpora that look nothing like EU acts."""

import csv
import random
from pathlib import Path

# The topics, the words that say nothing, and what stands between words.
LANGUAGES = {
    # Without their vowel signs, these words are single letters or the same.
    "hindi": ("चीनी चना सोना सेना खेती दाल दिल पानी नाव गाय मछली नमक", "में और ने किया नया जारी", " "),
    "chinese": (
        "煤炭 食糖 渔业 钢铁 铁路 牛奶 羊毛 葡萄 水果 石油 木材 电力",
        "适用 措施 价格 条例 规定",
        "",
    ),
    "japanese": (
        "ワイン さとう 漁業 鉄道 ミルク ウール 果物 石油 木材 電力 お茶 バナナ",
        "の に ついて 規則",
        "",
    ),
    "thai": ("น้ำตาล ไวน์ ปลา เหล็ก รถไฟ นม ข้าว ผลไม้ กาแฟ ยาง ทอง เกลือ", "และ ของ ใน เรื่อง", ""),
    "code": ("C C++ C# R D F# Go J K Q Rust Zig", "how to sort a list in", " "),
    # An English plural rule would make one word of each pair.
    "german": (
        "Kreis Krei Glas Gla Fels Fel Hals Hal Puls Pul Kurs Kur",
        "der die das und mit",
        " ",
    ),
}


def documents(language="code", count=200):
    """Each text holds its two or three labels, among words that say nothing."""
    topics, filler, space = LANGUAGES[language]
    rng, rows = random.Random(0), []
    for number in range(count):
        labels = rng.sample(topics.split(), rng.randint(2, 3))
        words = [*labels, *rng.choices(filler.split(), k=5)]
        rng.shuffle(words)
        rows.append({"id": f"d{number}", "text": space.join(words), "labels": labels})
    return rows


def write_table(rows, path="c.csv", labels=";".join, encoding="utf-8", **dialect):
    Path(path).parent.mkdir(exist_ok=True)
    with Path(path).open("w", newline="", encoding=encoding) as file:
        writer = csv.DictWriter(file, list(rows[0]), **dialect)
        writer.writeheader()
        for row in rows:
            is_list = isinstance(row.get("labels"), list)
            writer.writerow(row | ({"labels": labels(row["labels"])} if is_list else {}))
    return path


def describe(text):
    Path("dataset.yaml").write_text(text, "utf-8")
