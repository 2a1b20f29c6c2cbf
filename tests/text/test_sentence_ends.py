"""Where the bundled models end sentences. `‖` stands before each later one."""

import pytest

ENGLISH = """
We picked Prof. Vale up.
Vale et al. [2011] carried out the survey.
The trend is plain in Fig. 4 and in vol. 2 of the report.
Dr. Okafor met Gen. Reyes at St. Anne's on Jan. 5.
Insp. Morse and Supt. Hale arrived at 5 p.m. on Monday.
J. K. Marsh and T. S. Bell wrote it.
It costs approx. five dollars, i.e. too much.
Smith (2019, p. 4) disagrees; cf. Jones et al. (2020).
"Mr. Vale is late," she said.
“Is it over?” Omar said.
"Are you sure?" I asked.
Oh! what a mess it was.
Wait... what was that?
"Go away!" ‖She slammed the door.
"It is late. ‖We should go," he said. ‖"Now."
He left. ‖(Nobody noticed.) ‖We stayed.
So did I. ‖Then we left.
We chose plan B. ‖It failed.
She moved to the U.S. ‖Her brother stayed.
Bring pens, paper, etc. ‖We start at nine.
He said no. ‖Tom laughed.
She felt ill. ‖Nobody came.
He was ranked No. 1. ‖She was No. 2. ‖They met.
They took vitamin D. ‖Results vary.
"Why not?" ‖Tom looked away.
"Why now?" Mr. Hale asked his wife.
I met Omar. ‖Priya came later.
i got home late. ‖then i slept. ‖it was fine
"""
OTHERS = {
    "bg": """
Тя живее на ул. Липа в гр. Русе.
Тя каза: „Ще дойда.“ ‖После се върна.
През 2001 г. България подписа договора.
Мостът беше построен още през 2001 г. ‖Работата отне три лета.
Цената е 5 лв. ‖Това е много.
Той живее в гр. София.
И. Вазов е писател, т.е. творец.
""",
    "ga": """
Chuir Co. Chiarraí tús leis.
Dúirt sí é. ‖Chuala mé é. ‖Rug sé air.
Féach lch. 5 den leabhar.
""",
    "pl-morph": """
W 2001 r. Sejm przyjął ustawę.
Ustawę przyjęto w 2001 r. ‖Sejm ją potem zmienił.
„Czy to koniec?” Omar zapytał.
Do zobaczenia w 2025 r. ‖Będzie fajnie.
Dobrze. ‖Idziemy.
""",
}
CASES = [
    (model, line) for model, lines in ({"en": ENGLISH} | OTHERS).items() for line in lines.strip().split("\n")
]


def marked(pipeline, model, text):
    for sentence in pipeline.segment(text, model=model).sentences[:0:-1]:
        text = f"{text[: sentence.words[0].start]}‖{text[sentence.words[0].start :]}"
    return text


@pytest.mark.parametrize(("model", "expected"), CASES)
def test_a_sentence_ends_where_a_reader_would_end_it(pipeline, model, expected):
    assert marked(pipeline, model, expected.replace("‖", "")) == expected


@pytest.mark.parametrize("model", ["en", *OTHERS])
def test_no_paragraph_bears_on_another(pipeline, model):
    lines = [line for name, line in CASES if name == model]

    assert marked(pipeline, model, "\n\n".join(lines).replace("‖", "")) == "\n\n‖".join(lines)


def test_a_model_with_no_front_end_of_its_own_has_the_rules(pipeline):
    expected = "Mr. Vale left at 5 p.m. on foot. ‖« It rained. » ‖We stayed."

    assert marked(pipeline, "toy", expected.replace("‖", "")) == expected
