import io
from xml.etree import ElementTree

import pytest

from mwe_common.errors import InputError
from support import EXAMPLE, HEADER, row, sentence


@pytest.fixture
def vertical(pipeline):
    def of(*sources, **options):
        pipeline.tag_file(sources, output := io.BytesIO(), to_format="vertical", **options)
        return output.getvalue().decode()

    return of


def test_a_word_has_its_columns_and_its_mwes(vertical, file):
    text = (
        HEADER
        + '# sent_id = a"<1\n'
        + sentence("Zub zub VERB 0 root 1:VPC;2:LVC", "<s> & NOUN 1 obj 2", "fóg fóg ADV 1 advmod 1").replace(
            "obj\t_\t_", "obj\t_\tSpaceAfter=No"
        )
    )
    path = file("a.cupt", text)

    assert vertical(path, model="toy", keep_mwes=True).splitlines() == [
        f'<doc id="{path}">',
        '<s id="a&quot;&lt;1">',
        "Zub\tzub\tVERB\t_\t_\t1\t0\troot\tLVC|VPC\t1|2\tzub &amp;|zub fóg",
        "&lt;s&gt;\t&amp;\tNOUN\t_\t_\t2\t1\tobj\tLVC\t1\tzub &amp;",
        "<g/>",
        "fóg\tfóg\tADV\t_\t_\t3\t1\tadvmod\tVPC\t2\tzub fóg",
        "</s>",
        "</doc>",
    ]


@pytest.mark.parametrize(
    ("name", "model"), [("english.conllu", "en"), ("english.txt", "en"), ("tekst.txt", "pl-morph")]
)
def test_it_is_well_formed_whatever_the_chunks(vertical, name, model):
    text = vertical(EXAMPLE.with_name(name), model=model)
    document = ElementTree.fromstring(text)

    assert text == vertical(EXAMPLE.with_name(name), model=model, chunk_bytes=1)
    assert len({each.get("id") for each in document}) == len(document) > 2
    assert {line.count("\t") for line in text.splitlines() if line[0] != "<"} == {10}


def test_a_resumed_document_opens_and_closes_once_and_keeps_a_bad_sentence(pipeline, file, tmp_path):
    source, output = file("a.conllu", f"{row(1)}\n{row(1)}\n1 <bad>\n\n{row(1)}"), tmp_path / "a.vrt"
    with pytest.raises(InputError):
        pipeline.tag_file(source, output, model="toy", chunk_bytes=1)
    pipeline.tag_file(source, output, model="toy", chunk_bytes=1, resume=True, on_error="keep")
    document = ElementTree.parse(output).getroot()

    assert [each.get("id") for each in document] == ["1", "2", "line 5", "4"]
    assert document[2].text.startswith("\n1 <bad>")
