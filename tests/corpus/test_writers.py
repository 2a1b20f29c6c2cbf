import pytest
from hypothesis import given
from hypothesis import strategies as st

from mwe_common.formats import Format
from mwe_models.corpus.batch import Mwe
from mwe_models.corpus.codes import read_codes
from mwe_models.corpus.reader import read_tables, with_companion
from mwe_models.corpus.writers import Tagged, write_tables
from support import HEADER, codes_of, row, table_of

TEXT = "# note\n" + row(1) + row("2-3") + row(2) + row(3) + row("3.1") + row(4) + "\n"


def write_table(table, mwes, file_format):
    return write_tables([Tagged(table, mwes)], file_format)


def test_mwes_are_numbered_by_their_first_word_in_each_sentence():
    mwes = [Mwe(1, (3,), "VID"), Mwe(0, (1, 3), "IRV"), Mwe(0, (0, 1), "VID")]
    written = write_table(table_of(TEXT * 2), mwes, Format.CUPT).decode()

    assert codes_of(written) == ["1:VID", "*", "1;2:IRV", "*", "*", "2", "*", "*", "*", "*", "*", "1:VID"]


@pytest.mark.parametrize("file_format", Format)
@given(
    st.sets(
        st.tuples(
            st.integers(0, 1),
            st.frozensets(st.integers(0, 3), min_size=1),
            st.sampled_from(["VID", "LVC.full"]),
        )
    )
)
def test_mwes_come_back_from_every_format(file_format, drawn):
    mwes = sorted(Mwe(sentence, tuple(sorted(indexes)), category) for sentence, indexes, category in drawn)
    written = write_table(table_of(TEXT * 2), mwes, file_format).decode()

    assert read_codes(table_of(written, file_format), need_categories=True).mwes == mwes


def test_conllu_has_the_codes_in_misc_in_place_of_old_ones():
    text = row(1)[:-2] + "SpaceAfter=No|PARSEME:MWE=1:IRV\n" + row(2)[:-2] + "PARSEME:MWE=1|MWE=theirs\n"
    written = write_table(table_of(text), [Mwe(0, (0,), "VID")], Format.CONLLU).decode()

    assert codes_of(written) == ["SpaceAfter=No|PARSEME:MWE=1:VID", "MWE=theirs"]


def test_parsemetsv_and_its_companion_make_cupt():
    table = table_of("# note\n1\tGo\tnsp\t1:OLD\n2\t!\t_\t_\n", Format.PARSEMETSV)
    companion = b"1\tGo\tgo\tVERB\t_\t_\t0\troot\t_\t_\n2\t!\t!\tPUNCT\t_\t_\t1\tpunct\t_\t_\n"
    table = with_companion(table, read_tables(companion, Format.CONLLU))

    assert write_table(table, [], Format.PARSEMETSV) == b"# note\n1\tGo\tnsp\t_\n2\t!\t_\t_\n\n"
    assert write_table(table, [], Format.CUPT).decode() == (
        f"{HEADER}# note\n# source_sent_id = . . 1\n1\tGo\tgo\tVERB\t_\t_\t0\troot\t_\tSpaceAfter=No\t*\n"
        "2\t!\t!\tPUNCT\t_\t_\t1\tpunct\t_\t_\t*\n\n"
    )
