import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from clickworth.text.language import detect_language

SENTENCES = {
    "en": "We make standing desks for your home and deliver them to the door.",
    "de": "Wir bauen Schreibtische für das Büro und liefern sie bis zur Tür.",
    "es": "Fabricamos escritorios para la oficina y los enviamos a tu casa con montaje.",
    "fr": "Nous fabriquons des bureaux pour votre maison et les livrons dans la semaine.",
    "pt": "Fabricamos mesas para o seu escritório e entregamos em casa com montagem.",
    "it": "Costruiamo scrivanie per il tuo ufficio e le consegniamo anche a casa con cura.",
    "nl": "Wij maken bureaus voor het kantoor en bezorgen ze bij je thuis.",
    "pl": "Robimy biurka dla firm oraz do domu, a dostawa jest bezpłatna.",
    "sv": "Vi bygger skrivbord för kontoret och det är fri frakt till din dörr.",
    "ru": "Купить письменный стол Heron в Москве с доставкой.",
    "uk": "Ми робимо столи для офісу та дому, і це недорого.",
    "zh": "Heron 升降桌，免费送货上门。",
    "ja": "Heron の電動昇降デスクを東京で販売しています。",
    "ko": "Heron 전동 책상을 무료로 배송합니다.",
    "ar": "نصنع مكاتب للمنزل والعمل",
    "el": "Γραφεία για το σπίτι",
    "th": "โต๊ะทำงานปรับระดับได้",
}


@pytest.mark.parametrize("declared", ["", "en-US"])
@pytest.mark.parametrize(("language", "text"), SENTENCES.items())
def test_the_text_outweighs_the_template(language, text, declared):
    assert detect_language(text, declared) == language


@pytest.mark.parametrize(
    ("text", "declared", "language"),
    [
        (SENTENCES["en"], "de", "en"),
        (SENTENCES["en"], "zh-CN", "en"),
        (SENTENCES["en"], "lt", "en"),
        ("Gaminame rašomuosius stalus ir pristatome į namus.", "lt", "lt"),
        ("Schreibtische", "DE_at", "de"),
        ("La Sportiva Ultra Raptor\n" * 8, "en", "en"),
        ("Hotels Los Angeles Las Vegas", "", "en"),
        ("Größere Tische für das Büro", "", "de"),
        ("Plumbers in Leeds", "", "en"),
        ("", "{{ lang }}", "en"),
    ],
)
def test_the_declared_language_settles_doubts(text, declared, language):
    assert detect_language(text, declared) == language


@given(st.text(), st.text(max_size=8))
def test_any_text_gets_a_code(text, declared):
    assert re.fullmatch("[a-z]{2}", detect_language(text, declared))
