"""Words that tokenisers tend to cut: with joiners, vowel signs, tone marks or marks inside."""

from hypothesis import strategies as st

WORDS = {
    "fa": "بچه\u200cها می\u200cخوانند",
    "ar": "مُعَلِّم كتاب",
    "he": 'שָׁלוֹם צה"ל ג׳ירפה',
    "hi": "क्षत्रिय अच्छी हाँ",
    "bn": "র\u200d্যাব বাংলা",
    "ta": "தமிழ் மொழி",
    "ml": "അവന്\u200d മലയാളം",
    "si": "ශ්\u200dරී ලංකා",
    "ko": "날씨가 나쁘지",
    "am": "ሰላም ነው",
    "hy": "ինչպե՞ս ես",
    "ka": "გამარჯობა",
    "ru": "за\u0301мок ёлка",
    "el": "καλός ᾰ\u0301ν",
    "yo": "ẹ\u0300kọ\u0301 ọ\u0300rẹ\u0301",
    "ca": "col·legi",
    "dv": "ދިވެހި",
    "ff": "𞤨𞤵𞤤𞤢𞥄𞤪",
}
UNSPACED = ["ที่นี่น้ำ", "ភាសាខ្មែរ", "မြန်မာ", "ラーメンです", "我们喜欢"]
EMOJI = ["👨\u200d👩\u200d👧", "👍🏽", "🇩🇪", "🇫🇷", "1\ufe0f\u20e3", "❤\ufe0f", "#\ufe0f\u20e3"]

PIECES = [*" ".join(WORDS.values()).split(), *UNSPACED, *EMOJI, *"a1.,'-(?▁", " ", " ", " "]
mixed_text = st.lists(st.sampled_from(PIECES), max_size=15).map("".join)
